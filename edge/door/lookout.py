"""Watches the doorway between visits, and learns from the visits that were live."""

import math

from edge.door.liveness import Progress, uses_passive_check
from edge.door.loop import Loop
from edge.door.visit import Visit
from edge.matching.known_camera import KnownCamera
from edge.matching.verifier import Verifier

_LOOK_SECONDS = 1.0  # the time between looks
_LONGEST_LOOK = 3.0  # the most seconds that one look stands for, after a visit
_LEAVING_SECONDS = 0.3  # the first look waits this long after a visit or a fault
_FIRST_SAVE = 60  # the seconds between saves double from this, since an SD card wears
_RAREST_SAVE = 3600


class Lookout:
    def __init__(self, loop: Loop) -> None:
        self._loop = loop
        self.progress: Progress | None = None  # None while liveness is off
        self._looked_at = -math.inf
        self._save_every = float(_FIRST_SAVE)
        self._save_in = self._save_every
        self._admitted: Visit | None = None

    def camera(self, verifier: Verifier) -> KnownCamera | None:
        if not (liveness := self._loop.config.attempts.liveness):
            return None
        return self._loop.connection.site.camera.camera(verifier, passive=uses_passive_check(liveness, verifier.bundle))

    def watch(self) -> None:
        """Call it while the door is idle."""
        loop = self._loop
        verifier = self._loop.connection.verifier
        now = self._loop.feed.now()
        if now - self._looked_at < _LOOK_SECONDS or now - loop.state.since < _LEAVING_SECONDS:
            return
        if verifier is None or (camera := self.camera(verifier)) is None:
            return
        seconds = min(now - self._looked_at, _LONGEST_LOOK)
        if loop.config.camera.fixed:
            if (frame := loop.feed.lately(max(self._looked_at, loop.state.since))) is None:
                return
            if camera.watch(frame.pixels, seconds):
                loop.connection.site.camera.note_new_view()
                self._save_every = 2 * _FIRST_SAVE
                self._save_in = self._save_every
            self._save_if_due(seconds)
        passive = uses_passive_check(loop.config.attempts.liveness, verifier.bundle)
        self._looked_at = now
        self.progress = Progress.of(camera, passive=passive)

    def note_admitted(self, visit: Visit) -> None:
        self._admitted = visit

    def learn(self) -> None:
        """Learns from the visit that was admitted last. It waits for this, so that the lock does not."""
        visit = self._admitted
        self._admitted = None
        if visit and visit.claim.person and visit.was_live:
            site = self._loop.connection.site
            with site.store.db.transaction():
                site.camera.note_live(visit.verifier, visit.claim.person.id, visit.samples)
                site.attempts.learn(visit.verifier, visit.claim.person, visit.samples)

    def _save_if_due(self, seconds: float) -> None:
        self._save_in -= seconds
        if self._save_in <= 0:
            self._save_every = min(2 * self._save_every, _RAREST_SAVE)
            self._save_in = self._save_every
            self._loop.connection.site.camera.keep_backdrop()
