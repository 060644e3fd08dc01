"""Tries a whole file on a draft of the store, and then applies all of it or nothing."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from msgspec import UNSET
from msgspec.structs import replace

from edge.access.credentials import badge_key
from edge.access.events import Event
from edge.access.person import Person
from edge.errors import DataError, StaleError
from edge.site.changes import Changes, Difference, differences
from edge.site.importing.faces import DraftFaces
from edge.site.importing.report import Remark, Report, in_order
from edge.site.importing.rows import Row, changes_of, identify, read_rows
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
    before: Person  # of somebody new, only an id and a name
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
    rows: int
    _site: Site
    _draft: Draft

    @property
    def summary(self) -> str:
        added = sum(each.is_new for each in self.changes)
        missing = sum(each.row is None for each in self.changes)
        changed = len(self.changes) - added - missing
        summary = f"{added} added, {changed} changed, {self.rows - added - changed} unchanged"
        return f"{summary}, {missing} missing and disabled" if missing else summary

    def apply(self) -> None:
        """In one transaction, which only writes. A StaleError if the site has changed since the plan was made."""
        if self.faults:
            raise DataError(f"nothing was imported: {self.faults[0]}")
        if not self.changes:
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

    def _write(self, change: Change) -> None:
        store = self._site.store
        for each in change.differences:
            self._site.roster.log(change.before, *each)
        store.people.put(change.after)
        if change.after.face != change.before.face:
            store.faces.take_from(self._draft.store.faces, change.after.id)


@contextmanager
def plan_import(
    site: Site, source: Path | bytes, *, sync: bool = False, force: bool = False, progress: Progress | None = None
) -> Iterator[Plan]:
    """Writes nothing to the site, and holds no lock on it. The plan can be applied until the block ends.

    Photos are relative to a path. Bytes enrol none. A file that is no table at all gives a DataError.
    With `sync`, those who are missing are disabled; more than half of the site only with `force`.
    """
    site.store.guard.require_owner()
    report = Report()
    rows = read_rows(source, report)
    with draft_of(site.store) as draft:
        everyone = draft.store.people.everyone()
        tried = _try_rules(site, draft.store, identify(rows, draft.store.people, site.store.erasures, report), report)
        if isinstance(source, Path):
            _try_photos(DraftFaces(site, draft.store, source.parent, len(rows), report), tried, report, progress)
        elif any(row.cells.get("photo") for row in rows):
            report.note(None, "the photos are passed over, since the file came without its folder")
        changes = list(_changes(draft.store, tried))
        if sync:
            changes += _disable_missing(everyone, rows, report, force)
        yield Plan(changes, in_order(report.faults), in_order(report.notes), len(rows), site, draft)


@dataclass
class _Tried:
    row: Row
    before: Person
    after: Person


def _try_rules(site: Site, draft: Store, rows: list[Row], report: Report) -> list[_Tried]:
    """By the roster's own rules. All give up what they lose first, so that two rows can swap a badge or a name."""
    roster = Roster(draft, site.clock)
    listed = {each.id: each for each in roster.listed()}
    wanted = [changes_of(row, listed[row.person.id] if row.person else None, report) for row in rows]
    wanted = [_without_revoked(row, changes, report) for row, changes in zip(rows, wanted, strict=True)]
    for row, changes in zip(rows, wanted, strict=True):
        if person := row.person:
            name = person.name if changes.name is UNSET else changes.name
            badges = person.badges if changes.badges is UNSET else changes.badges
            _give_up(draft, person, name, badges, person.external_id)
    return [_try_row(roster, draft, row, changes, report) for row, changes in zip(rows, wanted, strict=True)]


def _without_revoked(row: Row, changes: Changes, report: Report) -> Changes:
    """A lost badge that an administrator has revoked may stay in the list for long."""
    if row.person is None or changes.badges is UNSET:
        return changes
    barred = {badge_key(each) for each in row.person.revoked if each not in row.person.unlisted}
    for badge in (each for each in changes.badges if badge_key(each) in barred):
        report.note(row.number, f"the badge {badge} is listed, and stays revoked until facelatch people badge --add")
    return replace(changes, badges=[each for each in changes.badges if badge_key(each) not in barred])


def _try_row(roster: Roster, draft: Store, row: Row, changes: Changes, report: Report) -> _Tried:
    before = after = row.person or Person(new_id(), row.name)
    if row.person is None:
        with report.checking(row.number):
            roster.require_free_name(row.name)
    if before.face and changes.consent is None:
        report.fault(row.number, f"consent is refused, and {before.name!r} has a face: erase them, or give them a PIN")
        changes = replace(changes, consent=UNSET)
    for part in _parts(changes):
        with report.checking(row.number):
            after = roster.changed(after, part)
    if taken_away := tuple(each for each in after.revoked if each not in before.revoked):
        after = replace(after, unlisted=after.unlisted + taken_away)
    if after != row.person and not _holds_anothers(draft, after):
        draft.people.put(after)
    if before.disabled and after.disabled and not row.cells.get("disabled"):
        report.note(row.number, f"{after.name!r} is listed, and stays disabled until facelatch people enable")
    return _Tried(row, before, after)


def _parts(changes: Changes) -> Iterator[Changes]:
    """Those that the roster can refuse each on its own, so that one fault of a row does not hide another."""
    alone = {field: getattr(changes, field) for field in ("name", "external_id", "badges", "schedule")}
    yield from (Changes(**{field: value}) for field, value in alone.items() if value is not UNSET)
    yield Changes(since=changes.since, until=changes.until)
    yield replace(changes, since=UNSET, until=UNSET, **dict.fromkeys(alone, UNSET))


def _holds_anothers(draft: Store, person: Person) -> bool:
    """A row whose new badges were refused keeps the old, which an earlier row may have taken."""
    return any(holder and holder.id != person.id for holder in map(draft.people.holder, person.badges))


def _give_up(store: Store, person: Person, name: str, badges: Sequence[str], external_id: str | None) -> None:
    """Frees for others what the person will no longer have. Their next record takes the place of this one."""
    keys = set(map(badge_key, badges))
    kept = replace(
        person,
        name=person.name if name == person.name else person.id,
        badges=tuple(each for each in person.badges if badge_key(each) in keys),
        external_id=external_id if external_id == person.external_id else None,
    )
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
            found.append(Difference(Event.ENROLLED, f"{count} photo{'s' * (count != 1)}" if count else None))
        if found:
            yield Change(each.row.number, each.before, each.after, found)


def _disable_missing(everyone: list[Person], rows: list[Row], report: Report, force: bool) -> list[Change]:
    in_file = {row.person.id for row in rows if row.person}
    enabled = [each for each in everyone if not each.disabled and not each.damaged]
    missing = [each for each in enabled if each.id not in in_file]
    if 2 * len(missing) > len(enabled) and not force:
        share = f"{len(missing)} of {len(enabled)} people, which is more than half"
        report.fault(None, f"--sync would disable {share}: if the list is whole, add --force")
    return [Change(None, each, replace(each, disabled=True), [_MISSING]) for each in missing]
