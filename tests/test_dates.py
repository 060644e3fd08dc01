import subprocess
import sys
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from edge.dates import day_end, day_of, day_start, settled
from edge.errors import FacelatchError

days = st.dates(date(1971, 1, 1), date(2200, 1, 1))
CLEAR = [
    "{0:%Y-%m-%d}", "{0.year}-{0.month}-{0.day}", "{0:%Y/%m/%d}", "{0:%Y.%m.%d}", "{0.day} {0:%B %Y}",
    "{0:%B} {0.day}, {0.year}", "{0:%d-%b-%Y}", "{0:%A, %d %B %Y}", " {0:%d\u00a0%b\u00a0%Y}", "{0:%Y\u2013%m\u2013%d}",
]  # fmt: skip


@pytest.mark.parametrize("spelling", [*CLEAR, "{0:%Y%m%d}", "{0.day}th of {0:%B %Y}"])
@given(days)
def test_a_clear_spelling_gives_its_day(spelling, day):
    text, midnight = spelling.format(day), datetime.combine(day, time())
    assert (day_start(text), day_end(text)) == (midnight.timestamp(), (midnight + timedelta(days=1)).timestamp())
    assert day_of(day_end(text) - 1) == day.isoformat()


@pytest.mark.parametrize("spelling", ["{0:%d.%m.%Y}", "{0:%m/%d/%Y}", "{0.day}/{0.month}/{0.year}", "{0:%d-%m-%Y}"])
@given(days)
@example(date(2027, 3, 31))
@example(date(2027, 3, 3))
def test_numbers_before_the_year_are_taken_only_where_they_have_one_reading(spelling, day):
    if day.day > 12 or day.day == day.month:
        assert day_of(day_start(spelling.format(day))) == day.isoformat()
    else:
        with pytest.raises(FacelatchError, match="could be"):
            day_start(spelling.format(day))


@pytest.mark.parametrize("clock", ["{0:%H:%M}", "{0:%H:%M:%S}", "at {0:%I:%M %p}"])
@given(st.sampled_from(CLEAR), days, st.integers(0, 23), st.integers(0, 59))
@example(CLEAR[0], date(2027, 3, 31), 0, 0)
def test_a_time_of_day_is_kept(clock, spelling, day, hour, minute):
    moment = datetime.combine(day, time(hour, minute))
    text = f"{spelling} {clock}".format(moment)
    assert day_start(text) == day_end(text) == moment.timestamp()


@pytest.mark.parametrize(
    ("others", "read"),
    [
        (["30/06/2027"], "2027-06-01 18:00"),
        (["6/30/2027 9:00", ""], "2027-01-06 18:00"),
        (["30/06/2027", "06/30/2027"], None),
        (["30.06.2027", "2027/06/30", "45/06/2027", "06/06/2027"], None),
    ],
)
def test_dates_that_are_written_alike_settle_the_order_if_they_agree(others, read):
    assert settled(["01/06/2027 18:00", *others]).get("01/06/2027 18:00") == read


def test_iso_8601_may_have_a_zone():
    assert day_end("2027-03-31T18:00") == datetime(2027, 3, 31, 18).timestamp()
    in_utc = datetime(2027, 3, 31, 18, tzinfo=UTC).timestamp()
    assert day_end("2027-03-31T18:00Z") == day_start("2027-03-31T20:00:00+02:00") == in_utc


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("01/02/2027", "could be 1 February 2027 or 2 January 2027"),
        ("01.02.2027 18:00", "could be 1 February 2027 or 2 January 2027"),
        ("March 2027", "has no day"),
        ("Monday March 2027", "has no day"),
        ("2027-03", "has no day"),
        ("31 March", "has no year"),
        ("2027", "has no day or month"),
        ("18:00", "has no day or month or year"),
        ("31.03.27", "four digits"),
        ("31 March 27", "four digits"),
        ("Monday 31 March 2027", "is a Wednesday"),
        ("2027-03-31 08:00-12:00", "second time"),
        ("2027-03-31 18:00 UTC+3", "time zone"),
        ("2027-03-31 18:00 EST", "time zone"),
        ("2027-03-31 08:00 18:00", "no clear part"),
        ("2027-03-31 30m", "without an hour"),
        ("31 March 2027 18.30", ""),
        ("2027-02-30", "not a date"),
        ("9999-12-31", "not a date"),
        ("soon", "not a date"),
        ("", "not a date"),
        ("9" * 1000, "too long"),
    ],
    ids=lambda each: each[:30],
)
def test_what_is_unclear_is_refused_with_its_cause(text, cause):
    with pytest.raises(FacelatchError, match=f"{cause}.*: write year-month-day"):
        day_end(text)


@settings(max_examples=500)
@given(st.lists(st.sampled_from([*"0139 -./:,+TZhm\n\0²", "2027", "31", "Mar", "pm", "nan", "1e9", "9" * 20])))
def test_any_text_gives_a_moment_or_a_refusal(parts):
    with suppress(FacelatchError):
        day_of(day_start("".join(parts)))


def test_dateutil_is_imported_only_when_it_is_needed():
    program = "import sys, edge.dates; edge.dates.day_end('2027-03-31'); sys.exit('dateutil' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
