from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.bundle.reader import Bundle
from edge.errors import DataError
from edge.matching.decision_model import DecisionModel
from trainer.calibration.claims import allowed_claims
from trainer.calibration.group_scores import score_groups
from trainer.data.orl import repaired
from trainer.data.read import join, read_data

ROWS = [
    ["path", "subject", "group", "role", "condition"],
    ["w/Zoë 1.jpg", "Zoë", "world", "train", "controlled"],
    ["a/1.jpg", "007", "dev", "enroll", "controlled"],
    ["a/2.jpg", "007", "dev", "probe", "adverse"],
    ["b/1.jpg", "bo", "eval", "enroll", "controlled"],
    ["b/2.jpg", "bo", "eval", "probe", "controlled"],
]


def written(folder, rows, separator=",", ending="\n", encoding="utf-8"):
    (folder / "faces.csv").write_bytes(ending.join(separator.join(row) for row in rows).encode(encoding))
    return read_data(folder)


@given(
    st.sampled_from([",", ";", "\t", ", "]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.booleans(),
    st.booleans(),
)
def test_a_spreadsheets_file_reads_as_a_clean_one(tmp_path, separator, ending, encoding, title, shouting):
    rows = [
        [row[0].replace("/", "\\"), row[1], *(cell.upper() if shouting else cell for cell in row[2:])] for row in ROWS
    ]
    rows = [["Our faces, March"], [""]] * title + rows[:3] + [[""] * 5] + rows[3:]
    assert written(tmp_path, rows, separator, ending, encoding) == written(tmp_path, ROWS)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (["c.jpg", "BO", "dev", "probe"], "line 7: person bo is in both eval and dev"),
        (["c.jpg", "7", "world", "train"], "person 007 is in both"),
        (["c.jpg", "cy", "holdout", "probe"], "group is 'holdout', not one of world, dev, eval"),
        (["c.jpg", "", "dev", "probe"], "subject is empty"),
        (["a/1.jpg", "007", "dev", "probe"], "listed twice"),
    ],
)
def test_a_wrong_row_is_named(tmp_path, row, message):
    with pytest.raises(DataError, match=message):
        written(tmp_path, [*ROWS, row])


def test_folders_are_split_by_person_with_a_seed(orl, tmp_path):
    for folder in orl.glob("s*"):
        (tmp_path / folder.name).symlink_to(folder)
    protocol = read_data(tmp_path).protocol()
    groups = [{photo.subject for photo in protocol.world}, protocol.dev.people, protocol.eval.people]
    assert [len(group) for group in groups] == [20, 10, 10] and len(set.union(*groups)) == 40
    assert read_data(tmp_path).protocol() == protocol != read_data(tmp_path, seed=1).protocol()


def test_people_of_joined_sets_never_claim_each_other(tmp_path):
    protocol = written(tmp_path, ROWS).protocol()
    joined = join([protocol, protocol]).dev
    assert allowed_claims(joined, joined.probes).tolist() == [[True, False], [False, True]]


def test_orl_is_repaired(orl):
    sound = (orl / "s1/1.pgm").read_bytes()
    assert repaired(sound.replace(b"\n", b"\r\n")) == repaired(sound) == sound
    assert len(list(orl.glob("s*/*.pgm"))) == 398 and not (orl / "s8/10.pgm").exists()


def with_conditions(folder, *conditions):
    """The conditions that are read for further probes of dev."""
    rows = [[f"a/more{i}.jpg", "007", "dev", "probe", each] for i, each in enumerate(conditions)]
    return [probe.condition for probe in written(folder, [*ROWS, *rows], ";").protocol().dev.probes[1:]]


banca = st.sampled_from(["controlled", "degraded", "adverse"])


@given(banca, st.integers(0, 10), st.text(" .,-_!?*'()\u00a0", min_size=1, max_size=3))
def test_punctuation_and_spacing_make_no_new_condition(tmp_path, known, place, marks):
    assert with_conditions(tmp_path, known[:place] + marks + known[place:]) == [known]


@given(banca, st.integers(0, 5), st.sampled_from(["added", "missing", "wrong", "swapped"]))
def test_a_slip_in_a_condition_names_its_row(tmp_path, known, place, slip):
    first, second = known[place : place + 2]
    typed = {"added": f"{first}x{second}", "missing": second, "wrong": f"x{second}", "swapped": second + first}[slip]
    with pytest.raises(DataError, match=f"line 7: .* slip for {known}"):
        with_conditions(tmp_path, known[:place] + typed + known[place + 2 :])


@pytest.mark.parametrize("subject", ["bo.", "\uff42\uff4f"])
def test_a_full_stop_or_wide_letters_make_no_new_person_or_condition(tmp_path, subject):
    rows = [*ROWS, ["b/3.jpg", subject, "eval", "probe", "\uff43ontrolled"]]
    probes = written(tmp_path, rows).protocol().eval.probes
    assert [(each.subject, each.condition) for each in probes] == [("bo", "controlled")] * 2


def test_other_conditions_stay_apart_and_each_has_one_spelling(tmp_path):
    others = ["uncontrolled", "controlled 2", "adverse-b", "diverse", "upgraded", "+15", "-15", "1.5", "15", "夜"]
    assert with_conditions(tmp_path, *others) == others
    assert with_conditions(tmp_path, "Low light.", "low-light", "low  light") == ["low light"] * 3
    with pytest.raises(DataError, match=r"line 7: .* leave the cell empty"):
        with_conditions(tmp_path, "-")


@pytest.mark.parametrize("size", [3, 13])
def test_a_visitors_own_template_is_never_in_the_cohort(orl, size):
    dev, decision_model = read_data(orl).protocol().dev, DecisionModel(Bundle.read())
    (scored,) = score_groups(Bundle.read(), [dev], "dev", cohort=size)
    own = np.equal.outer([*(probe.subject for probe in dev.probes), ""], [each.subject for each in dev.enrolments])
    before, cohorts = scored.tnorm_scores(decision_model.scoring)
    after, _ = replace(scored, scores=scored.scores + own[..., None]).tnorm_scores(decision_model.scoring)
    np.testing.assert_array_equal(after[~own], before[~own])
    assert cohorts.max() == size
