"""Who is signed in, and how often a password may be tried."""

import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from edge.access.administrator import Administrator
from edge.door.capture import Capture
from edge.door.trial import Report
from edge.site.administrators import Administrators
from edge.site.invitations import Code
from edge.site.sharing.calls import Sitting

IDLE_SECONDS = 30 * 60
LONGEST_SECONDS = 12 * 3600
_WINDOW_SECONDS = 300
_TRIES_EACH = 5
_TRIES_IN_ALL = 50


class Elsewhere(NamedTuple):
    """A sitting at another door, as that door last told of it."""

    door: str
    sitting: Sitting


@dataclass
class Session:
    client: str
    administrator: Administrator = field(repr=False)
    era: object
    began: float
    used: float
    csrf: str = field(default_factory=secrets.token_urlsafe)
    notice: str = ""  # shown once, on the next page
    unlogged: str | None = None  # why the sign-in is not in the log yet
    capture: Capture[Any] | None = None
    elsewhere: Elsewhere | None = field(default=None, repr=False)
    codes: list[Code] = field(default_factory=list, repr=False)  # the last that were made
    trials: dict[str, Report] = field(default_factory=dict)  # the keys say what was shown

    def is_valid(self, administrators: Administrators) -> bool:
        """It ends with any change to its administrator, and with a restore."""
        return (administrators.get(self.administrator.name), administrators.era) == (self.administrator, self.era)


class _Try(NamedTuple):
    time: float
    client: str
    at: Administrator | None  # it is none for a name that nobody has


class TooManyTries(Exception):
    pass


class Sessions:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._guard = threading.Lock()
        self._open: dict[str, Session] = {}
        self._failures: list[_Try] = []
        self._tried_against: object = None

    def sign_in(self, administrators: Administrators, client: str, name: str, password: str) -> str | None:
        """A new session's token, if the name and the password are right."""
        with self._guard:  # one hash at a time, so that tries made at once are counted one by one
            now = self._clock()
            era = administrators.era
            self._count(_Try(now, client, administrators.get(name)), (administrators.all(), era))
            if (administrator := administrators.authenticate(name, password)) is None:
                administrators.log_wrong_password(name, client)
                return None
            unlogged = administrators.log_sign_in(administrator, client)
            # Only their own are forgiven, or a desk could guess at an admin's password between sign-ins.
            self._failures = [each for each in self._failures if (each.client, each.at) != (client, administrator)]
            self._open = {token: each for token, each in self._open.items() if now - each.used < IDLE_SECONDS}
            token = secrets.token_urlsafe()
            self._open[token] = Session(client, administrator, era, now, now, unlogged=unlogged)
            return token

    def _count(self, attempt: _Try, against: object) -> None:
        """Counts the attempt as a failure, until it proves right.

        Those from before a change of administrators no longer count.
        """
        earlier = self._failures if against == self._tried_against else []
        self._failures = [each for each in earlier if attempt.time - each.time < _WINDOW_SECONDS]
        self._tried_against = against
        of_this_client = sum(each.client == attempt.client for each in self._failures)
        if of_this_client >= _TRIES_EACH or len(self._failures) >= _TRIES_IN_ALL:
            raise TooManyTries
        self._failures.append(attempt)

    def find(self, token: str, *, by_a_person: bool = True) -> Session | None:
        """A page that refreshes itself keeps nobody signed in."""
        session = self._open.get(token)
        now = self._clock()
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
