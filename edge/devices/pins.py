"""The lock's pins, through gpiozero, and a recording stand-in. Another kind of lock is another `Pins`."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, Protocol

from edge.config import LockSettings
from edge.devices.gpio_chip import find_header_chip, load_lgpio
from edge.errors import DeviceError


class Pins(Protocol):
    def drive(self, unlocked: bool) -> None: ...
    def exit_pressed(self) -> bool: ...
    def door_open(self) -> bool: ...
    def close(self) -> None: ...


class SimulatedPins:
    """Used only where no relay is configured, and never in place of one that failed."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self.unlocked = False
        self.pressed = False
        self.open = False
        self.history: list[tuple[float, bool]] = []  # the last changes of the lock

    def drive(self, unlocked: bool) -> None:
        if unlocked != self.unlocked:
            self.unlocked = unlocked
            self.history = [*self.history[-999:], (self._clock(), unlocked)]

    def exit_pressed(self) -> bool:
        return self.pressed

    def door_open(self) -> bool:
        return self.open

    def close(self) -> None:
        pass


class GpioPins:
    """The button and the contact each close to ground, so a cut wire is no press, and an open door."""

    def __init__(self, settings: LockSettings, factory: Any = None) -> None:
        with ExitStack() as opened:
            try:
                from gpiozero import InputDevice, OutputDevice

                factory = factory or opened.enter_context(lgpio_factory())
                relay = OutputDevice(
                    settings.relay, active_high=settings.active_high, initial_value=False, pin_factory=factory
                )
                self._relay = opened.enter_context(relay)
                self._button, self._contact = (
                    None if pin is None else opened.enter_context(InputDevice(pin, pull_up=True, pin_factory=factory))
                    for pin in (settings.exit_button, settings.contact)
                )
            except Exception as error:  # gpiozero's errors and lgpio's share no narrower base
                raise DeviceError(f"cannot use the lock's GPIO pins: {error}") from error
            self._opened = opened.pop_all()

    def drive(self, unlocked: bool) -> None:
        self._relay.value = unlocked

    def exit_pressed(self) -> bool:
        return self._button is not None and bool(self._button.is_active)

    def door_open(self) -> bool:
        return self._contact is not None and not self._contact.is_active

    def close(self) -> None:
        self._opened.close()


def lgpio_factory() -> Any:
    lgpio = load_lgpio()  # it must be loaded before gpiozero imports it
    from gpiozero.pins.lgpio import LGPIOFactory, LGPIOPin
    from gpiozero.pins.local import LocalPiFactory

    class QuietPin(LGPIOPin):  # type: ignore[misc]
        """gpiozero claims an output low and sets its level afterwards, which pulses an active-low relay."""

        def output_with_state(self, state: bool) -> None:
            lgpio.gpio_claim_output(self.factory._handle, self._number, int(state))

    class HeaderFactory(LGPIOFactory):  # type: ignore[misc]
        """In gpiozero 2.0 and 2.0.1, LGPIOFactory ignores the chip that it is given, and opens 0 or 4."""

        def __init__(self, chip: int) -> None:
            LocalPiFactory.__init__(self)
            self._handle = lgpio.gpiochip_open(chip)
            self._chip = chip
            self.pin_class = QuietPin

    return HeaderFactory(find_header_chip().number)
