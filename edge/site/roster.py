"""Finds and changes people. Every change is logged with it."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from msgspec import UNSET
from msgspec.structs import replace

from edge.access.aspects import LOCKOUT
from edge.access.credentials import MAX_BADGES, PIN_PATTERN, BadgeRead, Credential, badge_key, clean_badge
from edge.access.entries import Entry
from edge.access.events import Event, Kind
from edge.access.groups import Group
from edge.access.merge import aspects_with, changed, history_of
from edge.access.person import MAX_UNLOCK_SECONDS, Consent, Person, name_key
from edge.access.rules import Door, Moment, Refusal, authorise
from edge.dates import end_text, start_text
from edge.errors import AmbiguousNameError, FacelatchError, StaleError, StoreError, TakenError, UnknownPersonError
from edge.names import MAX_NAME, clean_name
from edge.site.changes import NO_CHANGES, Changes, Difference, differences, named_doors
from edge.site.clock import Clock
from edge.site.listing import Listed
from edge.site.schedules import Schedules
from edge.store.lockouts import code_claim
from edge.store.person_table import new_id, new_stamp
from edge.store.pins import hash_pin
from edge.store.state import Store
from edge.vision.region import Region

MAX_NOTE = 500
MAX_REVOKED = 100  # this many of a person's latest former badges are remembered
LOCKED_OUT = "locked out"

_TAKEN_AS_GIVEN = ("since", "until", "disabled", "head_turn", "lockdown_pass", "unlock_seconds")


class Roster:
    """A person is given by id, by name in any letter case, or else by the membership system's id or by badge."""

    def __init__(self, store: Store, clock: Clock, after_erasing: Callable[[str], object] = lambda _: None) -> None:
        self._store = store
        self._people = store.people
        self._clock = clock
        self._after_erasing = after_erasing

    def find(self, who: str) -> Person | None:
        who = clean_name(who)
        if person := self._people.get(who):  # first, since a name could be made to look like an id
            return person
        if len(found := self._people.named(who)) > 1:
            raise AmbiguousNameError(f"{who!r} could be {' or '.join(map(told_apart, found))}: give an id or a badge")
        if found:
            return found[0]
        member = self._people.with_external_id(who)
        holder = self._people.holder(who)
        if member and holder and member.id != holder.id:
            raise FacelatchError(f"{who!r} is the id of {member.name!r} and the badge of {holder.name!r}: give a name")
        return member or holder

    def by_id(self, person_id: str) -> Person | None:
        return self._people.get(person_id)

    def everyone(self, containing: str = "", limit: int = -1, only: Group | None = None) -> list[Person]:
        return self._people.everyone(containing, limit, only=only)

    def count(self, containing: str = "", only: Group | None = None) -> int:
        return self._people.count(containing, only)

    def photos_of(self, person_id: str) -> list[Region]:
        return self._store.faces.regions(person_id)

    def need(self, who: str) -> Person:
        if person := self.find(who):
            return person
        raise UnknownPersonError(f"nobody is enrolled as {who!r}")

    def claimed(self, credential: Credential) -> Person | None:
        """A reader gives only badges. Typed text is a number, or else a name. A revoked badge is its last owner's."""
        if holder := self._people.holder(credential.text):
            return holder
        named = [] if isinstance(credential, BadgeRead) else self._people.named(credential.text)
        return named[0] if len(named) == 1 else self._people.former_holder(credential.text)

    def door(self, person: Person | None = None, name: str | None = None) -> Door:
        """This one or the named one, with all that the rules need for that person, or for everybody."""
        table = self._store.schedules
        names = self._store.guard.door_names
        rules = self._store.rules.get()
        if person is None:
            schedules = table.by_id()
        else:
            schedules = {each.id: each for each in map(table.get, person.schedules) if each}
        try:
            zone = ZoneInfo(rules.zone) if rules.zone else None
        except ZoneInfoNotFoundError:  # without the zone no schedule can be read, which bars those who have one
            zone = None
            schedules = {}
        limit = math.inf if rules.refuse_after_hours is None else 3600 * rules.refuse_after_hours
        is_old = self._store.rules.age_of_roster(self._clock.now().time) >= limit or bool(self._store.guard.successor)
        return Door(schedules, zone, name or next(iter(names), None), is_old, self._store.rules.locks_down(name))

    def need_door(self, name: str, also: Iterable[str] = ()) -> str:
        """Gives the door's own spelling of its name."""
        known = self._store.guard.door_names
        if found := [each for each in (*known, *also) if name_key(each) == name_key(name)]:
            return found[0]
        remedy = f"there are {', '.join(map(repr, known))}" if known else "this machine is in no site"
        raise FacelatchError(f"there is no door {name[:40]!r}: {remedy}")

    def refusal(
        self, person: Person | None, credential: Credential | None, at: float | None = None, door: str | None = None
    ) -> Refusal | None:
        moment = self._clock.now() if at is None else Moment(at, trusted=True)
        return authorise(person, credential, self.door(person, door) if person else Door({}), moment)

    def listed(self, containing: str = "", limit: int = -1, offset: int = 0, only: Group | None = None) -> list[Listed]:
        door = self.door()
        now = self._clock.now()
        return [self._listed(each, door, now) for each in self._people.everyone(containing, limit, offset, only)]

    def describe(self, person: Person) -> Listed:
        return self._listed(person, self.door(person), self._clock.now())

    def _listed(self, person: Person, door: Door, now: Moment) -> Listed:
        refusal = authorise(person, None, door, now)
        schedule = door.schedules.get(person.schedule or "")
        return Listed(
            id=person.id,
            name=person.name,
            revision=person.revision,
            badges=person.badges,
            method=person.method_at(now.time),
            state=refusal or (LOCKED_OUT if self._store.lockouts.locked(person.id) else "active"),
            schedule=schedule.name if schedule else person.schedule,
            doors=named_doors(person, door.schedules),
            since=person.since,
            until=person.until,
            disabled=person.disabled,
            consent=person.consent,
            head_turn=person.head_turn,
            unlock_seconds=person.unlock_seconds,
            external_id=person.external_id,
            revoked=person.revoked,
            badge_only_until=None if person.has_face else person.badge_only_until,
            invited_until=person.invitation.until if person.invitation and person.is_invited(now.time) else None,
            review=person.review,
            lockdown_pass=person.lockdown_pass,
        )

    def require_free_name(self, name: str, person: str | None = None, external_id: str | None = None) -> None:
        """Namesakes are told apart by their ids, so each of them needs one."""
        others = (each for each in self._people.named(name) if each.id != person)
        if taken := [each for each in others if not (each.external_id and external_id)]:
            raise TakenError(
                f"{taken[0].name!r} exists already: change that person, choose another name, or give both an id"
            )
        if (holder := self._people.holder(name)) and holder.id != person:
            raise TakenError(f"{name!r} is the badge of {holder.name!r}, and could not be told from it at the door")

    def require_free_badge(self, badge: str, person: str | None) -> str:
        """Gives the badge's stored spelling."""
        number = clean_badge(badge)
        if (holder := self._people.holder(number)) and holder.id != person:
            raise TakenError(f"the badge {number} belongs to {holder.name!r}")
        if not holder and (named := [each for each in self._people.named_like_badge(number) if each.id != person]):
            raise TakenError(
                f"the badge {number} is the name of {named[0].name!r}, and could not be told from it at the door"
            )
        return number

    def require_free_external_id(self, external_id: str, person: str | None) -> str:
        key = external_id.strip()
        if not 0 < len(key) <= MAX_NAME or not key.isprintable():
            raise FacelatchError(f"an id is one line of 1 to {MAX_NAME} characters, not {external_id[:40]!r}")
        if (other := self._people.with_external_id(key)) and other.id != person:
            raise TakenError(f"the id {key!r} belongs to {other.name!r}")
        return key

    @contextmanager
    def unchanged(self, who: str, revision: int | None) -> Iterator[Person]:
        """A transaction for edits that were made on that revision of the person."""
        with self._store.db.transaction():
            person = self.need(who)
            if revision not in (None, person.revision):
                raise StaleError(f"{person.name!r} was changed meanwhile, and nothing was written")
            yield person

    def add(self, name: str, changes: Changes = NO_CHANGES) -> Person:
        """Adds a person without a face or a PIN yet."""
        with self._store.db.transaction():
            name = clean_name(name)
            self.require_free_name(name, None, changes.external_id or None)
            bare = Person(new_id(), name)
            person = self.changed(bare, changes)
            self._require_id_is_no_badge(bare, person)
            for each in (Difference(Event.ADDED), *self._differences(bare, person)):
                self.log(person, *each)
            return self._put(person)

    def update(self, who: str, changes: Changes, *, whole_form: bool = False) -> Person:
        """Makes all the changes or none, as one revision. Where nothing differs, there is no new revision and no entry.

        What is given counts as decided now even so, against a history that this store has lost. That does not hold
        for a `whole_form`, which gives what nobody has touched. Enabling or disabling somebody ends their disputes.
        """
        with self.unchanged(who, None) as before:
            after = self.changed(before, changes)
            self._require_id_is_no_badge(before, after)
            found = self._differences(before, after)
            for each in found:
                self.log(before, *each)  # the entry has the old name, which the log thereby ties to the id
            restated = [] if whole_form else aspects_with(before, changes.given)
            if changes.disabled is not UNSET:
                restated += history_of(before).disputed
            return self._put(after, restated) if found or before.damaged else self._restate(before, restated)

    def _require_id_is_no_badge(self, before: Person, after: Person) -> None:
        """A list may number its members and its cards alike, so an import is not held to this."""
        key = after.external_id
        if key and key != before.external_id and (holder := self._people.holder(key)) and holder.id != after.id:
            raise TakenError(f"the id {key!r} is the badge of {holder.name!r}, and could not be told from it")

    def _restate(self, person: Person, aspects: Sequence[str]) -> Person:
        if aspects:
            person = changed(person, person, new_stamp(), aspects)
            self._people.write(person)
        return person

    def changed(self, person: Person, changes: Changes) -> Person:
        """Gives the person with the changes, which are checked and not stored."""
        self._store.guard.require_owner()
        given = {name: value for name in _TAKEN_AS_GIVEN if (value := getattr(changes, name)) is not UNSET}
        if changes.external_id is not UNSET:
            key = changes.external_id
            given["external_id"] = None if key is None else self.require_free_external_id(key, person.id)
        name = person.name if changes.name is UNSET else clean_name(changes.name)
        given["name"] = name
        external_id = given.get("external_id", person.external_id)
        if name != person.name or (person.external_id and not external_id):
            self.require_free_name(name, person.id, external_id)
        if changes.badge_only_until is not UNSET and not person.has_face:
            given["badge_only_until"] = changes.badge_only_until
        if changes.schedule is not UNSET:
            given["schedule"] = None if changes.schedule is None else Schedules(self._store).need(changes.schedule).id
        if changes.doors is not UNSET:
            given["doors"] = None if changes.doors is None else self._doors(person, changes.doors)
        person = replace(person, **given, consent=self._consent(person, changes))
        if person.unlock_seconds is not None and not 1 <= person.unlock_seconds <= MAX_UNLOCK_SECONDS:
            raise FacelatchError(f"an unlock lasts 1 to {MAX_UNLOCK_SECONDS} seconds, not {person.unlock_seconds}")
        if person.since is not None and person.until is not None and person.until <= person.since:
            raise FacelatchError(
                f"access would end ({end_text(person.until)}) before it begins ({start_text(person.since)})"
            )
        return person if changes.badges is UNSET else self._holding(person, changes.badges)

    def differences(self, before: Person, after: Person) -> list[str]:
        """Gives the differences in words."""
        return [str(each) for each in self._differences(before, after)]

    def _differences(self, before: Person, after: Person) -> list[Difference]:
        return list(differences(before, after, self.door(after).schedules))

    def _doors(self, person: Person, doors: Mapping[str, str | None]) -> tuple[tuple[str, str | None], ...]:
        """One that has been removed may stay, for a door that takes its place."""
        if not doors:
            raise FacelatchError("give at least one door, or disable the person")
        schedules = Schedules(self._store)
        had = dict(person.doors or ())
        found = {self.need_door(door, had): name and schedules.need(name).id for door, name in doors.items()}
        return tuple(sorted(found.items()))

    def _holding(self, person: Person, badges: Sequence[str]) -> Person:
        """A badge that they have keeps its spelling and its place."""
        wanted = {badge_key(number): number for number in (self.require_free_badge(each, person.id) for each in badges)}
        if len(wanted) > MAX_BADGES:
            raise FacelatchError(f"a person has at most {MAX_BADGES} badges: revoke one first")
        kept = {badge_key(each): each for each in person.badges if badge_key(each) in wanted}
        revoked = [each for each in (*person.revoked, *person.badges) if badge_key(each) not in wanted][-MAX_REVOKED:]
        unlisted = tuple(each for each in person.unlisted if each in revoked)
        added = [number for key, number in wanted.items() if key not in kept]
        return replace(person, badges=(*kept.values(), *added), revoked=tuple(revoked), unlisted=unlisted)

    def _consent(self, person: Person, changes: Changes) -> Consent | None:
        had = person.consent
        note = (had.note if had else None) if changes.consent is UNSET else changes.consent
        if note is None:
            if changes.training is True:
                raise FacelatchError("agreeing to training needs a record of consent")
            if had and person.face:
                raise FacelatchError(f"a face is kept only with consent: erase {person.name!r}, or give them a PIN")
            return None
        training = bool(had and had.training) if changes.training is UNSET else changes.training
        if had and (had.note, had.training) == (note, training):
            return had
        if not 0 < len(note.strip()) <= MAX_NOTE or not note.isprintable():
            raise FacelatchError(f"say how consent was given, in one line of at most {MAX_NOTE} characters")
        return Consent(note, self._store.db.wall(), training)

    def add_badge(self, who: str, badge: str) -> Person:
        with self.unchanged(who, None) as person:
            return self.update(person.id, Changes(badges=[*person.badges, badge]))

    def revoke_badge(self, who: str, badge: str) -> Person:
        with self.unchanged(who, None) as person:
            others = [each for each in person.badges if badge_key(each) != badge_key(clean_badge(badge))]
            if len(others) == len(person.badges):
                raise FacelatchError(f"{person.name!r} does not have that badge")
            return self.update(person.id, Changes(badges=others))

    def set_disabled(self, who: str, disabled: bool) -> Person:
        return self.update(who, Changes(disabled=disabled))

    def set_pin(self, who: str, pin: str | None, *, keep_face: bool = False) -> Person:
        """A person with a PIN comes in by badge and PIN. Their face is erased, or with `keep_face` does as well."""
        if pin is not None:
            require_usable_pin(pin, self.need(who).name, has_badge=bool(self.need(who).badges))
        hashed = pin and hash_pin(self._store.db, pin)
        with self.unchanged(who, None) as person:
            if not hashed:
                return self.save(replace(person, pin=None), Event.PIN_REMOVED, given=["pin"])
            if keep_face and not person.has_face:
                raise FacelatchError(f"{person.name!r} has no face to keep: enrol them first")
            if keep_face:
                return self.save(replace(person, pin=hashed), Event.PIN_SET, "beside the face")
            self._store.faces.forget(person.id)
            return self.save(replace(person, pin=hashed, face=None, review=None), Event.PIN_SET, given=["face"])

    def clear_lockout(self, who: str) -> None:
        """Clears the lockout here, and from a site's owner at every door."""
        with self.unchanged(who, None) as person:
            for claim in (person.id, code_claim(person.id)):
                self._store.lockouts.forgive(claim)
            if self._store.guard.door_names and not (self._store.guard.owner or person.damaged):
                self._restate(person, [LOCKOUT])
            self.log(person, Event.LOCKOUT_CLEARED)

    def erase(self, who: str) -> None:
        """Their entries stay in the log, and no longer say whose they are."""
        with self.unchanged(who, None) as person:
            self.erase_by_id(person.id)

    def erase_by_id(self, person_id: str) -> None:
        """It also erases somebody of whom only the log is left. Call it inside a transaction."""
        store = self._store
        if self._people.was_erased(person_id):
            return
        person = self._people.get(person_id)
        store.faces.forget(person_id)
        store.lockouts.forgive(person_id)
        store.log.anonymise(store.log.ids_about(person or Person(person_id, "")))
        self._people.delete(person_id)
        self._after_erasing(person_id)
        if person:
            if store.guard.owner is None:  # imports are made only at the owner
                store.erasures.note(person)
            store.log.append(Entry(Kind.PERSON, outcome=Event.ERASED))

    def save(self, person: Person, outcome: Event, detail: str | None = None, given: Iterable[str] = ()) -> Person:
        """Call it inside a transaction. The fields that are `given` count as changed."""
        self.log(person, outcome, detail)
        return self._put(person, aspects_with(person, given))

    def log(self, person: Person, outcome: Event, detail: str | None = None, badge: str | None = None) -> None:
        self._store.log.append(
            Entry(Kind.PERSON, person.name, outcome, detail=detail, person_id=person.id, badge=badge)
        )

    def _put(self, person: Person, restated: Iterable[str] = ()) -> Person:
        if person.damaged:
            raise StoreError(f"the record of {person.name!r} is damaged: restore a backup, or erase and enrol them")
        return self._people.put(person, restated)


def require_usable_pin(pin: str, name: str, *, has_badge: bool) -> None:
    if not PIN_PATTERN.fullmatch(pin):
        raise FacelatchError("a PIN is 6 to 12 digits")
    if not has_badge:
        raise FacelatchError(f"a PIN goes with a badge: give {name!r} one first")


def told_apart(person: Person) -> str:
    """Names the person so that they can be told from their namesakes."""
    badge = f", the badge {person.badges[0]}" if person.badges else ""
    return f"{person.name!r} (the id {person.external_id or person.id}{badge})"
