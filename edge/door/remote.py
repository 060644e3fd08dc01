"""An unlock that a token asks for from afar."""

from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum

from edge.access.token import Token


class Answer(StrEnum):
    UNLOCKED = "unlocked"
    BUSY = "the door was busy with a visitor"
    NOT_ALLOWED = "remote unlock is off: set remote_unlock = true under [lock] in kiosk.toml"
    REVOKED = "the token has been revoked"
    FAULT = "the door is out of service"


@dataclass(frozen=True)
class Unlock:
    """The door takes it up when it is next idle, unless it has been withdrawn by then."""

    token: Token
    answer: Future[Answer] = field(default_factory=Future)

    def wait(self, seconds: float) -> Answer:
        """Withdraws it after that long. One that the door has begun on is awaited, so that a refusal is always true."""
        with suppress(TimeoutError):
            return self.answer.result(seconds)
        return Answer.BUSY if self.answer.cancel() else self.answer.result()
