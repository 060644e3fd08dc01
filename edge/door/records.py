"""The kiosk's dealings with its store: who a claim is, whether they may enter, and what is written down."""

import math
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from edge.bundle.reader import Bundle
from edge.config import Config, t_r_in_force
from edge.devices.readers import Typed
from edge.door.visit import Visit
from edge.errors import UnknownPersonError
from edge.matching.policy import Decision, Outcome
from edge.matching.sample import Sample
from edge.matching.verifier import Verifier
from edge.names import clean_name
from edge.store.audit import Entry
from edge.store.bundles import STARTER
from edge.store.hashing import matches
from edge.store.roster import as_badge
from edge.store.state import Store

NO_BUNDLE = "no bundle is installed, and the starter models are too weak for a real lock: run facelatch setup"

_REFRESH_SECONDS = 1
_UPKEEP_SECONDS = 300  # between writes that no attempt caused: an SD card wears


class Records:
    """The store is opened by `reopen`, so that a door whose store is broken still lets people out."""

    def __init__(self, state: Path, config: Config, clock: Callable[[], float], bundle: Bundle | None = None) -> None:
        """A `bundle` that is given takes the place of the installed one."""
        self.state, self._config, self._clock, self._given = state, config, clock, bundle
        self.wall: Callable[[], float] = time.time
        self._refreshed = self._kept_up = -math.inf
        self._opened = ExitStack()
        self.bundle: Bundle | None = None  # the one in use
        self._installed: str | None = None

    def reopen(self) -> None:
        self.close()
        self.store = self._opened.enter_context(Store(self.state, lambda: self.wall()))
        self._started = self._clock() - (self.store.db.get("uptime") or 0)
        self._load()
        self._kept_up = -math.inf
        self.maintain()
        self.refresh()

    def close(self) -> None:
        self._opened.close()

    def _load(self) -> None:
        installed = self.store.bundles.names()[0]  # first, so that an install meanwhile is still seen
        bundle = self._given or self.store.bundles.current()
        self.verifier = Verifier(bundle, self._config.threads, gallery=self.store.faces)
        self.bundle, self.bundle_name, self._installed = bundle, bundle.name, installed
        self.verifier.matcher.cohort()
        self.verifier.matcher.rivals()

    def starter_fault(self) -> str | None:
        """Why a real lock must not be driven: the starter is in use only because nothing else was chosen."""
        return NO_BUNDLE if self._installed == STARTER and not self._given else None

    @property
    def uptime(self) -> float:
        return self._clock() - self._started

    def refresh(self) -> None:
        """Takes up a bundle or a T_R that was changed meanwhile. People are read when they are claimed."""
        self._refreshed = self._clock()
        self.store.db.check_key()  # a restore may have brought another
        if not self._given and self.store.bundles.names()[0] != self._installed:
            self._load()
        self.verifier.t_r = t_r_in_force(self.verifier.calibration, self._config, self.store.t_r)

    def maintain(self) -> None:
        if self._clock() - self._refreshed >= _REFRESH_SECONDS:
            self.refresh()
        if self._clock() - self._kept_up >= _UPKEEP_SECONDS:
            with self.store.db.transaction():
                self.store.db.set("uptime", self.uptime)
                self.store.roster.note_the_time()
                self.store.log.prune(self._config.log_days)
            self._kept_up = self._clock()

    def visit(self, typed: Typed) -> tuple[Visit, bool]:
        """The visit, and whether it goes on by PIN."""
        text = clean_name(typed.text)
        person = self.store.roster.claimed(text)
        # The stand-in is the same for the same claim, so that repeating a claim tells nothing either.
        others = self.verifier.matcher.cohort().names or self.verifier.matcher.rivals().names
        claim = person.name if person else f"\n{as_badge(text)}"
        stand_in = others[int.from_bytes(self.store.db.keys.sign(claim)[:4]) % len(others)] if others else None
        if person is None:
            return Visit(claim, None, "unknown claim", stand_in), False
        refusal = self._barred(person.name)
        if not refusal and person.pin and not (typed.badge and person.badge == as_badge(text)):
            refusal = "a PIN needs the badge"
        if not refusal and not person.pin and not person.face:
            refusal = "no face is enrolled"
        return Visit(claim, person.name, refusal, stand_in if refusal else person.name), bool(
            person.pin and not refusal
        )

    def charge(self, visit: Visit) -> bool:
        """Counts the attempt against its claim, unless that is locked out."""
        lockouts, rules = self.store.lockouts, self._config.attempts
        if lockouts.locked(visit.claim, self.uptime):
            return False
        lockouts.charge(visit.claim, self.uptime, rules.lockout_attempts, rules.lockout_seconds)
        return True

    def judge(self, visit: Visit) -> Decision:
        """A refused claim takes the same steps as a wrong face, and cannot end in an accept."""
        try:
            decision = self.verifier.verify(visit.judged_as, visit.samples) if visit.judged_as else None
        except UnknownPersonError:  # erased a moment ago
            decision = None
        if decision is None:
            return Decision(Outcome.REJECT, -math.inf, 1.0, None, len(visit.samples))
        return (
            replace(decision, outcome=Outcome.REJECT)
            if visit.refusal and decision.outcome == Outcome.ACCEPT
            else decision
        )

    def pin_matches(self, visit: Visit, pin: str) -> bool:
        person = self.store.roster.get(visit.claim)
        return bool(person and person.pin and matches(self.store.db.keys, person.pin, pin))

    def may_enter(self, visit: Visit) -> bool:
        visit.refusal = visit.refusal or self._barred(visit.claim)
        return visit.refusal is None

    def conclude(self, visit: Visit, granted: bool) -> Entry:
        entry = visit.entry(Outcome.ACCEPT if granted else Outcome.REJECT, self.bundle_name)
        with self.store.db.transaction():
            self.store.log.append(entry)
            if granted:
                self.store.lockouts.forgive(visit.claim)
            for measures in visit.measures:
                self.store.health.add(measures)
        return entry

    def measures(self, sample: Sample, decision: Decision, seconds: float) -> dict[str, float]:
        """Of one capture, for the health page."""
        found = {"seconds": seconds} | ({f"hint {decision.hint}": 1.0} if decision.hint else {})
        return found | {f"drift {name}": value for name, value in self.verifier.conditions(sample).items()}

    def _barred(self, name: str) -> str | None:
        person = self.store.roster.get(name)
        if person is None:
            return "erased"
        reason = self.store.roster.barred(person, self._config.clock_set_file)
        if reason == "expired" and not person.expired:
            self._kept_up = -math.inf  # marked at the next idle moment, so that this claim takes no longer
        return reason
