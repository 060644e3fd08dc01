"""An unlock that a token asks for from afar."""

import math
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum

from edge.access.events import Event, Kind
from edge.access.token import Token
from edge.door.loop import Loop
from edge.door.machine import Logged, Released
from edge.store.audit import Entry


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

    def carry_out(self, loop: Loop) -> None:
        """On the door's thread. After any answer but one the lock is shut."""
        if not self.answer.set_running_or_notify_cancel():
            return
        answer = Answer.FAULT
        try:
            answer = _release(loop, self.token)
        finally:
            if answer != Answer.UNLOCKED:
                loop.doorway.admit(-math.inf)
            self.answer.set_result(answer)


def _release(loop: Loop, token: Token) -> Answer:
    if not loop.config.lock.remote_unlock:
        return Answer.NOT_ALLOWED
    site, entry = loop.connection.site, Entry(Kind.DOOR, outcome=Event.REMOTE_UNLOCK, actor=token.actor)
    site.follow_restore()
    with site.store.db.transaction():
        if not site.tokens.is_valid(token):
            return Answer.REVOKED
        site.store.log.append(entry)
    loop.tell(entry)
    loop.send(Released())
    loop.send(Logged())
    if loop.state.unlocked and loop.doorway.status.unlocked:
        return Answer.UNLOCKED
    loop.log(replace(entry, outcome=Event.REMOTE_UNLOCK_FAILED, detail=loop.doorway.fault))
    return Answer.FAULT
