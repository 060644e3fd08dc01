"""facelatch log"""

import argparse
import codecs
import sys
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from edge.access.events import Kind
from edge.cli.options import Actions, site_of
from edge.dates import day_end, day_start, zone_text
from edge.files import write_atomically
from edge.names import clean_name
from edge.site.site import Site
from edge.store.audit import Checked, Logged
from edge.store.log_export import as_csv
from edge.store.log_filter import Filter, door_filter


def configure(parser: argparse.ArgumentParser) -> None:
    actions = Actions(parser)
    show, export = actions.add("show", "the latest entries"), actions.add("export", "entries as CSV, newest first")
    actions.add("verify", "check that no entry was changed or removed")
    actions.add("mark-breaks", "record where it has been altered, so that it is verified and pruned again")
    show.add_argument("--last", type=_count, default=30, metavar="N")
    export.add_argument("--out", type=Path, metavar="FILE", help="default: standard output")
    for each in (show, export):
        each.add_argument("--person", type=clean_name, help="a name, a badge or an id, or part of one")
        each.add_argument(
            "--kind", choices=[*map(str, Kind)], type=str.lower, help="attempt is a visit, and verify a mere check"
        )
        each.add_argument("--outcome")
        each.add_argument("--door", help="in a site of several; default: all")
        each.add_argument("--since", metavar="TIME", help=f"a day, or 2027-03-31 18:00, in local time ({zone_text()})")
        each.add_argument("--until", metavar="TIME", help="a day counts whole")


def _count(text: str) -> int:
    if not text.strip().isdecimal():
        raise argparse.ArgumentTypeError(f"give a number of entries, not {text[:40]!r}")
    return int(text)


def run(args: argparse.Namespace) -> int:
    with site_of(args) as site:
        log = site.store.log
        if getattr(args, "person", None) and not site.store.people.meant_by(args.person):
            print(f"nobody who is enrolled matches {args.person!r}", file=sys.stderr)
        if args.action == "verify":
            print(describe_check(log.verify()))
        elif args.action == "mark-breaks":
            print("\n".join(f"marked: {each}" for each in log.mark_breaks()) or "the log has no break to mark")
        elif args.action == "show":
            for each in reversed(log.read(_filter(site, args), limit=args.last)):
                print(_line(each))
        elif args.out:
            lines = (each.encode() for each in as_csv(log.matching(_filter(site, args))))
            write_private(args.out, chain([codecs.BOM_UTF8], lines))
        else:
            sys.stdout.writelines(as_csv(log.matching(_filter(site, args))))
    return 0


def describe_check(checked: Checked) -> str:
    if checked.breaks:
        rest = f"Of {checked.entries} entries the rest hold; the newest one's hash is {checked.head}"
        return f"{'; '.join(checked.breaks)}. {rest}"
    return f"{checked.entries} entries are intact; the newest one's hash is {checked.head}"


def write_private(path: Path, content: Iterable[bytes]) -> None:
    """Only its owner may read a file. A pipe or a terminal is written to as it is."""
    if path.exists() and not path.is_file():
        with path.open("wb") as file:
            file.writelines(content)
    else:
        write_atomically(path.resolve(), content, 0o600)


def _filter(site: Site, args: argparse.Namespace) -> Filter:
    since, until = day_start(args.since) if args.since else None, day_end(args.until) if args.until else None
    return Filter(
        args.person,
        args.kind,
        args.outcome,
        since,
        until,
        args.door and door_filter(site.store.guard.door_names, args.door),
    )


def _line(logged: Logged) -> str:
    entry = logged.entry
    figures = (
        f"score {entry.score:.2f}, R {entry.reliability:.2f}"
        if isinstance(entry.score, float) and isinstance(entry.reliability, float)
        else None
    )
    badge, actor = entry.badge and f"badge {entry.badge}", entry.actor and f"by {entry.actor}"
    cells = (
        logged.when,
        entry.door and f"at {entry.door}",
        entry.kind,
        entry.person,
        entry.outcome,
        entry.hint,
        figures,
        entry.detail,
        badge,
        actor,
    )
    return "  ".join(str(cell) for cell in cells if cell)
