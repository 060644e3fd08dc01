"""How an unlock from afar can end."""

from enum import StrEnum


class UnlockAnswer(StrEnum):
    UNLOCKED = "unlocked"
    BUSY = "the door was busy with a visitor"
    NOT_ALLOWED = "remote unlock is off: set remote_unlock = true under [lock] in kiosk.toml"
    REVOKED = "the token has been revoked"
    FAULT = "the door is out of service"
    LOCKDOWN = "the door is locked down"
    NOT_TAKEN = "it stays locked: the door is not running, or was busy with a visitor"
    OFFLINE = "it stays locked: the door is offline, or runs an older release"
    TOO_LATE = "it stays locked: the request reached the door too late"
    UNKNOWN = "the door's answer did not come, so it may have opened: see the log"
