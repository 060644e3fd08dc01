"""facelatch schedule"""

import argparse

from edge.access.hours import hours_text, read_holiday
from edge.access.schedule import Holiday, Schedule
from edge.cli.options import Actions, site_of
from edge.errors import FacelatchError
from edge.site.schedules import Schedules


def configure(parser: argparse.ArgumentParser) -> None:
    actions = Actions(parser)
    actions.add("list", "each schedule, with its hours and holidays")
    actions.add("set", 'make or change one, such as "Mon-Fri 08:00-18:00; Sat 22:00-06:00"', "name", "hours")
    holiday = actions.add("holiday", "close it on some days, but for any hours that it gives Holidays", "name")
    holiday.add_argument("days", nargs="+", metavar="DAY", help="such as 2027-05-01, or 2027-12-24..2027-12-26")
    holiday.add_argument("--remove", action="store_true")
    calendar = actions.add("calendar", "show the holidays that every schedule has, or add to them")
    calendar.add_argument("days", nargs="*", metavar="DAY")
    calendar.add_argument("--remove", action="store_true")
    actions.add("remove", "remove one that nobody has", "name")


def run(args: argparse.Namespace) -> int:
    with site_of(args, create=args.action == "set") as site:
        schedules = site.schedules
        match args.action:
            case "list":
                print("\n".join(map(_line, schedules.all())) or "there are no schedules")
            case "set":
                print(_line(schedules.set(args.name, args.hours)))
            case "holiday":
                change = schedules.remove_holidays if args.remove else schedules.add_holidays
                print(_line(change(args.name, args.days)))
            case "calendar":
                _change_calendar(schedules, {*map(read_holiday, args.days)}, remove=args.remove)
                print(", ".join(map(str, schedules.calendar)) or "the site has no holidays")
            case "remove":
                schedules.remove(args.name)
                print(f"removed {args.name}")
    return 0


def _change_calendar(schedules: Schedules, days: set[Holiday], *, remove: bool) -> None:
    if remove and (missing := days.difference(schedules.calendar)):
        raise FacelatchError(f"the calendar has no holiday {min(missing)}: give it as it is shown")
    if days:
        schedules.set_calendar({*schedules.calendar} - days if remove else {*schedules.calendar} | days)


def _line(schedule: Schedule) -> str:
    holidays = f" (holidays: {', '.join(map(str, schedule.holidays))})" if schedule.holidays else ""
    return f"{schedule.name}: {hours_text(schedule.windows)}{holidays}"
