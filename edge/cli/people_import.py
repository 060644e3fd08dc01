"""facelatch people import, and people list --csv"""

import argparse
import io
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from edge.cli.options import config_of, site_of
from edge.errors import DataError, NoStoreError
from edge.site.importing.columns import as_csv
from edge.site.site import Site

if TYPE_CHECKING:
    from edge.site.importing.plan import Progress


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Columns: name, and any of id, badge, schedule, from, until, photo, consent and disabled."
    parser.add_argument("file", type=Path, metavar="CSV", help="photos are relative to it")
    parser.add_argument("--sync", action="store_true", help="disable those who are missing from it")
    parser.add_argument("--dry-run", action="store_true", help="show the changes, and make none")
    parser.add_argument("--force", action="store_true", help="let --sync disable more than half of the people")


def run(args: argparse.Namespace) -> int:
    from edge.site.importing.plan import plan_import  # slow to import, and the other actions have no use for it

    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that the terminal cannot show must not hide what was done
        sys.stdout.reconfigure(errors="backslashreplace")
    with ExitStack() as stack:
        site = stack.enter_context(_site(args))
        with _progress_bar() as progress:
            plan = stack.enter_context(
                plan_import(site, args.file, sync=args.sync, force=args.force, progress=progress)
            )
        for note in plan.notes:
            print(f"note: {note}", file=sys.stderr)
        if not plan.faults and not args.dry_run:
            plan.apply()
        if args.dry_run or not plan.faults:
            for change in plan.changes:
                print(change)
        for fault in plan.faults:
            print(fault, file=sys.stderr)
        if count := len(plan.faults):
            raise DataError(f"nothing was imported: {args.file} has {count} fault{'s' * (count > 1)}")
        print(f"dry run, nothing was written: {plan.summary}" if args.dry_run else plan.summary)
    return 0


def print_csv(site: Site) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    sys.stdout.write(as_csv(site.people()))


@contextmanager
def _site(args: argparse.Namespace) -> Iterator[Site]:
    """A dry run makes no door where there is none."""
    with ExitStack() as stack:
        try:
            site = site_of(args, create=not args.dry_run and args.file.exists())
        except NoStoreError:
            site = Site(Path(stack.enter_context(TemporaryDirectory())), config_of(args), create=True)
        yield stack.enter_context(site)


@contextmanager
def _progress_bar() -> Iterator["Progress"]:
    """Only on a terminal."""
    from tqdm import tqdm

    with tqdm(desc="photos", unit=" people", leave=False, disable=None) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield show
