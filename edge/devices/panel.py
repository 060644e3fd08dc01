"""An access panel that holds the lock, to which the door is a card reader."""

from enum import StrEnum
from typing import Protocol

from edge.access.credentials import Bits
from edge.devices.readers import Device


class PanelAnswer(StrEnum):
    """As the log words it."""

    GRANTED = "panel granted"
    DENIED = "panel denied"
    NONE = "panel did not answer"
    NOT_DELIVERED = "card not delivered"


class Panel(Device, Protocol):
    @property
    def answer(self) -> PanelAnswer | None:
        """To the last card, or None while it is awaited."""

    def present(self, card: Bits) -> None: ...

    def withdraw(self) -> None:
        """Drops a card that has not gone yet, and settles the answer."""

    def report_tamper(self, tampered: bool) -> None: ...
