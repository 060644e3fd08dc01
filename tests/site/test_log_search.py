"""The log is true: each entry has one result, by which it is shown, found and exported."""

import csv
import io
import random

import pytest

from edge.access.entries import Entry
from edge.access.events import PANEL_ANSWERS, PASSED_TO_THE_PANEL
from edge.dates import day_start
from edge.site.log_search import Search, doors_in
from edge.site.traces import Traces
from edge.store.log_filter import Filter
from edge.store.log_words import in_words

BY_THE_ANSWER = {"panel granted": "let in", "panel did not answer": "accept"}


def exported(cli, column, *options):
    result = cli("log", "export", *options)
    assert result.status == 0, result.err
    return [row[column] for row in csv.DictReader(io.StringIO(result.out))]


def visits_at(door, rng, people):
    """A door's entries in its own order, each with its true result."""
    for _ in range(60):
        person = rng.choice(people)
        who = {"person": person.name, "person_id": person.id, "door": door}
        mark, answer = rng.choice([None, PASSED_TO_THE_PANEL]), rng.choice([None, *PANEL_ANSWERS])
        result = BY_THE_ANSWER.get(answer, "turned away") if answer else "accept" if mark else "let in"
        yield Entry("attempt", outcome="accept", detail=mark, **who), result
        for kind, outcome, result in (("verify", "accept", "accept"), ("attempt", "reject", "turned away")):
            if rng.random() < 0.3:
                yield Entry(kind, outcome=outcome, **who), result
        if answer:
            yield Entry("door", outcome=answer, **who), answer


def test_a_visit_is_let_in_only_if_no_panel_stood_against_it(office, cli):
    rng, log, people = random.Random(0), office.store.log, office.store.people.everyone()
    doors, truth = [list(visits_at(door, rng, people)) for door in (None, "back", "side")], {}
    with office.store.db.transaction():
        while doors := [each for each in doors if each]:  # mixed, and by clocks that jump
            entry, result = rng.choice(doors).pop(0)
            log.append(entry, time=rng.uniform(1e9, 1.1e9))
            truth[str(log.newest)] = result, entry
    office.erase("cy")
    assert dict(zip(exported(cli, "id"), exported(cli, "result"), strict=True)).items() >= {
        (number, result) for number, (result, _) in truth.items()
    }
    for words in ("let in", "turned away"):
        expected = {number for number, (result, _) in truth.items() if result == words}
        assert set(exported(cli, "id", "--outcome", words.title())) == expected
        of_ada = {number for number in expected if (truth[number][1].person, truth[number][1].door) == ("ada", "back")}
        assert set(exported(cli, "id", "--outcome", words, "--person", "ada", "--door", "Back")) == of_ada != set()
        assert cli("log", "show", "--last", "999").out.count(words) == len(expected)
        where = Filter(outcome=words)
        first = log.read(where, limit=7)
        assert first + log.read(where, first[-1].id) == log.read(where)
    accepts = {number for number, (_, entry) in truth.items() if entry.outcome == "accept"}
    assert set(exported(cli, "id", "--outcome", "accept")) == accepts


def test_an_erased_person_is_not_an_unknown_one(office):
    ada, log = office.roster.need("ada"), office.store.log
    before = log.newest
    for outcome in ("accept", "reject", "locked out", "recognised"):
        log.append(Entry("attempt", "ada", outcome, person_id=ada.id))
    log.append(Entry("attempt", outcome="reject", detail="unknown claim", badge="77"))
    log.append(Entry("attempt", outcome="unknown"))
    log.append(Entry("door", outcome="exit button"))
    office.erase("ada")
    assert [each.who for each in in_words(office.store.db, log.after(before, 7))] == ["(erased)"] * 4 + [None] * 3


@pytest.mark.parametrize(
    ("since", "until", "expected"),
    [
        ("2020-05-05 18:00", "2020-05-05 00:00", ["18:00:00", "23:59:30"]),
        ("2020-05-05 18:00", "2020-05-05 23:59", ["18:00:00", "23:59:30"]),
        ("2020-05-05 18:00", "2020-05-05 18:00", ["18:00:00"]),
        ("2020-05-05", "5 May 2020 6pm", ["17:59:59", "18:00:00"]),
        ("2020-05-05", "2020-05-05T18:00:00", ["17:59:59"]),
        ("2020-05-05 23:00", "2020-05-06 06:00", ["23:59:30", "00:01:00"]),
    ],
)
def test_a_period_ends_with_its_last_minute(office, cli, since, until, expected):
    for moment in ("05 17:59:59", "05 18:00:00", "05 23:59:30", "06 00:01:00"):
        office.store.log.append(Entry("door"), day_start(f"2020-05-{moment}"))
    assert [each[11:] for each in exported(cli, "time", "--since", since, "--until", until)][::-1] == expected


def test_a_period_that_ends_before_it_begins_is_named(office, cli):
    assert "next day" in cli("log", "show", "--since", "2020-05-05 22:00", "--until", "2020-05-05 06:00").err


@pytest.mark.parametrize(
    ("logged", "typed"), [("4A1B2C3", "04:a1:b2:c3"), ("8106606", "123:45678"), ("123:45678", "0008106606")]
)
def test_an_unknown_badge_is_found_in_any_spelling(office, cli, logged, typed):
    for badge in (logged, "555"):
        office.store.log.append(Entry("attempt", outcome="reject", detail="unknown claim", badge=badge))
    assert exported(cli, "badge", "--person", typed) == [logged] and cli("log", "show", "--person", typed).err == ""


def test_a_removed_door_stays_among_the_choices(office):
    office.store.guard.set_place(["office", "front"], None)
    for door in ("front", "Old gate", None):
        office.store.log.append(Entry("door", door=door))
    assert doors_in(office.store) == ["office", "front", "Old gate"]
    assert len(office.store.log.read(Search(door="old GATE").as_filter(office.store))) == 1


def test_entries_are_found_by_who_did_them(office, cli):
    for actor in ("token crm", "token Dana", "administrator Dana", "administrator"):
        office.store.log.append(Entry("setting", outcome="set", actor=actor))
    assert exported(cli, "actor", "--actor", "CRM", "--kind", "setting", "--outcome", "set") == ["token crm"]
    for actor in ("administrator", "administrator Dana"):
        assert exported(cli, "actor", "--actor", actor) == [actor]
    assert "could be" in cli("log", "show", "--actor", "dana").err


def test_traces_are_bounded_and_count_what_they_pass_over(office):
    traces, log = Traces(600, iter([0, 1, 599, 600]).__next__), office.store.log
    before = log.newest
    for number in range(4):
        traces.leave(log, Entry("token", outcome="refused", detail="unknown"), f"from {number}")
    details = [each.entry.detail for each in log.after(before, 9)]
    assert details == ["unknown; from 0", "unknown; from 3; 2 more since the last such entry"]
