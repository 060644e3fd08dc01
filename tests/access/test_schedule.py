from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.access.hours import hours_text, read_holiday, read_hours
from edge.access.person import Person
from edge.access.rules import Door, Moment, Refusal, authorise
from edge.access.schedule import Holiday, Schedule, Window
from edge.errors import FacelatchError

DAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun", "Hol"]
# A day on which each zone's clocks change. Lord Howe's move by half an hour, and Santiago's at midnight.
CHANGES = [
    ("Europe/Berlin", date(2027, 3, 28)),
    ("Europe/Berlin", date(2027, 10, 31)),
    ("America/New_York", date(2027, 3, 14)),
    ("America/New_York", date(2027, 11, 7)),
    ("Australia/Lord_Howe", date(2027, 4, 4)),
    ("America/Santiago", date(2027, 9, 5)),
    ("America/Santiago", date(2027, 4, 4)),
    ("Asia/Kathmandu", date(2027, 1, 1)),
]
minutes = st.integers(0, 1439) | st.sampled_from([0, 120, 150, 180, 1380])
spans = st.tuples(st.integers(0, 7), minutes, minutes).filter(lambda span: span[1] != span[2])


def clock(minute):
    return f"{minute // 60:02}:{minute % 60:02}"


def text_of(spans):
    return "; ".join(f"{DAYS[day]} {clock(start)}-{clock(end)}" for day, start, end in spans)


def open_minutes(spans, holidays, days):
    """Turns a wall clock on, a minute at a time, from each opening to its closing."""
    found = set()
    for day in days:
        for kind, start, end in spans:
            if DAYS[kind] == ("Hol" if day in holidays else f"{day:%a}"):
                wall = datetime(day.year, day.month, day.day, start // 60, start % 60)
                while (wall.hour, wall.minute) != divmod(end, 60):
                    found.add(wall)
                    wall += timedelta(minutes=1)
    return found


@pytest.mark.parametrize(("zone", "change"), CHANGES)
@settings(max_examples=8)
@given(spans=st.lists(spans, min_size=3, max_size=12), holidays=st.sets(st.integers(-3, 3), max_size=2), data=st.data())
def test_the_rules_agree_with_a_wall_clock_that_is_read_every_minute(zone, change, spans, holidays, data):
    holidays = {change + timedelta(each) for each in holidays}
    expected = open_minutes(spans, holidays, [change + timedelta(each) for each in range(-5, 6)])
    schedule = Schedule("s", "hours", 1, read_hours(text_of(spans)), tuple(read_holiday(str(d)) for d in holidays))
    door, begin = Door({"s": schedule}, ZoneInfo(zone)), datetime(*change.timetuple()[:3], tzinfo=UTC) - timedelta(3)
    first, last = data.draw(st.integers(0, 600)), data.draw(st.integers(9500, 7 * 1440))
    since, until = ((begin + timedelta(minutes=each)).timestamp() for each in (first, last))
    person = Person("1", "ada", face="enrolled", schedule="s", since=since, until=until)
    for minute in range(7 * 1440):
        moment = begin + timedelta(minutes=minute)
        allowed = first <= minute < last and moment.astimezone(door.zone).replace(tzinfo=None) in expected
        refusal = authorise(person, None, door, Moment(moment.timestamp() + 59 * (minute % 2), trusted=True))
        assert (refusal is None) == allowed, moment


def test_eight_in_the_morning_stays_eight_when_summer_time_begins():
    door = Door({"s": Schedule("s", "day", 1, read_hours("daily 08:00-18:00"))}, ZoneInfo("Europe/Berlin"))
    person = Person("1", "ada", face="enrolled", schedule="s")
    at_half_past_six_utc = (datetime(2027, 3, day, 6, 30, tzinfo=UTC).timestamp() for day in (27, 28))
    refusals = [authorise(person, None, door, Moment(each, trusted=True)) for each in at_half_past_six_utc]
    assert refusals == [Refusal.OUTSIDE_HOURS, None]


@given(st.lists(spans, min_size=1, max_size=20))
def test_hours_are_read_back_as_they_are_written(spans):
    windows = read_hours(text_of(spans))
    assert read_hours(hours_text(windows)) == windows


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Mon-Fri 08:00-18:00; Sat 22:00-06:00", "Mon-Fri 08:00-18:00; Sat 22:00-06:00"),
        ("monday \u2013 FRIDAY: 8:00 \u2013 18:00, sat 10.00-14.00;", "Mon-Fri 08:00-18:00; Sat 10:00-14:00"),
        ("Tuesdays 6pm to 9:30 pm", "Tue 18:00-21:30"),
        (
            "Mon, Wed 08:00-12:00, 13:00-17:00\nholidays 10:00-12:00",
            "Mon,Wed 08:00-12:00, 13:00-17:00; Hol 10:00-12:00",
        ),
        ("Fri-Mon 22:00-6:00", "Mon,Fri-Sun 22:00-06:00"),
        ("daily 00:00-24:00", "Mon-Sun 00:00-24:00"),
        ("weekends 12am-12pm", "Sat-Sun 00:00-12:00"),
        ("Sun 18:00-00:00", "Sun 18:00-24:00"),
        ("Closed", "closed"),
    ],
)
def test_hours_as_people_type_them(typed, meant):
    assert hours_text(read_hours(typed)) == meant


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("", "no days and times"),
        ("Mon-Fri", "no times"),
        ("Mon 08:00-12:00 Tue", "no times"),
        ("Mon-Fri; 08:00-18:00", "no times"),
        ("08:00-18:00", "no days"),
        ("Mon 9-5", "no time of day"),
        ("Mon 9:00-5:00", "afternoon or the next morning"),
        ("Mon 9:00-5pm", "am or pm"),
        ("Mon 08:00-08:00", "00:00-24:00"),
        ("Mon 08:00-25:00", "no time of day"),
        ("Mon 08:60-10:00", "no time of day"),
        ("Mon 08:00-18:000", "neither days nor"),
        ("Mon 08:00", "neither days nor"),
        ("Mon-Fri except Wed 08:00-18:00", "no day of the week"),
        ("Sat-Hol 08:00-18:00", "range of days"),
        ("x" * 5000, "at most"),
    ],
)
def test_unclear_hours_are_refused_with_the_cause(typed, cause):
    with pytest.raises(FacelatchError, match=cause):
        read_hours(typed)


@given(st.text("MonSatfri -\u2013:;,.0123456789apm\u0663", max_size=30))
def test_any_text_gives_sound_windows_or_a_refusal(text):
    try:
        windows = read_hours(f"Mon {text}")
    except FacelatchError:
        return
    assert all(0 <= each.start < 1440 and each.start < each.end <= each.start + 1440 for each in windows)


def test_a_night_belongs_to_the_day_on_which_it_begins():
    christmas = Holiday(date(2027, 12, 25), date(2027, 12, 25))
    nights = Schedule("s", "nights", 1, tuple(Window(day, 1320, 1800) for day in range(7)), (christmas,))
    moments = [(25, 2), (25, 23), (26, 2), (26, 23)]
    assert [nights.covers(datetime(2027, 12, *each)) for each in moments] == [True, False, False, True]
