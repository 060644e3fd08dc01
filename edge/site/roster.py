"""Finds and changes people. Every change is logged with it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from msgspec.structs import replace

from edge.access.credentials import MAX_BADGES, BadgeRead, Credential, clean_badge
from edge.access.person import MAX_UNLOCK_SECONDS, Consent, Person
from edge.access.rules import Moment, authorise
from edge.errors import FacelatchError, StoreError, UnknownPersonError
from edge.names import clean_name
from edge.site.clock import Clock
from edge.store.audit import Entry
from edge.store.person_table import new_id
from edge.store.state import Store

MAX_NOTE = 500


@dataclass(frozen=True)
class Listed:
    """A person as lists show them. Times are seconds since 1970."""

    id: str
    name: str
    revision: int
    badges: tuple[str, ...]
    method: str  # "face", "PIN", "face or PIN" or "nothing yet"
    state: str  # active, locked out, or why the rules refuse them
    until: float | None
    consent: Consent | None
    head_turn: bool
    unlock_seconds: int | None

    @property
    def needs(self) -> list[str]:
        """What the door does differently for them, in words."""
        needs = [] if self.head_turn else ["no head turn"]
        return [*needs, f"unlock {self.unlock_seconds} s"] if self.unlock_seconds else needs


class Roster:
    """A person is given by name, in any letter case, or by id."""

    def __init__(self, store: Store, clock: Clock) -> None:
        self._store, self._people, self._clock = store, store.people, clock

    def find(self, who: str) -> Person | None:
        found = self._people.named(who := clean_name(who))
        if len(found) > 1:
            raise FacelatchError(f"{who!r} could be {' or '.join(repr(each.name) for each in found)}: spell it as one")
        return found[0] if found else self._people.get(who)

    def need(self, who: str) -> Person:
        if person := self.find(who):
            return person
        raise UnknownPersonError(f"nobody is enrolled as {who!r}")

    def claimed(self, credential: Credential) -> Person | None:
        """A reader gives only badges. What is typed is a number, or else a name."""
        if (holder := self._people.holder(credential.text)) or isinstance(credential, BadgeRead):
            return holder
        named = self._people.named(credential.text)
        return named[0] if len(named) == 1 else None

    def listed(self, containing: str = "", limit: int = -1, offset: int = 0) -> list[Listed]:
        now = self._clock.now()
        return [
            Listed(
                p.id,
                p.name,
                p.revision,
                p.badges,
                p.method,
                self.state(p, now),
                p.until,
                p.consent,
                p.head_turn,
                p.unlock_seconds,
            )
            for p in self._people.everyone(containing, limit, offset)
        ]

    def state(self, person: Person, now: Moment | None = None) -> str:
        refusal = authorise(person, None, now or self._clock.now())
        return refusal or ("locked out" if self._store.lockouts.locked(person.id) else "active")

    def add(self, name: str, badge: str | None = None) -> Person:
        """Without a face or a PIN yet."""
        with self._store.db.transaction():
            self.require_free_name(name := clean_name(name))
            person = self.save(Person(new_id(), name), "added")
            return self.set_badges(person.id, [badge]) if badge else person

    def require_free_name(self, name: str) -> None:
        if taken := self._people.named(name):
            raise FacelatchError(f"{taken[0].name!r} exists already: change that person, or choose another name")
        if holder := self._people.holder(name):
            raise FacelatchError(f"{name!r} is the badge of {holder.name!r}, and could not be told from it at the door")

    def require_free_badge(self, badge: str, person: str | None) -> str:
        """Its stored spelling."""
        number = clean_badge(badge)
        if (holder := self._people.holder(number)) and holder.id != person:
            raise FacelatchError(f"that badge belongs to {holder.name!r}")
        if not holder and (named := [each for each in self._people.named_like_badge(number) if each.id != person]):
            raise FacelatchError(
                f"that badge is the name of {named[0].name!r}, and could not be told from it at the door"
            )
        return number

    def set_badges(self, who: str, badges: Sequence[str]) -> Person:
        """In place of all their others."""
        return self._change(who, "badge set" if badges else "badge removed", lambda each: self._holding(each, badges))

    def add_badge(self, who: str, badge: str) -> Person:
        return self._change(who, "badge added", lambda each: self._holding(each, [*each.badges, badge]))

    def _holding(self, person: Person, badges: Sequence[str]) -> Person:
        numbers = tuple(dict.fromkeys(self.require_free_badge(badge, person.id) for badge in badges))
        if len(numbers) > MAX_BADGES:
            raise FacelatchError(f"a person has at most {MAX_BADGES} badges: revoke one first")
        return replace(person, badges=numbers)

    def revoke_badge(self, who: str, badge: str) -> Person:
        def badges(person: Person) -> Person:
            if (number := clean_badge(badge)) not in person.badges:
                raise FacelatchError(f"{person.name!r} does not have that badge")
            return replace(person, badges=tuple(each for each in person.badges if each != number))

        return self._change(who, "badge revoked", badges)

    def set_disabled(self, who: str, disabled: bool) -> Person:
        return self._set(who, "disabled" if disabled else "enabled", disabled=disabled)

    def set_expiry(self, who: str, until: float | None) -> Person:
        detail = "never" if until is None else f"{datetime.fromtimestamp(until):%Y-%m-%d %H:%M}"
        with self._store.db.transaction():
            self._clock.vouch()
            return self._set(who, "expiry set", detail, until=until)

    def set_head_turn(self, who: str, asked: bool) -> Person:
        return self._set(who, "head turn set", "asked" if asked else "not asked", head_turn=asked)

    def set_unlock_seconds(self, who: str, seconds: int | None) -> Person:
        """It never makes the door's own time shorter."""
        if seconds is not None and not 1 <= seconds <= MAX_UNLOCK_SECONDS:
            raise FacelatchError(f"an unlock lasts 1 to {MAX_UNLOCK_SECONDS} seconds, not {seconds}")
        detail = f"{seconds} seconds" if seconds else "the door's own"
        return self._set(who, "unlock time set", detail, unlock_seconds=seconds)

    def set_pin(self, who: str, pin: str | None, *, keep_face: bool = False) -> Person:
        """A person with a PIN comes in by badge and PIN. Their face is erased, or with `keep_face` does as well."""
        from edge.store.hashing import hash_secret  # slow to import, and `verify` has no use for it

        if pin is None:
            return self._set(who, "PIN removed", pin=None)
        if not re.fullmatch(r"[0-9]{6,12}", pin):
            raise FacelatchError("a PIN is 6 to 12 digits")
        hashed = hash_secret(self._store.db.keys, pin)

        def by_pin(person: Person) -> Person:
            if not person.badges:
                raise FacelatchError(f"a PIN goes with a badge: give {person.name!r} one first")
            if keep_face and not person.face:
                raise FacelatchError(f"{person.name!r} has no face to keep: enrol them first")
            if keep_face:
                return replace(person, pin=hashed)
            self._store.faces.forget(person.id)
            return replace(person, pin=hashed, face=None)

        return self._change(who, "PIN set", by_pin, "beside the face" if keep_face else None)

    def set_consent(self, who: str, note: str, training: bool) -> Person:
        if not 0 < len(note.strip()) <= MAX_NOTE or not note.isprintable():
            raise FacelatchError(f"say how consent was given, in one line of at most {MAX_NOTE} characters")
        detail = f"{note}; also for training" if training else note
        return self._set(who, "consent recorded", detail, consent=Consent(note, self._store.db.wall(), training))

    def clear_lockout(self, who: str) -> None:
        with self._store.db.transaction():
            self._store.lockouts.forgive((person := self.need(who)).id)
            self.log(person, "lockout cleared")

    def erase(self, who: str) -> None:
        with self._store.db.transaction():
            person = self.need(who)
            self._store.faces.forget(person.id)
            self._store.lockouts.forgive(person.id)
            self._people.delete(person.id)
            self.log(person, "erased")

    def save(self, person: Person, outcome: str, detail: str | None = None) -> Person:
        """Call it inside a transaction."""
        if person.damaged:
            raise StoreError(f"the record of {person.name!r} is damaged: restore a backup, or erase and enrol them")
        self.log(person, outcome, detail)
        return self._people.put(person)

    def log(self, person: Person, outcome: str, detail: str | None = None) -> None:
        self._store.log.append(Entry("person", person.name, outcome, detail=detail, person_id=person.id))

    def _set(self, who: str, outcome: str, detail: str | None = None, **fields: Any) -> Person:
        return self._change(who, outcome, lambda person: replace(person, **fields), detail)

    def _change(self, who: str, outcome: str, change: Callable[[Person], Person], detail: str | None = None) -> Person:
        with self._store.db.transaction():
            return self.save(change(self.need(who)), outcome, detail)
