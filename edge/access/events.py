"""What can happen, in the words that the log stores. MQTT, the pages and the API take them from here."""

from enum import StrEnum
from typing import Self


class _Words(StrEnum):
    @classmethod
    def _missing_(cls, value: object) -> Self:
        """An entry that another release wrote, or that was altered, keeps its own words and equals no member."""
        other = str.__new__(cls, str(value))
        other._name_ = other._value_ = str(value)
        return other


class Kind(_Words):
    """What an entry is about."""

    ATTEMPT = "attempt"
    VERIFY = "verify"
    PERSON = "person"
    SCHEDULE = "schedule"
    DOOR = "door"
    BUNDLE = "bundle"
    SETTING = "setting"
    TOKEN = "token"
    SITE = "site"
    ADMIN = "admin"
    LOG = "log"


class Event(_Words):
    """An entry's outcome."""

    # A visit, or a check away from the door
    ACCEPT = "accept"
    REJECT = "reject"
    RECAPTURE = "recapture"
    LOCKED_OUT = "locked out"
    RECOGNISED = "recognised"
    UNKNOWN = "unknown"
    INTERRUPTED = "interrupted"

    # The door and its devices
    IN_SERVICE = "in service"
    OUT_OF_SERVICE = "out of service"
    EXIT_BUTTON = "exit button"
    FORCED_OPEN = "forced open"
    HELD_OPEN = "held open"
    CLOSED = "closed"
    READER_TAMPER = "reader tamper"
    READER_OFFLINE = "reader offline"
    PANEL_OFFLINE = "panel offline"
    ALARM_CLEARED = "alarm cleared"
    PANEL_GRANTED = "panel granted"
    PANEL_DENIED = "panel denied"
    PANEL_DID_NOT_ANSWER = "panel did not answer"
    CARD_NOT_SENT = "card not sent"
    CARD_NOT_DELIVERED = "card not delivered"
    REMOTE_UNLOCK = "remote unlock"
    REMOTE_UNLOCK_REFUSED = "remote unlock refused"
    REMOTE_UNLOCK_FAILED = "remote unlock failed"
    LOCKDOWN = "lockdown"
    LOCKDOWN_ENDED = "lockdown ended"
    OPEN_HOURS_SET = "open hours set"
    OPENED_FOR_HOURS = "opened for its hours"
    LOCKED_AFTER_HOURS = "locked after its hours"
    UNCLEAN_STOP = "unclean stop"
    LOCKOUT_BEGAN = "lockout began"
    ENROLLING = "enrolling"
    NEW_VIEW_LEARNT = "new view learnt"

    # A person
    ADDED = "added"
    ENROLLED = "enrolled"
    RENAMED = "renamed"
    ID_SET = "id set"
    BADGE_ADDED = "badge added"
    BADGE_REVOKED = "badge revoked"
    SCHEDULE_SET = "schedule set"
    DOORS_SET = "doors set"
    START_SET = "start set"
    EXPIRY_SET = "expiry set"
    BADGE_ALONE_SET = "badge alone set"
    LOCKDOWN_PASS_SET = "lockdown pass set"
    INVITED = "invited"
    CODE_REFUSED = "code refused"
    FACE_REFUSED = "face refused"
    FACE_APPROVED = "face approved"
    FACE_REMOVED = "face removed"
    DISABLED = "disabled"
    ENABLED = "enabled"
    HEAD_TURN_SET = "head turn set"
    UNLOCK_TIME_SET = "unlock time set"
    CONSENT_RECORDED = "consent recorded"
    CONSENT_REMOVED = "consent removed"
    PIN_SET = "PIN set"
    PIN_REMOVED = "PIN removed"
    LOCKOUT_CLEARED = "lockout cleared"
    VISITS_FORGOTTEN = "visits forgotten"
    ERASED = "erased"
    PHOTOS_RESTORED = "photos restored"
    PHOTO_READ = "photo read"
    DATA_EXPORTED = "data exported"
    EXPORTED_FOR_TRAINING = "exported for training"
    HANDED_OVER = "handed over"

    # Schedules, tokens and bundles
    SET = "set"
    REMOVED = "removed"
    REVOKED = "revoked"
    RESTORED = "restored"
    CONFLICT = "conflict"
    INSTALLED = "installed"
    ROLLED_BACK = "rolled back"
    KEY_TRUSTED = "key trusted"

    # Settings, administrators and the log itself
    T_R_SET = "T_R set"
    PASSWORD_SET = "password set"
    REFUSED = "refused"
    READ = "read"
    EXPORTED = "exported"
    ROLE_SET = "role set"
    SIGNED_IN = "signed in"
    WRONG_PASSWORD = "wrong password"
    READER_PAIRED = "reader paired"
    PANEL_PAIRED = "panel paired"
    CAMERA_FORGOTTEN = "camera forgotten"
    ALERT_ADDED = "alert added"
    ALERT_REMOVED = "alert removed"
    BACKED_UP = "backed up"
    BACKUP_FAILED = "backup failed"
    BREAK_MARKED = "break marked"
    DAMAGED_ENTRY = "damaged entry"

    # A site of several doors
    FOUNDED = "founded"
    SERVER_SET = "server set"
    DOOR_INVITED = "door invited"
    DOOR_REMOVED = "door removed"
    JOINED = "joined"
    REMOVED_FROM_THE_SITE = "removed from the site"
    ROSTER_RECEIVED = "roster received"
    RECORD_REFUSED = "record refused"
    ENTRIES_MISSED = "entries missed"
    CAUGHT_UP = "caught up"
    SITE_RULE_SET = "site rule set"
    SECOND_OWNER = "second owner"
    SETTLED = "settled"
    STOOD_DOWN = "stood down"


VISITS = (Event.ACCEPT, Event.REJECT, Event.LOCKED_OUT, Event.RECOGNISED, Event.UNKNOWN)
PANEL_ANSWERS = (
    Event.PANEL_GRANTED,
    Event.PANEL_DENIED,
    Event.PANEL_DID_NOT_ANSWER,
    Event.CARD_NOT_SENT,
    Event.CARD_NOT_DELIVERED,
)
PASSED_TO_THE_PANEL = "passed to the panel"  # the detail of an accept that a panel's answer follows
ALARMS = (Event.FORCED_OPEN, Event.HELD_OPEN, Event.READER_TAMPER, Event.READER_OFFLINE, Event.PANEL_OFFLINE)
PICTURE = "a picture of a face"
"""The detail of a visit at which one was shown."""
