import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.access.credentials import badge_key, clean_badge
from edge.access.notation import respelt
from edge.config import ReaderSettings, load_config
from edge.errors import DataError, FacelatchError


@given(st.binary(min_size=3, max_size=10), st.sampled_from(":- "), st.sampled_from([str.upper, str.lower]))
def test_all_spellings_of_a_card_are_one_badge(uid, separator, case):
    spellings = uid.hex(), uid.hex(separator), f"0x{uid.hex()}", f" 00{uid.hex()} "
    assert {clean_badge(case(each)) for each in spellings} == {f"{int.from_bytes(uid):X}"}


@given(st.lists(st.tuples(st.integers(0, 2**16), st.integers(0, 2**20)), min_size=2, max_size=2, unique=True))
def test_cards_of_other_facilities_or_numbers_are_other_badges(cards):
    assert len({badge_key(f"{facility}:{card}") for facility, card in cards}) == 2


def test_a_facility_and_card_keep_their_spelling_and_match_the_decimal_number():
    assert clean_badge("0123:045678") == "123:45678"
    assert badge_key("123:45678") == badge_key("0008106606")
    assert badge_key("0005000000000:05000000007") == badge_key("5000000000:5000000007")


@pytest.mark.parametrize("text", ["", " ", "1001 1002", "1001,1002", "1.5", "04:A1:B2:C", "A1:B2", "x" * 65, "\u0663"])
def test_what_is_no_badge_is_refused(text):
    with pytest.raises(FacelatchError, match="a badge is"):
        clean_badge(text)


@pytest.mark.parametrize(
    ("typed", "reader", "roster", "badge"),
    [
        ("04 A1 B2 C3", {}, "hex", "04A1B2C3"),
        ("0077705923", {"notation": "decimal"}, "hex", "04:A1:B2:C3"),
        ("C3B2A104", {"notation": "hex", "reversed": True}, "hex", "04:A1:B2:C3"),
        ("3283263748", {"notation": "decimal", "reversed": True}, "hex", "04:A1:B2:C3"),
        ("11706628", {"notation": "decimal", "reversed": True}, "hex", "04:A1:B2:00"),
        ("00112233445504", {"notation": "hex", "reversed": True}, "hex", "04:55:44:33:22:11:00"),
        ("0x04a1b2c3", {"notation": "hex"}, "decimal", "77705923"),
        ("123 45678", {"notation": "facility:card"}, "hex", "123:45678"),
        ("01200678", {"notation": "facility:card"}, "hex", "12:678"),
    ],
)
def test_a_reader_s_notation_becomes_the_roster_s(typed, reader, roster, badge):
    assert badge_key(respelt(typed, ReaderSettings("path", **reader), roster)) == badge_key(badge)


def test_text_that_is_not_in_the_reader_s_notation_is_no_badge():
    assert respelt("04A1", ReaderSettings("path", "decimal"), "hex") is None


def test_readers_are_paths_or_tables(tmp_path):
    path = tmp_path / "kiosk.toml"
    path.write_text('[claims]\nbadge_readers = ["a", { path = "b", notation = "HEX", reversed = true }]')
    assert load_config(path).claims.readers == [ReaderSettings("a"), ReaderSettings("b", "hex", reversed=True)]
    path.write_text('[claims]\nbadge_readers = [{ path = "b", reversed = true }]')
    with pytest.raises(DataError, match="needs the notation"):
        load_config(path)
