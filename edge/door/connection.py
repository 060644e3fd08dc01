"""A door's hold on its site. It is opened late and again, so that a broken store still lets people out."""

import math
import time
from collections.abc import Callable
from pathlib import Path

from edge.bundle.reader import Bundle
from edge.config import Config
from edge.matching.verifier import Verifier
from edge.site.site import Site
from edge.site.upkeep import Upkeep
from edge.store.learnt import Lesson

NO_BUNDLE = "no bundle is installed, and the starter models are too weak for a real lock: run facelatch setup"

_REFRESH_SECONDS = 1


class Connection:
    site: Site
    upkeep: Upkeep

    def __init__(self, state: Path, config: Config, clock: Callable[[], float], bundle: Bundle | None = None) -> None:
        """A `bundle` that is given takes the place of the installed one."""
        self.state = state
        self._config = config
        self._clock = clock
        self.given = bundle
        self.wall: Callable[[], float] = time.time
        self.t_r: float | None = None  # comes before every other choice
        self.verifier: Verifier | None = None  # the one in use
        self._refreshed = -math.inf
        self._has_opened = False

    def reopen(self) -> None:
        self.close()
        self.site = Site(self.state, self._config, self.given, create=not self._has_opened, wall=lambda: self.wall())
        self.site.models.t_r = self.t_r
        self.upkeep = Upkeep(self.site, self._clock)
        self._has_opened = True
        if not self._config.attempts.learning and self.site.store.learnt.has_any(Lesson.ACQUAINTANCE):
            self.site.attempts.forget_visits()
        self.refresh()
        self.upkeep.run_if_due()

    def close(self) -> None:
        if self._has_opened:
            self.site.close()

    def refresh(self) -> Verifier:
        """Takes up a restore, a bundle or a T_R that came meanwhile. People are read when they are claimed."""
        self._refreshed = self._clock()
        self.site.follow_restore()
        self.verifier = self.site.models.verifier()
        return self.verifier

    def maintain(self) -> None:
        """Does the upkeep while nobody waits."""
        if self._clock() - self._refreshed >= _REFRESH_SECONDS:
            self.refresh().prepare()
        self.upkeep.run_if_due()

    def starter_fault(self) -> str | None:
        """Why a real lock must not be driven."""
        return NO_BUNDLE if self._has_opened and self.site.models.only_the_starter else None
