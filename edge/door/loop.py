"""What the kiosk lends to the jobs that it runs on its thread."""

from collections.abc import Callable
from typing import Protocol

from edge.access.entries import Entry
from edge.config import Config
from edge.devices.feeds import Feed
from edge.door.connection import Connection
from edge.door.doorway import Doorway
from edge.door.machine import Event, State


class Loop(Protocol):
    config: Config
    connection: Connection
    feed: Feed
    doorway: Doorway
    state: State
    can_announce: Callable[[], bool]  # whether anybody would hear of a visit at the doorbell

    def send(self, event: Event) -> None:
        """Sends the event to the state machine."""

    def log(self, entry: Entry) -> None:
        """Appends it, and tells the listeners."""

    def tell(self, notice: Entry) -> None:
        """Tells the listeners of one that is in the log already."""
