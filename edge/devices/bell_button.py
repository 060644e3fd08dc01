"""A doorbell's button, as a switch to ground."""

from contextlib import ExitStack
from typing import Any

from edge.access.credentials import Ring
from edge.devices.pins import lgpio_factory
from edge.devices.readers import Inbox
from edge.errors import DeviceError

_PRESS_SECONDS = 0.05  # a spike on the wire does not last this long


class BellButton:
    def __init__(self, pin: int, inbox: Inbox, factory: Any = None) -> None:
        with ExitStack() as opened:
            try:
                from gpiozero import Button

                factory = factory or opened.enter_context(lgpio_factory())
                self._button = opened.enter_context(Button(pin, hold_time=_PRESS_SECONDS, pin_factory=factory))
            except Exception as error:  # gpiozero's errors and lgpio's share no narrower base
                raise DeviceError(f"cannot use the doorbell's GPIO {pin}: {error}") from error
            self._button.when_held = lambda: inbox.put(Ring("the doorbell"))
            self._opened = opened.pop_all()

    @property
    def is_pressed(self) -> bool:
        return bool(self._button.is_pressed)

    def close(self) -> None:
        self._opened.close()
