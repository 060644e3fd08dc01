"""facelatch log"""

import argparse
import sys
from pathlib import Path

from edge.cli.options import Actions, state_of
from edge.dates import day_end, day_start
from edge.store.audit import Filter
from edge.store.state import Store


def configure(parser: argparse.ArgumentParser) -> None:
    actions = Actions(parser)
    show, export = actions.add("show", "the latest entries"), actions.add("export", "entries as CSV, newest first")
    actions.add("verify", "check that no entry was changed or removed")
    show.add_argument("--last", type=int, default=30, metavar="N")
    export.add_argument("--out", type=Path, metavar="FILE", help="default: standard output")
    for each in (show, export):
        each.add_argument("--person")
        each.add_argument("--outcome")
        each.add_argument("--since", metavar="DATE")
        each.add_argument("--until", metavar="DATE")


def run(args: argparse.Namespace) -> int:
    with Store(state_of(args)) as store:
        if args.action == "verify":
            count, head = store.log.verify()
            print(f"{count} entries are intact; the newest one's hash is {head}")
            return 0
        where = Filter(
            args.person, None, args.outcome, args.since and day_start(args.since), args.until and day_end(args.until)
        )
        if args.action == "show":
            for each in reversed(store.log.read(where, limit=args.last)):
                entry = each.entry
                figures = f"score {entry.score:.2f}, R {entry.reliability:.2f}" if entry.score is not None else None
                print(
                    *filter(
                        None, (each.when, entry.kind, entry.person, entry.outcome, entry.hint, figures, entry.detail)
                    ),
                    sep="  ",
                )
        elif args.out:
            with args.out.open("w", encoding="utf-8-sig", newline="") as file:
                file.writelines(store.log.as_csv(where))
        else:
            sys.stdout.writelines(store.log.as_csv(where))
    return 0
