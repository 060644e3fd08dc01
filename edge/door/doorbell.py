"""Attempts without a badge. They say who has come, and unlock only where `doorbell.unlock` allows it."""

import math
from collections.abc import Callable
from dataclasses import replace

from edge.access.credentials import Ring
from edge.access.entries import Entry
from edge.access.events import Event, Kind
from edge.config import Config
from edge.door import machine
from edge.door.liveness import ADD_PASSIVE_MODELS, Turn, turn_for, uses_passive_check
from edge.door.lookout import Lookout
from edge.door.loop import Loop
from edge.door.machine import Failure
from edge.door.visit import Visit
from edge.matching.identification import Identification, most_people
from edge.matching.turn_course import Side
from edge.matching.verifier import Verifier
from edge.site.attempts import NOBODY_YET
from edge.vision.hints import Hint

_LOOK_SECONDS = 0.5  # the time between looks at an idle doorway
_GONE_SECONDS = 3  # after this long without a face, the next one is another visit
_TRY_AGAIN_SECONDS = 10
_TRY_AGAIN_LINGER = 0.5


def why_not_naming(verifier: Verifier) -> str | None:
    if not verifier.can_identify:
        return "doorbell: this bundle judges only claims, so nobody is named"
    people = len(verifier.matcher.rivals().names)
    most = most_people(verifier.calibration)
    if people > most:
        return (
            f"doorbell: {people} faces are enrolled, and the bundle's calibration supports {most}, so nobody is named"
        )
    return None


def why_not_unlocking(config: Config, verifier: Verifier) -> str | None:
    if config.doorbell and config.doorbell.unlock and not _has_passive_check(config, verifier):
        return f"doorbell: unlocking by face alone needs the passive check: {ADD_PASSIVE_MODELS}"
    return None


def _has_passive_check(config: Config, verifier: Verifier) -> bool:
    liveness = True if config.attempts.liveness is None else config.attempts.liveness  # as for a camera
    return uses_passive_check(liveness, verifier.bundle)


class Doorbell:
    """All strangers share one lockout. While it lasts visitors are still announced, and a face opens nothing."""

    def __init__(self, loop: Loop, lookout: Lookout, choose_side: Callable[[], Side]) -> None:
        self._loop = loop
        self._lookout = lookout
        self._choose_side = choose_side
        self.problem: str | None = None
        self._trying_until = -math.inf
        self._charged = False  # whether this attempt counts toward that lockout, and so may unlock
        self._looked_at = -math.inf
        self._seen_at = -math.inf
        self._since: float | None = None  # a face has stayed; infinity once it has had its attempt

    def watch(self) -> Ring | None:
        """Call it while the door is idle. It rings once for a face that stays."""
        settings = self._loop.config.doorbell
        verifier = self._loop.connection.verifier
        feed = self._loop.feed
        if not (settings and verifier) or feed.now() - self._looked_at < _LOOK_SECONDS:
            return None
        self.problem = why_not_naming(verifier) or why_not_unlocking(self._loop.config, verifier)
        after = self._looked_at
        self._looked_at = feed.now()
        linger = _TRY_AGAIN_LINGER if feed.now() < self._trying_until else settings.linger_seconds
        if linger is None:
            return None
        if (frame := feed.lately(after)) is None:
            return None
        sample = verifier.analyze(frame.pixels)
        now = feed.now()
        if sample.hint == Hint.SEVERAL_FACES or (sample.face and sample.hint != Hint.TOO_FAR):
            self._seen_at = now
            self._since = now if self._since is None else self._since
            return Ring("a face that stayed") if now - self._since >= linger else None
        if self._since != math.inf or now - self._seen_at >= _GONE_SECONDS:
            self._since = None
        return None

    def note_visit(self) -> None:
        """Whoever is there now, by badge or by bell, has to leave before their face rings, or be told to try again."""
        now = self._loop.feed.now()
        self._since = None if now < self._trying_until else math.inf
        self._seen_at = now

    def expect_another_try(self) -> None:
        """The screen tells somebody whose turn was missed to start again, which staying there now does."""
        if self._loop.state.failure == Failure.TURN:
            self._trying_until = self._loop.feed.now() + _TRY_AGAIN_SECONDS

    def begin(self, ring: Ring) -> Visit | None:
        config = self._loop.config
        connection = self._loop.connection
        verifier = connection.refresh()
        attempts = connection.site.attempts
        self._trying_until = -math.inf
        self.note_visit()
        if problem := why_not_naming(verifier):
            self._loop.log(Entry(Kind.ATTEMPT, outcome=Event.UNKNOWN, detail=problem))
            self._loop.send(machine.Told(Failure.ANNOUNCED if self._loop.can_announce() else Failure.NOT_ANNOUNCED))
            return None
        wanted = bool(config.doorbell and config.doorbell.unlock) and not why_not_unlocking(config, verifier)
        self._charged = wanted and not attempts.locked_for(NOBODY_YET, connection.upkeep.uptime)
        if self._charged:
            attempts.charge(NOBODY_YET, connection.upkeep.uptime)
        self._loop.send(machine.Claimed(unlocks=False))
        detail = "face alone is locked out" if wanted and not self._charged else ring.source
        # Whoever is named may be somebody who cannot turn, so the checks try to be sure of every face.
        asks_turn = Turn.WHEN_UNSURE if self._charged else Turn.NEVER
        return Visit(NOBODY_YET, verifier, self._lookout.camera(verifier), asks_turn, detail=detail)

    def name(self, visit: Visit, answer: Identification, panel_seconds: float | None) -> None:
        """Once a live face has been named. If it may unlock, the attempt goes on as that person's claim would."""
        connection = self._loop.connection
        claim = connection.site.attempts.named(answer.person)
        visit.claim = claim
        if (
            self._charged
            and claim.person
            and not claim.refusal
            and not connection.site.store.lockouts.locked(claim.person.id)
        ):
            # From here on a failure is that person's, and locks nobody else out.
            visit.claim = replace(claim, counted_as=claim.person.id)
            with connection.site.store.db.transaction():
                connection.site.store.lockouts.refund(NOBODY_YET.counted_as)
                connection.site.attempts.charge(visit.claim, connection.upkeep.uptime)
            turn = turn_for(self._loop.config.attempts.liveness, visit.verifier.bundle, can_turn=claim.head_turn)
            visit.spared_the_turn &= turn == Turn.WHEN_UNSURE
            side = None if turn == Turn.NEVER else self._choose_side()
            self._loop.send(machine.Identified(side, claim.unlock_seconds, panel_seconds))

    def announce(self, visit: Visit) -> None:
        """Ends an attempt that cannot unlock. Only an unknown face counts toward the lockout."""
        site = self._loop.connection.site
        known = visit.claim.person is not None
        with site.store.db.transaction():
            if self._charged and (known or not any(sample.usable for sample in visit.samples)):
                site.store.lockouts.refund(NOBODY_YET.counted_as)
            entry = site.attempts.conclude(
                visit.claim, visit.entry(Event.RECOGNISED if known else Event.UNKNOWN), visit.measures
            )
        self._loop.send(machine.Logged(is_announced=self._loop.can_announce()))
        self._loop.tell(entry)

    def give_way(self, visit: Visit) -> None:
        """The visit gives way to a badge or a number, or to a fault. It tells nobody, since nothing was decided."""
        site = self._loop.connection.site
        entry = visit.entry(Event.INTERRUPTED)
        if self._charged:
            tried = any(sample.usable for sample in visit.samples)
            site.attempts.interrupt(visit.claim, entry, self._loop.connection.upkeep.uptime, tried=tried)
        else:
            site.attempts.conclude(visit.claim, entry, ())
