"""facelatch door"""

import argparse

from edge.access.unlocking import UnlockAnswer
from edge.cli.options import Actions, site_of
from edge.errors import FacelatchError
from edge.site.door_list import list_doors
from edge.site.schedules import NO_SCHEDULE
from edge.site.sharing.office import unlock
from edge.site.site import Site


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Without a DOOR, it is every door that this machine owns."
    actions = Actions(parser)
    actions.add("list", "each door's mode, whether it has confirmed it, and its open hours")
    unlocking = actions.add("unlock", "open a running door once, if its kiosk.toml allows that; exit 1 if it does not")
    unlocking.add_argument("door", nargs="?", metavar="DOOR", help="needed in a site of several")
    holding = actions.add("hold-open", "keep doors unlocked during a schedule's hours, or with none never", "schedule")
    holding.add_argument("--after-first", action="store_true", help="only once somebody has been let in")
    lockdown = actions.add("lockdown", "let nobody in who has no lockdown pass")
    for each in (holding, lockdown, actions.add("release", "end a lockdown")):
        each.add_argument("doors", nargs="*", metavar="DOOR")
    forget = actions.add("forget", "forget what this door has learnt; without an option, all of it")
    forget.add_argument("--camera", action="store_true", help="the doorway, and how live faces look at this camera")
    forget.add_argument("--people", action="store_true", help="what it has kept of people's visits")


def run(args: argparse.Namespace) -> int:
    with site_of(args) as site:
        match args.action:
            case "forget":
                _forget(site, args)
                return 0
            case "unlock":
                return _unlock(site, args.door)
            case "hold-open":
                schedule = None if args.schedule.strip().lower() == NO_SCHEDULE[0] else args.schedule
                site.modes.hold_open(schedule, args.doors, after_first=args.after_first)
            case "lockdown":
                site.modes.lock_down(args.doors)
            case "release":
                site.modes.release(args.doors)
        for door in list_doors(site):
            print(f"{door.name or 'this door'}: {door.state}" + (f"; open hours {door.hours}" if door.hours else ""))
    return 0


def _unlock(site: Site, door: str | None) -> int:
    names = site.door_names
    if door is None and len(names) > 1:
        raise FacelatchError(f"name the door to unlock: {', '.join(map(repr, names))}")
    answer = unlock(site, door)
    print(answer)
    return int(answer != UnlockAnswer.UNLOCKED)


def _forget(site: Site, args: argparse.Namespace) -> None:
    if args.camera or not args.people:
        site.camera.forget()
        print("the camera is forgotten: the door learns its doorway again, and asks for turns until it knows more")
    if args.people or not args.camera:
        site.attempts.forget_visits()
        print("the visits are forgotten: everybody is judged by their enrolment and the bundle's threshold again")
