"""An attempt, from the claim to its entry in the log."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from edge.access.credentials import BadgeRead, Credential, as_badge, badge_key
from edge.access.entries import Entry
from edge.access.events import Event, Kind
from edge.access.person import Person
from edge.access.rules import ONLY_THE_HOUR, Refusal, admits_by_badge_alone, authorise_again
from edge.config import AttemptSettings
from edge.errors import StoreError, UnknownPersonError
from edge.matching.policy import Decision, Outcome
from edge.matching.sample import Sample
from edge.matching.verifier import Verifier
from edge.site.clock import Clock
from edge.site.roster import Roster
from edge.store.learnt import Lesson
from edge.store.pins import pin_matches
from edge.store.state import Store

_PIN_ASKED = "PIN asked for"
_PIN_HABIT_SECONDS = 120


@dataclass(frozen=True)
class Claim:
    credential: Credential | None  # there is none at the doorbell
    person: Person | None  # as they were when it was made
    refusal: Refusal | None  # why it cannot succeed, which only the log is told
    counted_as: str  # the lockout counts the attempt under this key
    judged_as: str | None  # the person, or for a refused claim somebody to compare with for appearance's sake
    by_pin: bool = False  # a PIN is asked for; a face may do as well if there is `judged_as`
    by_badge_alone: bool = False

    @property
    def head_turn(self) -> bool:
        """Whether the person can be asked for one."""
        return self.person is None or self.refusal is not None or self.person.head_turn

    @property
    def unlock_seconds(self) -> int | None:
        return self.person.unlock_seconds if self.person and not self.refusal else None

    def entry(self, outcome: Event, bundle: str, decision: Decision | None = None, detail: str | None = None) -> Entry:
        entry = Entry(Kind.ATTEMPT, outcome=outcome, captures=0, bundle=bundle, detail=self.refusal or detail)
        if self.person:
            entry = replace(entry, person=self.person.name, person_id=self.person.id)
        if isinstance(self.credential, BadgeRead) and self.refusal in (Refusal.UNKNOWN, Refusal.REVOKED):
            entry = replace(entry, badge=as_badge(self.credential.text))  # typed digits may be somebody's PIN
        if decision:
            entry = replace(entry, hint=decision.hint, captures=decision.captures)
        if decision and not self.refusal:  # a score against somebody else would mislead
            entry = replace(entry, score=decision.score, reliability=decision.reliability)
        return entry


NOBODY_YET = Claim(None, None, None, "\ndoorbell", None)


class Attempts:
    def __init__(self, store: Store, roster: Roster, clock: Clock, rules: AttemptSettings) -> None:
        self._store = store
        self._roster = roster
        self._clock = clock
        self._rules = rules

    def claim(self, verifier: Verifier, credential: Credential) -> Claim:
        person = self._roster.claimed(credential)
        refusal = self._roster.refusal(person, credential)
        if refusal in ONLY_THE_HOUR:  # `conclude` finds it again, once it is known who stands there
            refusal = None
        if person and not refusal:
            if admits_by_badge_alone(person, credential, self._clock.now()):
                return Claim(credential, person, None, person.id, None, by_badge_alone=True)
            has_face = person.has_face and verifier.matcher.template_if_any(person.id) is not None
            if person.pin and isinstance(credential, BadgeRead):
                return Claim(credential, person, None, person.id, person.id if has_face else None, by_pin=True)
            refusal = None if has_face else Refusal.DAMAGED
        # Whoever has found a revoked badge must not be able to lock its former owner out.
        counted_as = person.id if person and refusal != Refusal.REVOKED else f"\n{badge_key(credential.text)}"
        # The stand-in is the same for the same claim, so that repeating a claim tells nothing either.
        others = verifier.matcher.cohort().names or verifier.matcher.rivals().names
        stand_in = others[int.from_bytes(self._store.db.keys.sign(counted_as)[:4]) % len(others)] if others else None
        return Claim(credential, person, refusal, counted_as, person.id if person and not refusal else stand_in)

    def named(self, person_id: str | None) -> Claim:
        """What a face that was identified stands for."""
        person = self._store.people.get(person_id or "")
        refusal = self._roster.refusal(person, None) if person is None or person.has_face else Refusal.FACE_WAITS
        return replace(
            NOBODY_YET, person=person, refusal=None if refusal in ONLY_THE_HOUR else refusal, judged_as=person_id
        )

    def charge(self, claim: Claim, uptime: float) -> None:
        """Counts the attempt against its claim."""
        store = self._store
        rules = self._rules
        with store.db.transaction():
            store.lockouts.charge(claim.counted_as, uptime, rules.lockout_attempts, rules.lockout_seconds)
            store.db.set(_PIN_ASKED, store.db.wall() if claim.by_pin else None)

    @property
    def has_just_asked_for_a_pin(self) -> bool:
        """Whether the door has asked for a PIN and not had it, as when the door was stopped during the prompt."""
        return abs(self._store.db.wall() - (self._store.db.get(_PIN_ASKED) or 0)) < _PIN_HABIT_SECONDS

    def locked_for(self, claim: Claim, uptime: float) -> float:
        """Gives the seconds for which the claim is still locked out."""
        return self._store.lockouts.seconds_left(claim.counted_as, uptime)

    def interrupt(self, claim: Claim, entry: Entry, uptime: float, *, tried: bool) -> None:
        """Logs an attempt that a fault cut short, and takes it off the lockout's count.

        A visitor can cause a camera fault. So of those in which a face or a PIN had been `tried`, only as many are
        free as the lockout allows failures.
        """
        lockouts = self._store.lockouts
        with self._store.db.transaction():
            if not tried or lockouts.count_interruption(claim.counted_as, uptime) <= self._rules.lockout_attempts:
                lockouts.refund(claim.counted_as)
            self._log(entry)

    def judge(self, verifier: Verifier, claim: Claim, samples: Sequence[Sample]) -> Decision:
        """A refused claim takes the same steps as a wrong face, and cannot end in an accept."""
        with suppress(UnknownPersonError):  # erased a moment ago
            if claim.judged_as:
                decision = verifier.verify(claim.judged_as, samples)
                refused = claim.refusal and decision.outcome == Outcome.ACCEPT
                return replace(decision, outcome=Outcome.REJECT) if refused else decision
        return Decision(Outcome.REJECT, -math.inf, 1.0, None, len(samples))

    def pin_matches(self, claim: Claim, pin: str) -> bool:
        return bool(claim.person and claim.person.pin and pin_matches(self._store.db, claim.person.pin, pin))

    def conclude(self, claim: Claim, entry: Entry, measures: Iterable[Mapping[str, float]]) -> Entry:
        """Logs it. An accept becomes a reject unless the rules, asked again under the same lock, still allow it."""
        with self._store.db.transaction():
            if entry.outcome == Event.ACCEPT:
                if refusal := claim.refusal or self._refusal_now(claim.person, claim.credential):
                    entry = replace(entry, outcome=Event.REJECT, detail=refusal)
                if refusal in (None, *ONLY_THE_HOUR):
                    self._store.lockouts.forgive(claim.counted_as)
                    if claim.credential is None:  # an accept ends a row of unknown faces at the doorbell
                        self._store.lockouts.forgive(NOBODY_YET.counted_as)
            if claim.by_pin:
                self._store.db.set(_PIN_ASKED, None)
            entry = self._log(entry)
            for each in measures:
                self._store.health.add(each)
        return entry

    def learn(self, verifier: Verifier, person: Person, samples: Sequence[Sample]) -> None:
        """Learns from a live visit that was admitted, unless they have been enrolled anew or erased since it began."""
        with self._store.db.transaction():
            latest = self._store.people.get(person.id)
            if self._clock.now().trusted and latest and latest.face == person.face:
                verifier.learn(person.id, samples, self._clock.today)

    def forget_visits(self, person: Person | None = None) -> None:
        """What was learnt from one person's, or from everybody's."""
        with self._store.db.transaction():
            if person:
                self._store.learnt.drop(Lesson.ACQUAINTANCE, person.id)
                self._roster.log(person, Event.VISITS_FORGOTTEN)
            else:
                self._store.learnt.forget(Lesson.ACQUAINTANCE)
                self._store.log.append(Entry(Kind.SETTING, outcome=Event.VISITS_FORGOTTEN))

    def verify(self, verifier: Verifier, who: str, samples: Iterable[Sample]) -> tuple[Decision, Refusal | None]:
        """Away from the door: the rules apply and it is logged, with no head turn and no lockout."""
        person = self._roster.need(who)
        if not (person.face or person.damaged):
            raise UnknownPersonError(f"{person.name!r} has no face enrolled")
        if person.damaged or verifier.matcher.template_if_any(person.id) is None:
            raise StoreError(f"the stored face or record of {person.name!r} is damaged: run facelatch doctor")
        decision = verifier.verify(person.id, samples)
        with self._store.db.transaction():
            if refusal := self._refusal_now(person, None) if person.has_face else Refusal.FACE_WAITS:
                decision = replace(decision, outcome=Outcome.REJECT, hint=None)
            figures = Event(decision.outcome), decision.hint, decision.score, decision.reliability, decision.captures
            self._log(Entry(Kind.VERIFY, person.name, *figures, verifier.bundle.name, refusal, person.id))
        return decision, refusal

    def _log(self, entry: Entry) -> Entry:
        """Whoever was erased during their attempt is not named again."""
        if entry.person_id and self._store.people.was_erased(entry.person_id):
            entry = entry.anonymous()
        self._store.log.append(entry)
        return entry

    def _refusal_now(self, before: Person | None, credential: Credential | None) -> Refusal | None:
        if before is None:
            return Refusal.UNKNOWN
        person = self._store.people.get(before.id)
        return authorise_again(before, person, credential, self._roster.door(person or before), self._clock.now())
