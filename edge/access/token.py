"""What a program that calls the API may do."""

from enum import StrEnum

from msgspec import Struct


class Scope(StrEnum):
    """No scope includes another."""

    READ_PEOPLE = "people:read"
    WRITE_PEOPLE = "people:write"
    READ_PHOTOS = "photos:read"
    WRITE_PHOTOS = "photos:write"
    READ_SCHEDULES = "schedules:read"
    WRITE_SCHEDULES = "schedules:write"
    LOG = "log"
    HEALTH = "health"
    VERIFY = "verify"
    EXPORT = "export"
    UNLOCK = "unlock"
    DOORS = "doors"  # their modes
    ALERTS = "alerts"


class Token(Struct, frozen=True, forbid_unknown_fields=True):
    id: str  # the SHA-256 of its secret, which is too random to need a slow hash
    name: str
    scopes: tuple[Scope, ...]
    created: float
    last_used: float | None = None  # it is kept to the minute

    @property
    def actor(self) -> str:
        """The log names the token by this."""
        return f"token {self.name}"
