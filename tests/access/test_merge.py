from datetime import UTC, date, datetime
from itertools import count, product

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from edge.access.aspects import ASPECTS
from edge.access.credentials import BadgeRead
from edge.access.merge import changed, differing, merge
from edge.access.person import Person
from edge.access.rules import Door, Moment, authorise
from edge.access.schedule import HOLIDAY, Holiday, Schedule, Window

STAMPS = count(2**48)
ADA = Person("1", "ada", 1, ("1", "2"), face="f")
MONDAY = datetime(2030, 1, 7, tzinfo=UTC).timestamp()
SCHEDULES = {
    name: Schedule(name, name, 1, (Window(0, start, start + 720),)) for name, start in (("am", 0), ("pm", 720))
}

schedule_ids, moments = st.sampled_from([None, *SCHEDULES]), st.sampled_from([None, MONDAY + 3600, MONDAY + 72_000])
doors = st.none() | st.dictionaries(st.sampled_from("ab"), schedule_ids, min_size=1).map(
    lambda d: tuple(sorted(d.items()))
)
rules = {
    "badges": st.lists(st.sampled_from("123"), unique=True).map(tuple),
    "disabled": st.booleans(),
    "schedule": schedule_ids,
    "doors": doors,
    "since": moments,
    "until": moments,
    "face": st.sampled_from([None, "f", "f.more", "g"]),
}
edits = st.lists(st.fixed_dictionaries({}, optional=rules), max_size=3)


def edited(record, *edits):
    for values in edits:
        record = changed(record, replace(record, revision=record.revision + 1, **values), next(STAMPS))
    return record


def merged(ours, theirs):
    return merge(ours, theirs, next(STAMPS))


def access(person):
    return {
        (badge, door, hour)
        for badge, door, hour in product("123", "abc", (0, 6, 18, 23))
        if authorise(person, BadgeRead(badge), Door(SCHEDULES, UTC, door), Moment(MONDAY + 3600 * hour, True)) is None
    }


def test_every_field_belongs_to_an_aspect():
    fixed = {"id", "revision", "history", "damaged", "name_in_format_1"}
    for kind, aspects in ASPECTS.items():
        assert {field for each in aspects.values() for field in each.fields} == set(kind.__struct_fields__) - fixed


@given(edits, edits)
def test_an_ancestor_changes_nothing_and_a_descendant_stands(first, then):
    earlier = edited(ADA, *first)
    later = edited(earlier, *then)
    assert merged(later, earlier) == (later, [], [])
    assert merged(earlier, later).record == later


@settings(max_examples=300)
@given(st.fixed_dictionaries(rules), st.fixed_dictionaries(rules))
def test_where_both_changed_everything_no_more_access_is_left_than_either_gave(one, other):
    ours, theirs = (changed(ADA, replace(ADA, **each), next(STAMPS), ASPECTS[Person]) for each in (one, other))
    result = merged(ours, theirs)
    assert access(result.record) <= access(ours) & access(theirs)
    assert access(result.record) == access(merged(theirs, ours).record)
    assert result.conflicts == differing(ours, theirs) == list(result.record.history.disputed)


@given(edits, edits)
def test_what_was_merged_once_is_agreed_by_both(one, other):
    ours, theirs = edited(ADA, *one), edited(ADA, *other)
    result = merged(ours, theirs).record
    assert not any(differing(merged(each, result).record, result) for each in (ours, theirs))
    assert merged(result, theirs).record == result


def test_what_only_one_side_changed_stands_even_if_it_gives_access():
    barred = edited(ADA, {"disabled": True})
    result = merged(edited(barred, {"name": "Ada"}), edited(barred, {"disabled": False}, {"badges": ("3",)}))
    assert (result.record.name, result.record.disabled, result.record.badges) == ("Ada", False, ("3",))
    assert result.conflicts == []


def test_revisions_from_before_histories_were_kept_are_a_line():
    backup, later = replace(ADA, revision=3), replace(ADA, revision=5, badges=("2",))
    assert merged(backup, later).record.badges == merged(later, backup).record.badges == ("2",)
    assert merged(edited(backup, {"badges": ("1", "2", "3")}), later).record.badges == ("2",)
    assert merged(replace(later, disabled=True), later).record.disabled


def test_an_ancestor_that_is_no_longer_remembered_gives_nothing_back():
    early = edited(ADA, {"until": MONDAY + 1000})
    late = edited(early, *({"until": MONDAY - days} for days in range(150)))
    assert merged(late, early).record.until == merged(early, late).record.until == late.until


def test_two_schedules_are_open_only_when_both_are():
    base = Schedule("s", "s", 1, (Window(0, 0, 600), Window(HOLIDAY, 0, 1440)))
    monday = Holiday(date(2030, 1, 7), date(2030, 1, 7))
    ours = edited(base, {"windows": (Window(0, 300, 900), Window(HOLIDAY, 0, 1440)), "holidays": (monday,)})
    theirs = edited(base, {"windows": (Window(0, 0, 400), Window(HOLIDAY, 0, 1440))})
    assert merged(ours, theirs).record.windows == (Window(0, 300, 400), Window(HOLIDAY, 0, 1440))
    theirs = edited(theirs, {"holidays": (Holiday(date(2030, 2, 1), date(2030, 2, 1)),)})
    assert not merged(ours, theirs).record.covers(datetime(2030, 1, 7, 12))
