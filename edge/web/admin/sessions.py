"""Who is signed in, and how often a password may be tried."""

import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from edge.door.capture import Capture
from edge.door.trial import Report
from edge.site.invitations import Code
from edge.site.preferences import Preferences
from edge.site.sharing.calls import Sitting

IDLE_SECONDS, LONGEST_SECONDS = 30 * 60, 12 * 3600
_WINDOW_SECONDS, _TRIES_EACH, _TRIES_IN_ALL = 300, 5, 50


class Elsewhere(NamedTuple):
    """A sitting at another door, as that door last told of it."""

    door: str
    sitting: Sitting


@dataclass
class Session:
    client: str
    sign_ins: object  # as they were when it was opened: a new password or a restore ends it
    began: float
    used: float
    csrf: str = field(default_factory=secrets.token_urlsafe)
    notice: str = ""  # shown once, on the next page
    unlogged: str | None = None  # why the sign-in is not in the log yet
    capture: Capture[Any] | None = None
    elsewhere: Elsewhere | None = field(default=None, repr=False)
    codes: list[Code] = field(default_factory=list, repr=False)  # the last that were made
    trials: dict[str, Report] = field(default_factory=dict)  # by what was shown


class TooManyTries(Exception):
    pass


class Sessions:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._guard = clock, threading.Lock()
        self._open: dict[str, Session] = {}
        self._failures: list[tuple[float, str]] = []
        self._tried_against: object = None

    def sign_in(self, preferences: Preferences, client: str, password: str) -> str | None:
        """A new session's token, if the password is right. Tries at an earlier password no longer count."""
        with self._guard:  # one hash at a time, so that tries made at once are counted one by one
            now, sign_ins = self._clock(), preferences.sign_ins
            earlier = self._failures if sign_ins == self._tried_against else []
            self._failures = [each for each in earlier if now - each[0] < _WINDOW_SECONDS]
            self._tried_against = sign_ins
            if sum(who == client for _, who in self._failures) >= _TRIES_EACH or len(self._failures) >= _TRIES_IN_ALL:
                raise TooManyTries
            self._failures.append((now, client))
            right = preferences.is_password(password)
            unlogged = preferences.log_sign_in(client, right)
            if not right:
                return None
            self._failures = [each for each in self._failures if each[1] != client]
            self._open = {token: each for token, each in self._open.items() if now - each.used < IDLE_SECONDS}
            self._open[token := secrets.token_urlsafe()] = Session(client, sign_ins, now, now, unlogged=unlogged)
            return token

    def find(self, token: str, *, by_a_person: bool = True) -> Session | None:
        """A page that refreshes itself keeps nobody signed in."""
        session, now = self._open.get(token), self._clock()
        if session is None or now - session.used > IDLE_SECONDS or now - session.began > LONGEST_SECONDS:
            return None
        if by_a_person:
            session.used = now
        return session

    def all(self) -> list[Session]:
        return list(self._open.values())

    def sign_out(self, token: str) -> None:
        if (session := self._open.pop(token, None)) and session.capture:
            session.capture.cancel()
