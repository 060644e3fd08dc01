"""An access panel that holds the lock, to which the door is a card reader."""

from enum import StrEnum
from typing import Protocol

from edge.access.credentials import Bits
from edge.access.events import Event
from edge.devices.readers import Device


class PanelAnswer(StrEnum):
    """A panel's answer, as the log words it."""

    GRANTED = Event.PANEL_GRANTED.value
    DENIED = Event.PANEL_DENIED.value
    NONE = Event.PANEL_DID_NOT_ANSWER.value
    NOT_DELIVERED = Event.CARD_NOT_DELIVERED.value


class Panel(Device, Protocol):
    @property
    def answer(self) -> PanelAnswer | None:
        """The answer to the last card, or None while it is awaited."""

    def present(self, card: Bits) -> None: ...

    def withdraw(self) -> None:
        """Drops a card that has not gone yet, and settles the answer."""

    def report_tamper(self, tampered: bool) -> None: ...
