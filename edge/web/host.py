"""What the admin pages and the API are served for."""

from dataclasses import dataclass, field
from pathlib import Path

from edge.bundle.reader import Bundle
from edge.config import Config
from edge.door.kiosk import Kiosk


@dataclass(frozen=True)
class Host:
    state: Path
    config: Config
    bundle: Bundle | None = None  # it takes the place of the installed one
    kiosk: Kiosk | None = None  # there is none under `facelatch serve`
    listener_faults: list[str] = field(default_factory=list)

    @property
    def faults(self) -> list[str]:
        return [*(self.kiosk.status.faults if self.kiosk else ()), *self.listener_faults]

    @property
    def door_bundle(self) -> Bundle | None:
        """The one that the door has loaded."""
        return self.kiosk.status.bundle if self.kiosk else None

    @classmethod
    def of(cls, kiosk: Kiosk) -> "Host":
        return cls(kiosk.connection.state, kiosk.config, kiosk.connection.given, kiosk)
