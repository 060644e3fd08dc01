"""Tries a whole file on a draft of the store, and then applies all of it or nothing."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from msgspec import UNSET
from msgspec.structs import replace

from edge.access.events import Event
from edge.access.person import Person
from edge.access.swaps import making_way
from edge.dates import day_end, end_text
from edge.errors import DataError, StaleError
from edge.names import plural
from edge.site.changes import NO_CHANGES, Changes, Difference, differences
from edge.site.importing import cells
from edge.site.importing.answers import Answers, Question
from edge.site.importing.faces import DraftFaces
from edge.site.importing.identity import identify
from edge.site.importing.leavers import Leaver, leavers_among
from edge.site.importing.meanings import YES
from edge.site.importing.memory import Memory
from edge.site.importing.report import Remark, Report, in_order
from edge.site.importing.rows import Row, read_sheet
from edge.site.importing.wanted import Wanted, wanted_by
from edge.site.roster import Roster
from edge.site.site import Site
from edge.store.draft import Draft, basis_of, draft_of
from edge.store.person_table import new_id
from edge.store.state import Store

Progress = Callable[[int, int], None]
"""Is told how many of the rows with photos are done, and how many there are."""

_MISSING = Difference(Event.DISABLED, "missing from the imported list")


class Change(NamedTuple):
    row: int | None  # None for somebody who is missing from the file
    before: Person  # somebody new has only an id and a name
    after: Person
    differences: list[Difference]

    @property
    def is_new(self) -> bool:
        return self.before.revision == 0

    def __str__(self) -> str:
        return str(Remark(self.row, f"{self.before.name}: {'; '.join(map(str, self.differences))}"))


@dataclass(frozen=True)
class Plan:
    changes: list[Change]
    faults: list[Remark]
    notes: list[Remark]
    questions: list[Question]  # there is one about every heading, and every value that is not understood by itself
    rows: int
    _site: Site
    _draft: Draft
    _answers: Answers
    _memory: Memory

    @property
    def unanswered(self) -> list[Question]:
        """While there are any, no row is looked at."""
        return [each for each in self.questions if each.answer is None]

    @property
    def is_sound(self) -> bool:
        return not (self.faults or self.unanswered)

    @property
    def writes_anything(self) -> bool:
        """Even where nobody changes, there may be answers or rows to remember."""
        return bool(self.changes or self._answers.new or self._memory.new)

    @property
    def summary(self) -> str:
        added = sum(each.is_new for each in self.changes)
        missing = sum(each.row is None for each in self.changes)
        changed = len(self.changes) - added - missing
        summary = f"{added} added, {changed} changed, {self.rows - added - changed} unchanged"
        return f"{summary}, {missing} missing and disabled" if missing else summary

    def apply(self) -> None:
        """Applies the plan in one transaction, which only writes.

        A StaleError if the site has changed since the plan was made.
        """
        if not self.is_sound:
            raise DataError(f"nothing was imported: {(self.unanswered or self.faults)[0]}")
        if not self.writes_anything:
            return
        self._site.follow_restore()
        store = self._site.store
        with store.db.transaction():
            if basis_of(store) != self._draft.basis:
                raise StaleError("people, schedules or models were changed meanwhile, and nothing was imported")
            for _, before, after, _ in self.changes:
                if before.revision:
                    _give_up(store, before, after.name, after.badges, after.external_id)
            for change in self.changes:
                self._write(change)
            for person, imported in self._memory.new.items():
                store.imports.put(person, imported)
            for question, answer in self._answers.new.items():
                store.imports.put_answer(question, answer)

    def _write(self, change: Change) -> None:
        store = self._site.store
        for each in change.differences:
            self._site.roster.log(change.before, *each)
        stored = store.people.put(change.after)
        if change.after.disabled and not change.before.disabled:
            self._memory.note_disabling(stored)
        if change.after.face != change.before.face:
            store.faces.take_from(self._draft.store.faces, change.after.id)


@contextmanager
def plan_import(
    site: Site,
    source: Path | bytes,
    *,
    answers: Sequence[str] = (),
    spare_answers: bool = False,
    badge_only_until: str = "",
    sync: bool = False,
    force: bool = False,
    progress: Progress | None = None,
) -> Iterator[Plan]:
    """Writes nothing to the site, and holds no lock on it. The plan can be applied until the block ends.

    Photos are relative to a path. Bytes enrol none. A file that is no table at all gives a DataError.
    Each of the `answers` must be about something in the file, unless there may be `spare_answers`.
    `badge_only_until` stands for that cell in every row that has none.
    With `sync`, members who are missing are disabled; more than half of them only with `force`.
    """
    store = site.store
    report = Report()
    now = site.clock.now().time
    store.guard.require_owner()
    if (end := cells.moment(badge_only_until, day_end)) is not None and end <= now:
        raise DataError(f"a badge alone would end in the past ({end_text(end)}): give a later time")
    answered = Answers(store.imports, answers)
    rows, is_our_own = read_sheet(source, answered, report, strictly=not spare_answers)
    for row in rows:
        if badge_only_until and not row.cells.get("badge_only_until"):
            row.cells["badge_only_until"] = badge_only_until
    is_read = bool(rows) or not (report.faults or report.unanswered)
    with draft_of(store) as draft:
        memory = Memory(store.imports, is_our_own)
        roster = Roster(draft.store, site.clock)
        clear = identify(rows, draft.store.people, store.erasures, memory, report)
        wanted = wanted_by(clear, {each.id: each for each in roster.listed()}, memory, now, report)
        leavers = []
        if sync and is_read:
            leavers = leavers_among(draft.store.people.everyone(), rows, wanted, memory, force, report)
        tried = _try_rules(roster, draft.store, wanted, leavers, report)
        if isinstance(source, Path):
            _try_photos(DraftFaces(site, draft.store, source.parent, len(rows), report), tried, report, progress)
        elif any(row.cells.get("photo") for row in rows):
            report.note(None, "the photos are passed over, since the file came without its folder")
        for each, (row, _, marks) in zip(tried, wanted, strict=True):
            memory.note_row(row, each.after, marks)
        for leaver in leavers:
            memory.note_leaving(leaver.before)
        changes = [*_changes(draft.store, tried), *map(_leaving, leavers)]
        faults = in_order(report.faults)
        notes = in_order(report.notes)
        yield Plan(changes, faults, notes, report.questions, len(rows), site, draft, answered, memory)


@dataclass
class _Tried:
    row: Row
    before: Person
    after: Person


def _try_rules(
    roster: Roster, draft: Store, wanted: list[Wanted], leavers: list[Leaver], report: Report
) -> list[_Tried]:
    """Tries the rows by the roster's own rules.

    All give up what they lose first, so that two rows can swap a badge or a name.
    """
    for leaver in leavers:
        draft.people.put(leaver.after)
    for row, changes, _ in wanted:
        if person := row.person:
            name = person.name if changes.name is UNSET else changes.name
            badges = person.badges if changes.badges is UNSET else changes.badges
            _give_up(draft, person, name, badges, person.external_id)
    return [_try_row(roster, draft, row, changes, report) for row, changes, _ in wanted]


def _try_row(roster: Roster, draft: Store, row: Row, changes: Changes, report: Report) -> _Tried:
    before = row.person or Person(new_id(), row.name)
    after = before
    if row.person is None:
        with report.checking(row.number):
            roster.require_free_name(row.name, None, row.external_id or None)
    if before.face and changes.consent is None:
        report.fault(row.number, f"consent is refused, and {before.name!r} has a face: erase them, or give them a PIN")
        changes = replace(changes, consent=UNSET)
    for part in (each for each in _parts(changes) if each != NO_CHANGES):
        with report.checking(row.number):
            after = roster.changed(after, part)
    if taken_away := tuple(each for each in after.revoked if each not in before.revoked):
        after = replace(after, unlisted=after.unlisted + taken_away)
    if after != row.person and not _holds_anothers(draft, after):
        draft.people.put(after)
    if before.disabled and after.disabled and row.cells.get("disabled") != YES:
        report.note(row.number, f"{after.name!r} is listed, and stays disabled until they are enabled by hand")
    return _Tried(row, before, after)


def _parts(changes: Changes) -> Iterator[Changes]:
    """Those that the roster can refuse each on its own, so that one fault of a row does not hide another."""
    alone = {field: getattr(changes, field) for field in ("external_id", "name", "badges", "schedule")}
    yield from (Changes(**{field: value}) for field, value in alone.items() if value is not UNSET)
    yield Changes(since=changes.since, until=changes.until)
    yield replace(changes, since=UNSET, until=UNSET, **dict.fromkeys(alone, UNSET))


def _holds_anothers(draft: Store, person: Person) -> bool:
    """A row whose new badges were refused keeps the old, which an earlier row may have taken."""
    return any(holder and holder.id != person.id for holder in map(draft.people.holder, person.badges))


def _give_up(store: Store, person: Person, name: str, badges: Sequence[str], external_id: str | None) -> None:
    """Frees for others what the person will no longer have. Their next record takes the place of this one."""
    kept = making_way(person, name, badges, external_id)
    if kept != person:
        store.people.put(kept)


def _try_photos(faces: DraftFaces, tried: list[_Tried], report: Report, progress: Progress | None) -> None:
    with_photos = [
        each
        for each in tried
        if each.row.cells.get("photo") and not (each.row.is_handed_over and (each.before.face or each.before.pin))
    ]
    for done, each in enumerate(with_photos, 1):
        with report.checking(each.row.number):
            each.after = faces.enroll(each.row, each.after)
        if progress:
            progress(done, len(with_photos))


def _changes(draft: Store, tried: list[_Tried]) -> Iterator[Change]:
    schedules = draft.schedules.by_id()
    for each in tried:
        found = [] if each.row.person else [Difference(Event.ADDED)]
        found += differences(each.before, each.after, schedules)
        if each.after.face != each.before.face:
            count = draft.faces.count_photos(each.after.id)
            found.append(Difference(Event.ENROLLED, f"{count} {plural('photo', count)}" if count else None))
        if found:
            yield Change(each.row.number, each.before, each.after, found)


def _leaving(leaver: Leaver) -> Change:
    before, after = leaver
    found = [_MISSING if each.outcome == Event.DISABLED else each for each in differences(before, after, {})]
    return Change(None, before, after, found)
