"""facelatch log"""

import argparse
import codecs
import sys
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from edge.access.entries import ChainCheck, Result, Worded
from edge.access.events import Kind
from edge.cli.options import Actions, site_of
from edge.dates import zone_text
from edge.files import write_atomically
from edge.names import clean_name
from edge.site.log_search import Search
from edge.site.logbook import Logbook


def configure(parser: argparse.ArgumentParser) -> None:
    actions = Actions(parser)
    show = actions.add("show", "the latest entries")
    export = actions.add("export", "entries as CSV, newest first")
    actions.add("verify", "check that no entry was changed or removed")
    actions.add("mark-breaks", "record where it has been altered, so that it is verified and pruned again")
    show.add_argument("--last", type=_count, default=30, metavar="N")
    export.add_argument("--out", type=Path, metavar="FILE", help="default: standard output")
    for each in (show, export):
        each.add_argument("--person", type=clean_name, help="a name, a badge or an id, or part of one")
        each.add_argument(
            "--kind", choices=[*map(str, Kind)], type=str.lower, help="attempt is a visit, and verify a mere check"
        )
        each.add_argument(
            "--outcome", type=clean_name, help=f"'{Result.LET_IN}', '{Result.TURNED_AWAY}', or any that the log stores"
        )
        each.add_argument("--actor", type=clean_name, help="the name of a token or an administrator")
        each.add_argument("--door", type=clean_name, help="in a site of several; default: all")
        each.add_argument("--since", metavar="TIME", help=f"a day, or 2027-03-31 18:00, in local time ({zone_text()})")
        each.add_argument("--until", metavar="TIME", help="a day or a minute counts whole")


def _count(text: str) -> int:
    if not text.strip().isdecimal():
        raise argparse.ArgumentTypeError(f"give a number of entries, not {text[:40]!r}")
    return int(text)


def run(args: argparse.Namespace) -> int:
    with site_of(args) as site:
        if args.action == "verify":
            print(describe_check(site.log.verify()))
        elif args.action == "mark-breaks":
            print("\n".join(f"marked: {each}" for each in site.log.mark_breaks()) or "the log has no break to mark")
        else:
            _read(site.log, args)
    return 0


def _read(log: Logbook, args: argparse.Namespace) -> None:
    search = Search(args.person, args.kind, args.outcome, args.door, args.actor, args.since, args.until)
    page = log.search(search, args.last if args.action == "show" else 0)
    if page.matches_nobody:
        print(f"nobody who is enrolled matches {args.person!r}, and no unknown badge does", file=sys.stderr)
    if args.action == "show":
        for each in reversed(page.entries):
            print(_line(each))
    elif args.out:
        write_private(args.out, chain([codecs.BOM_UTF8], map(str.encode, log.as_csv(search))))
    else:
        sys.stdout.writelines(log.as_csv(search))


def describe_check(checked: ChainCheck) -> str:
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


def _line(worded: Worded) -> str:
    """The stored outcome stands before a result that differs from it, for programs that look for it."""
    entry = worded.logged.entry
    figures = (
        f"score {entry.score:.2f}, R {entry.reliability:.2f}"
        if isinstance(entry.score, float) and isinstance(entry.reliability, float)
        else None
    )
    result = entry.outcome if worded.result == entry.outcome else f"{entry.outcome}: {worded.result}"
    cells = worded.logged.when, entry.door and f"at {entry.door}", entry.kind, worded.who, result, figures
    return "  ".join(str(cell) for cell in (*cells, *worded.notes) if cell)
