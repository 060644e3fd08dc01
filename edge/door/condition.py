"""Gathers what a running door tells `facelatch doctor`."""

from dataclasses import dataclass, field

from edge.devices.bell_button import BellButton
from edge.devices.feeds import STARTING
from edge.devices.readers import Alarm, Device
from edge.door.enquiry import Condition
from edge.door.kiosk import Kiosk

_HUNG_SECONDS = 10  # the loop counts as hung after this long without a turn


@dataclass
class Attached:
    devices: list[tuple[str, Device]] = field(default_factory=list)  # each with the name of its part
    bell: BellButton | None = None


def condition_of(kiosk: Kiosk, attached: Attached, settings: int, began: float) -> Condition:
    """It is called on another thread than the door's. `began` is when the door was started."""
    status = kiosk.status
    problems = [("camera", kiosk.feed.fault()), ("lock", kiosk.doorway.pin_fault)]
    problems += [(part, device.problem) for part, device in attached.devices]
    frame = status.frame
    return Condition(
        settings=settings,
        is_starting=STARTING in status.state.faults,
        is_hung=kiosk.feed.now() - max(kiosk.stepped_at, began) > _HUNG_SECONDS,
        faults=status.state.faults,
        problems={part: problem for part, problem in problems if problem},
        frame_size=(frame.pixels.shape[1], frame.pixels.shape[0]) if frame else None,
        is_unlocked=status.door.unlocked,
        is_open=status.door.open,
        is_exit_pressed=kiosk.doorway.is_exit_pressed,
        is_bell_pressed=attached.bell is not None and attached.bell.is_pressed,
        has_reader_tamper=any(reader.alarm == Alarm.TAMPER for reader in kiosk.readers),
    )
