"""What is not understood is asked about, and never grants."""

import shlex
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge import Site
from edge.dates import day_end
from edge.errors import DataError
from edge.sheets import csv_lines
from edge.site.changes import Changes
from edge.site.importing.meanings import VOCABULARIES
from edge.site.importing.plan import plan_import

NAMES = [f"{first} {last}" for first in ("Ada", "Bo", "Cy", "Di", "Ed") for last in ("Ames", "Best", "Cole", "Dunn")]


def disabled(site):
    return [each.name for each in site.people() if each.disabled]


def test_an_export_is_asked_about_once(take, site):
    export = (
        "Member ID,First Name,Surname,Card Number,Status,ExpiryDate,Plan,E-Mail",
        "1,Ada,King,1001,Active,2099-01-01,Gold,ada@example.org",
        "2,Bo,Li,1002,Cancelled,2099-01-01,Gold,bo@example.org",
    )
    asked = take(*export)
    assert (asked.status, site.people()) == (2, [])
    assert "3 open questions" in asked.err and "--map Status:Cancelled=disabled" in asked.err
    answers = "--map=ExpiryDate=until", "--map=plan=ignore", "--map=status: cancelled=disabled"
    assert take(*export, *answers, "--dry-run").status == 0
    assert take(*export, *answers, ",,,1003,Active,,,").status == 2
    assert "3 open questions" in take(*export).err
    assert take(*export, *answers).status == 0
    assert [(each.external_id, each.name, each.badges, each.until) for each in site.people()] == [
        ("1", "Ada King", ("1001",), day_end("2099-01-01")),
        ("2", "Bo Li", ("1002",), day_end("2099-01-01")),
    ]
    again = take(*export, "3,Cy,Wu,1003,CANCELLED,2099-01-01,Silver,")
    assert "remembered from earlier imports: --map ExpiryDate=until" in again.err
    assert disabled(site) == ["Bo Li", "Cy Wu"]
    assert "'Frozen' under 'Status' is not understood" in take(*export, "4,Di,Ng,1004,Frozen,,,").err
    take(*export, "--map=Status:Cancelled=active")
    assert disabled(site) == ["Cy Wu"]
    assert b"ancelled" not in site.folder.database.read_bytes()


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("IsActive", ["TRUE", "FALSE"]),
        ("Suspended?", ["", "", "", "Y"]),
        ("Zustand", ["gekündigt"]),
        ("ValidUntil", [f"2020-01-{day:02}" for day in range(1, 21)]),
        ("Bis", [str(46_000 + day) for day in range(20)]),
        ("Phone verified until", ["2020-01-01"]),
        ("Notes", [*NAMES[1:], "barred since 3 May"]),
    ],
)
def test_a_column_that_could_be_a_rule_is_asked_about_however_long(take, site, heading, cells):
    rows = [f"{name},{cells[place % len(cells)]}" for place, name in enumerate(NAMES)]
    for some in (rows, rows[-1:]):
        assert f"the column {heading!r} is not understood" in take(f"name,{heading}", *some).err
    assert site.people() == []
    assert take(f"name,#{heading}", *rows).err == ""


@pytest.mark.parametrize("heading", ["untill", "Unitl", "Valid until", "expiry", "End date", "shedule", "Badge 2"])
def test_a_question_says_what_the_heading_may_mean(take, heading):
    assert "may mean" in take(f"name,{heading}", "ada,1").err


def test_contact_details_free_text_and_empty_columns_are_ignored_with_a_note(take):
    rows = (f"{name},same@example.org,1,+49 170 123456,knows {name}," for name in NAMES)
    result = take("name,Email,phone,Handy,Remarks,Spare", *rows)
    assert (result.status, result.err.count("is ignored")) == (0, 5)


def test_of_several_headings_for_a_rule_the_strictest_holds(take, site):
    result = take(
        "name,IsActive,Suspended?,until,Left on,badge,Fob 2",
        "ada,1,,2099-01-01,,1001,2001",
        "bo,1,Y,2099-01-01,2098-01-01,,2002",
        "cy,0,N,,,,",
        *("--map=IsActive=active", "--map=Suspended?=disabled", "--map=Left on=until", "--map=Fob 2=badge"),
    )
    assert result.status == 0, result.err
    assert [(each.disabled, each.until, each.badges) for each in site.people()] == [
        (False, day_end("2099-01-01"), ("1001", "2001")),
        (True, day_end("2098-01-01"), ("2002",)),
        (True, None, ()),
    ]


@pytest.mark.parametrize(("heading", "cell"), [("Status", ""), ("Status", "1"), ("active", ""), ("active", "X")])
def test_a_state_that_could_be_either_is_asked_about(take, site, heading, cell):
    assert "1 open question" in take(f"name,{heading}", f"ada,{cell}").err
    take(f"name,{heading}", f"ada,{cell}", f"--map={heading}:{cell}=disabled")
    assert disabled(site) == ["ada"]


def test_names_are_found_under_any_heading(take, site):
    assert "needs a header row with the column name" in take("Mitglieder", "Nr;Wer", "1;ada").err
    assert take("Mitglieder", "Nr;Wer", "1;ada", "--map=Wer=name", "--map=Nr=id").status == 0
    assert take("Name,First name,Last name", "Dr B. Li,Bo,Li").status == 0
    assert "'First name' is not understood" in take("Name,First name", "Wu,Cy").err
    assert take("Name,First name", "Wu,Cy", "--map=Name=last_name").status == 0
    assert [each.name for each in site.people()] == ["ada", "Cy Wu", "Dr B. Li"]


def test_a_second_heading_for_the_badge_is_asked_about(take):
    assert "'Card Number' is not understood" in take("name,Card Number,badge", "ada,4111,1001").err


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("Plan", "an answer is HEADING=COLUMN"),
        ("Plna=ignore", "is about no heading"),
        ("Plan:Gold=active", "is about no heading"),
        ("Plan=colour", "cannot be 'colour'"),
        ("Plan=name", "are both the column name"),
        ("Status:Active=perhaps", "means active or disabled"),
    ],
)
def test_an_answer_that_does_not_fit_is_refused(take, site, answer, cause):
    result = take("name,Status,Plan", "ada,Active,", f"--map={answer}")
    assert cause in result.err and (result.status, site.people()) == (2, [])


def test_the_answer_that_a_question_shows_can_be_pasted(take, site):
    lines = "name,State: now", 'ada,"it\'s = over:\n gone"'
    question = take(*lines, "--map=State: now=status").err.splitlines()[0]
    take(*lines, "--map=State: now=status", f"--map={shlex.split(question.rpartition(' or ')[2])[1]}")
    assert disabled(site) == ["ada"]


def test_consent_is_understood_only_if_all_its_words_are():
    understood = VOCABULARIES["consent"].understood
    agreed = "yes", "TRUE", "1", "✓", "signed form 12", "form no. 12", "2027-01-02", "email of 2027-02-20"
    assert {understood(each) for each in agreed} == {"yes"}
    assert {understood(each) for each in ("No", "FALSE", "0", "0.0", "nein", "pending", "withdrawn")} == {"no"}
    unsure = (
        *(
            "Decline",
            "I disagree",
            "verweigert",
            "ONWAAR",
            "-",
            "?",
            "n/a",
            "#N/A",
            "not yet",
            "No, by email",
            "x",
            "2",
        ),
        *("opted out", "form 12 withdrawn", "to be signed", "signed?", "no form", "signed 0", "0000-00-00", "form ✗"),
    )
    assert [each for each in unsure if understood(each) is not None] == []


def test_no_face_is_enrolled_on_a_consent_that_is_not_understood(take, site):
    lines = "name,photo,consent", "ada,orl/s5/1.pgm,ONWAAR"
    assert "'ONWAAR' under 'consent' is not understood" in take(*lines).err
    assert "a face needs consent" in take(*lines, "--map=consent:ONWAAR=no").err
    assert site.people() == []


def test_numbered_notes_of_consent_are_one_question_and_the_rare_ones_another(take, site):
    assert "1 open question" in take("name,consent", *(f"m{n},Formular {n}" for n in range(1, 9))).err
    take("name,consent", "ada,Formular 1", "--map=consent:Formular #=yes")
    take("name,consent", "bo,Formular 13")
    assert [each.consent.note for each in site.people()] == ["Formular 1", "Formular 13"]

    rows = [f"{name} {twin},seen by {name} {twin}" for name in NAMES for twin in "ab"]
    asked = take("name,consent", *rows).err
    assert "31 open questions" in asked and "'consent:(others)=yes'" in asked
    assert take("name,consent", *rows, "--map=consent:(others)=yes").status == 0
    assert take("name,consent", *rows).status == 0
    assert "1 open question" in take("name,consent", *rows, "cy,Decline").err


HEADER = [
    "name",
    "badge",
    "schedule",
    "from",
    "until",
    "status",
    "consent",
    "training",
    "head_turn",
    "badge_only_until",
]
STRICT = ["1001", "members", "2098-01-01", "2099-01-01", "disabled", "no", "no", "yes", ""]
# No word that is understood has a q or a ж.
UNKNOWN = st.sampled_from(["Cancelled", "Decline", "ONWAAR", "-", "?", "#N/A", "01/02/2099", "yes?"]) | st.builds(
    "{}{}{}".format,
    st.sampled_from(["", "yes ", "active", "signed form 1", "2099-01-01 ", "="]) | st.text(max_size=4),
    st.sampled_from("qж"),
    st.text(max_size=4),
)


@pytest.fixture(scope="module")
def strict_site(tmp_path_factory):
    with Site.open(tmp_path_factory.mktemp("state")) as site:
        site.schedules.set("members", "Mon 08:00-18:00")
        with plan_import(site, csv_lines([HEADER, ["ada", *STRICT]], "\n").encode()) as plan:
            plan.apply()
        site.roster.update("ada", Changes(badges=[]))
        yield site


def granted(site, text):
    """The rules of whoever the file would change or add, if it can be imported."""
    with suppress(DataError), plan_import(site, text.encode()) as plan:
        return [rules_of(each.after) for each in plan.changes if plan.is_sound]
    return []


def rules_of(person):
    limits = person.schedule, person.since, person.until, person.disabled
    return *limits, person.consent, person.head_turn, person.badge_only_until


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.sampled_from(["ada", "bo"]), st.integers(2, len(HEADER) - 1), UNKNOWN, st.booleans(), st.integers(4, 80))
def test_no_cell_or_heading_that_is_not_understood_widens_access(strict_site, name, place, unknown, in_heading, cut):
    header, row = list(HEADER), [name, *STRICT]
    whole = csv_lines([header], "\n") + csv_lines([row], "")[:cut]
    (header if in_heading else row)[place] = unknown.lstrip("#") if in_heading else unknown  # a # would be a choice
    strict = rules_of(strict_site.roster.need("ada"))
    assert set(granted(strict_site, csv_lines([header, row], "\n"))) <= {strict}
    assert set(granted(strict_site, whole)) <= {strict}


def test_the_same_file_without_anything_unknown_is_imported(strict_site):
    text = csv_lines([HEADER, ["bo", *STRICT]], "\n")
    assert granted(strict_site, text) == [rules_of(strict_site.roster.need("ada"))]
