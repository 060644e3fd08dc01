"""An unlock that another process asks of the running door. It works once, and only for a few seconds."""

import time

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from edge.access.unlocking import UnlockAnswer
from edge.store.database import Database
from edge.store.person_table import new_id

_NAME = "unlock request"
_FRESH_SECONDS = 3
_ANSWER_SECONDS = 5
_LOOK_SECONDS = 0.02


class Request(Struct, frozen=True):
    id: str
    actor: str | None
    wall: float
    monotonic: float  # all processes share this clock, and no change of the date moves it
    is_taken: bool = False
    answer: UnlockAnswer | None = None

    @property
    def is_open(self) -> bool:
        ages = time.time() - self.wall, time.monotonic() - self.monotonic
        return not self.is_taken and all(0 <= each < _FRESH_SECONDS for each in ages)


class UnlockRequests:
    def __init__(self, db: Database) -> None:
        self._db = db

    def ask(self, actor: str | None) -> UnlockAnswer:
        """Waits for the door. After any answer but UNLOCKED and UNKNOWN, it does not open, then or later."""
        with self._db.transaction():
            if (other := self._get()) and other.is_open:
                return UnlockAnswer.BUSY
            ours = Request(new_id(), actor, time.time(), time.monotonic())
            self._put(ours)
        while time.monotonic() < ours.monotonic + _FRESH_SECONDS + _ANSWER_SECONDS:
            time.sleep(_LOOK_SECONDS)
            with self._db.transaction():
                if (now := self._get()) is None or now.id != ours.id:
                    break
                if now.answer or not (now.is_taken or now.is_open):
                    self._db.set(_NAME, None)
                    return now.answer or UnlockAnswer.NOT_TAKEN
        return UnlockAnswer.UNKNOWN

    def take(self) -> Request | None:
        if (request := self._get()) is None or not request.is_open:
            return None
        with self._db.transaction():
            if self._get() != request or not request.is_open:
                return None
            self._put(replace(request, is_taken=True))
        return request

    def answer(self, request: Request, answer: UnlockAnswer) -> None:
        self._put(replace(request, is_taken=True, answer=answer))

    def _get(self) -> Request | None:
        sealed = self._db.get(_NAME)
        content = sealed and self._db.keys.unseal(sealed, _NAME)
        return msgspec.json.decode(content, type=Request) if content else None

    def _put(self, request: Request) -> None:
        self._db.set(_NAME, self._db.keys.seal(msgspec.json.encode(request), _NAME))
