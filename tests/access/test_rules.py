import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.access.credentials import BadgeRead, Typed
from edge.access.person import Person, name_key
from edge.access.rules import Door, Moment, Refusal, authorise

NOON = Moment(100, trusted=True)


def ada(**fields):
    return Person("1", "Ada Lovelace", **{"badges": ("AF",), "face": "enrolled"} | fields)


@pytest.mark.parametrize(
    ("person", "credential", "now", "refusal"),
    [
        (ada(), BadgeRead("00af"), NOON, None),
        (ada(), Typed("ada  lovelace"), NOON, None),
        (ada(), None, Moment(100, trusted=False), None),
        (ada(until=101), None, NOON, None),
        (ada(face=None, pin="hash"), BadgeRead("AF"), NOON, None),
        (None, Typed("7"), NOON, Refusal.UNKNOWN),
        (ada(damaged=True), None, NOON, Refusal.DAMAGED),
        (ada(disabled=True), None, NOON, Refusal.DISABLED),
        (ada(until=100), None, NOON, Refusal.EXPIRED),
        (ada(until=101), None, Moment(100, trusted=False), Refusal.CLOCK),
        (ada(since=99), None, Moment(100, trusted=False), Refusal.CLOCK),
        (ada(schedule="s"), None, Moment(100, trusted=False), Refusal.CLOCK),
        (ada(since=100), None, NOON, None),
        (ada(since=101), None, NOON, Refusal.NOT_YET),
        (ada(since=101, disabled=True), None, NOON, Refusal.DISABLED),
        (ada(schedule="lost"), None, NOON, Refusal.SCHEDULE_LOST),
        (ada(revoked=("AE",)), BadgeRead("AE"), NOON, Refusal.REVOKED),
        (ada(), BadgeRead("AE"), NOON, Refusal.NOT_THEIRS),
        (ada(), BadgeRead("Ada Lovelace"), NOON, Refusal.NOT_THEIRS),
        (ada(face=None, pin="hash"), Typed("AF"), NOON, Refusal.PIN_NEEDS_BADGE),
        (ada(face=None, pin="hash", badges=()), None, NOON, Refusal.PIN_NEEDS_BADGE),
        (ada(face=None), BadgeRead("AF"), NOON, Refusal.NO_FACE),
    ],
)
def test_who_may_come_in(person, credential, now, refusal):
    assert authorise(person, credential, Door({}), now) == refusal


@given(st.text("AbcÉéß李 ", min_size=1))
def test_letter_case_spacing_and_invisible_characters_make_no_other_name(name):
    assert name_key(f" \u200b{name.upper().replace(' ', chr(0xA0) * 2)} ") == name_key(name)
