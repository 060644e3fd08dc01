"""Who may come in: badges, PINs, consent, and the end of their access. Every change is logged with it."""

import re
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from edge.errors import FacelatchError, UnknownPersonError
from edge.names import clean_name
from edge.store.audit import Entry, Log
from edge.store.database import Database
from edge.store.faces import Faces

MAX_NOTE = 500
_CLOCK_SLACK = 300  # seconds that a clock may step back without being thought wrong


class Person(Struct, frozen=True):
    name: str
    badge: str | None
    pin: str | None  # its hash
    disabled: bool
    expires: float | None
    expired: bool  # stays set whatever the clock says later
    consent: str | None
    consented: float | None
    training: bool  # agreed to be exported for training
    face: int  # 0 without one

    @property
    def method(self) -> str:
        return "PIN" if self.pin else "face" if self.face else "nothing yet"


_SELECT = f"SELECT {', '.join(Person.__struct_fields__)} FROM people"


def as_badge(claim: str) -> str:
    """Readers differ in letter case and in the zeros that they pad with."""
    return claim.upper().lstrip("0") or "0"


def clean_badge(badge: str) -> str:
    if not re.fullmatch(r"[0-9A-Za-z]{1,64}", badge.strip()):
        raise FacelatchError(f"a badge is 1 to 64 digits or letters, not {badge[:70]!r}")
    return as_badge(badge.strip())


class Roster:
    def __init__(self, db: Database, log: Log, faces: Faces) -> None:
        self._db, self._log, self._faces = db, log, faces

    def get(self, name: str) -> Person | None:
        return next((Person(*row) for row in self._db.query(f"{_SELECT} WHERE name = ?", name)), None)

    def need(self, name: str) -> Person:
        if person := self.get(clean_name(name)):
            return person
        raise UnknownPersonError(f"nobody is enrolled as {name!r}")

    def claimed(self, claim: str) -> Person | None:
        """By badge or number, or else by name."""
        rows = self._db.query(f"{_SELECT} WHERE badge = ?", as_badge(claim))
        return Person(*rows[0]) if rows else self.get(claim)

    def everyone(self, containing: str = "", limit: int = -1, offset: int = 0) -> list[Person]:
        matching = f"{_SELECT} WHERE instr(lower(name), lower(?1)) OR badge = ?1"
        query = f"{matching} ORDER BY name COLLATE NOCASE LIMIT ?2 OFFSET ?3"
        return [Person(*row) for row in self._db.query(query, containing, limit, offset)]

    def barred(self, person: Person, clock_set_file: str | None = None) -> str | None:
        """Why the person may not come in. Nobody with an end date does while the date is in doubt."""
        if person.disabled:
            return "disabled"
        if person.expires is None:
            return None
        if person.expired or self._db.wall() >= person.expires:
            return "expired"
        return None if self.clock_is_sound(clock_set_file) else "the clock is wrong"

    def clock_is_sound(self, clock_set_file: str | None) -> bool:
        gone_back = self._db.wall() < (self._db.get("latest time") or 0) - _CLOCK_SLACK
        return not gone_back and (clock_set_file is None or Path(clock_set_file).exists())

    def note_the_time(self) -> None:
        """Marks who has expired, and how late it has been, so that a clock that goes back revives nobody."""
        now = self._db.wall()
        with self._db.transaction():
            for (name,) in self._db.query("SELECT name FROM people WHERE expires <= ? AND NOT expired", now):
                self._change(name, "expired", expired=True)
            self._db.set("latest time", max(now, self._db.get("latest time") or 0))

    def add(self, name: str) -> None:
        with self._db.transaction():
            if not self.get(name := clean_name(name)):
                self._db.query("INSERT INTO people (name) VALUES (?)", name)
                self._log.append(Entry("person", name, "added"))

    def set_disabled(self, name: str, disabled: bool) -> None:
        self._change(name, "disabled" if disabled else "enabled", disabled=disabled)

    def set_expiry(self, name: str, expires: float | None) -> None:
        """Whoever sets a date vouches for the clock, which also mends a clock that once ran far ahead."""
        detail = "never" if expires is None else f"{datetime.fromtimestamp(expires):%Y-%m-%d %H:%M}"
        with self._db.transaction():
            self._change(name, "expiry set", detail, expires=expires, expired=False)
            self._db.set("latest time", self._db.wall())
            self.note_the_time()

    def set_badge(self, name: str, badge: str | None) -> None:
        badge = None if badge is None else clean_badge(badge)
        with self._db.transaction():
            holder = self._db.value("SELECT name FROM people WHERE badge = ?", badge)
            if holder not in (None, clean_name(name)):
                raise FacelatchError(f"that badge belongs to {holder!r}")
            self._change(name, "badge set" if badge else "badge removed", badge=badge)

    def set_pin(self, name: str, pin: str | None) -> None:
        """A person with a PIN comes in by badge and PIN, and their face is erased."""
        from edge.store.hashing import hash_secret  # slow to import, and `verify` has no use for it

        if pin is not None and not re.fullmatch(r"[0-9]{6,12}", pin):
            raise FacelatchError("a PIN is 6 to 12 digits")
        hashed = None if pin is None else hash_secret(self._db.keys, pin)
        with self._db.transaction():
            if pin and not self.need(name).badge:
                raise FacelatchError(f"a PIN goes with a badge: give {name!r} one first")
            self._change(name, "PIN set" if pin else "PIN removed", pin=hashed)
            if pin:
                self._faces.forget(clean_name(name))

    def set_consent(self, name: str, note: str, training: bool) -> None:
        if not 0 < len(note.strip()) <= MAX_NOTE or not note.isprintable():
            raise FacelatchError(f"say how consent was given, in one line of at most {MAX_NOTE} characters")
        detail = note + ("; also for training" if training else "")
        self._change(name, "consent recorded", detail, consent=note, consented=self._db.wall(), training=training)

    def erase(self, name: str) -> None:
        with self._db.transaction():
            name = self.need(name).name
            self._faces.forget(name)
            self._db.query("DELETE FROM people WHERE name = ?", name)
            self._log.append(Entry("person", name, "erased"))

    def _change(self, name: str, outcome: str, detail: str | None = None, **columns: object) -> None:
        with self._db.transaction():
            name = self.need(name).name
            assignments = ", ".join(f"{column} = ?" for column in columns)
            self._db.query(f"UPDATE people SET {assignments} WHERE name = ?", *columns.values(), name)
            self._log.append(Entry("person", name, outcome, detail=detail))
