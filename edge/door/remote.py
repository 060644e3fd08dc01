"""An unlock that is asked for from afar: by a token, a command, the admin pages or the site's owner."""

import math
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field, replace

from edge.access.entries import Entry
from edge.access.events import Event, Kind
from edge.access.modes import Mode
from edge.access.token import Token
from edge.access.unlocking import UnlockAnswer
from edge.door.loop import Loop
from edge.door.machine import Logged, Phase, Released


@dataclass(frozen=True)
class Unlock:
    """The door takes it up when it is next idle, unless it has been withdrawn by then."""

    token: Token | None  # it must still be valid when the door takes the request up
    actor: str | None = None  # who asks, if there is no token
    answer: Future[UnlockAnswer] = field(default_factory=Future)

    def wait(self, seconds: float) -> UnlockAnswer:
        """Withdraws it after that long. One that the door has begun on is awaited, so that a refusal is always true."""
        with suppress(TimeoutError):
            return self.answer.result(seconds)
        return UnlockAnswer.BUSY if self.answer.cancel() else self.answer.result()

    def carry_out(self, loop: Loop) -> None:
        """It runs on the door's thread. After any answer but one the lock is shut."""
        if not self.answer.set_running_or_notify_cancel():
            return
        answer = UnlockAnswer.FAULT
        try:
            answer = _release(loop, self.token, self.token.actor if self.token else self.actor)
        finally:
            if answer != UnlockAnswer.UNLOCKED:
                loop.doorway.admit(-math.inf)
            self.answer.set_result(answer)


def answer_stored_request(loop: Loop) -> None:
    """Carries out the request of another process.

    One that comes during a visit waits for its end, for as long as it is fresh.
    """
    requests = loop.connection.site.store.unlocks
    if loop.state.phase in (Phase.IDLE, Phase.OUT_OF_SERVICE) and (request := requests.take()):
        unlock = Unlock(None, request.actor)
        if not loop.state.faults:
            unlock.carry_out(loop)
        requests.answer(request, unlock.answer.result() if unlock.answer.done() else UnlockAnswer.FAULT)


def _release(loop: Loop, token: Token | None, actor: str | None) -> UnlockAnswer:
    if not loop.config.lock.remote_unlock:
        return UnlockAnswer.NOT_ALLOWED
    site = loop.connection.site
    entry = Entry(Kind.DOOR, outcome=Event.REMOTE_UNLOCK, actor=actor)
    site.follow_restore()
    with site.store.db.transaction():
        if token and not site.tokens.is_valid(token):
            return UnlockAnswer.REVOKED
        if site.store.rules.locks_down() or loop.state.mode == Mode.LOCKDOWN:
            return UnlockAnswer.LOCKDOWN
        site.store.log.append(entry)
    loop.tell(entry)
    loop.send(Released())
    loop.send(Logged())
    if loop.state.unlocked and loop.doorway.status.unlocked:
        return UnlockAnswer.UNLOCKED
    loop.log(replace(entry, outcome=Event.REMOTE_UNLOCK_FAILED, detail=loop.doorway.fault))
    return UnlockAnswer.FAULT
