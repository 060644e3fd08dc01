"""Schedules, each as a week."""

from starlette.responses import Response

from edge.access.hours import CLOSED, DAYS, hours_text, read_holiday, times_text
from edge.access.schedule import Schedule
from edge.errors import StaleError
from edge.web.admin.call import Call


def listing(call: Call) -> Response:
    counts = call.site.schedules.people_on_each()
    return call.page(
        "schedules.html", schedules=call.site.schedules.all(), counts=counts, calendar=call.site.schedules.calendar
    )


def details(call: Call) -> Response:
    schedule = call.site.schedules.need(call.field("name")) if call.field("name") else Schedule("", "")
    times = [times_text(schedule.windows, day) for day in range(len(DAYS))]
    return call.page("schedule.html", schedule=schedule, times=times, calendar=call.site.schedules.calendar)


def change(call: Call) -> Response:
    schedules = call.site.schedules
    name = call.field("name")
    revision = call.number("revision") or 0
    if call.field("remove"):
        schedules.remove(name, revision)
        return call.done("/admin/schedules", f"The schedule {name} is removed.")
    days = [f"{day} {call.field(day)}" for day in DAYS if call.field(day).casefold() not in ("", CLOSED)]
    holidays = filter(str.strip, call.field("days_off").splitlines())
    schedule = schedules.set(name, "; ".join(days) or CLOSED, holidays, revision)
    return call.done("/admin/schedules", f"Saved {schedule.name}: {hours_text(schedule.windows)}.")


def change_calendar(call: Call) -> Response:
    schedules = call.site.schedules
    with call.site.transaction():
        if call.field("shown") != " ".join(map(str, schedules.calendar)):
            raise StaleError("the calendar was changed meanwhile, and nothing was written: reload the page to see how")
        schedules.set_calendar(map(read_holiday, filter(str.strip, call.field("days_off").splitlines())))
    return call.done("/admin/schedules", "Saved: every schedule has the site's holidays.")
