"""facelatch people import, and people list --csv"""

import argparse
import io
import shlex
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, NoReturn

from edge.cli.options import config_of, site_of
from edge.errors import DataError, NoStoreError
from edge.names import plural
from edge.site.importing.answers import Question, Source
from edge.site.importing.columns import COLUMNS, IGNORE, as_csv
from edge.site.site import Site

if TYPE_CHECKING:
    from edge.site.importing.plan import Plan, Progress


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = f"Columns: {', '.join(COLUMNS)}. Only a name is needed."
    parser.add_argument("file", type=Path, metavar="FILE", help="CSV or a workbook; photos are relative to it")
    parser.add_argument(
        "--map",
        action="extend",
        nargs="+",
        default=[],
        metavar="HEADING=COLUMN",
        help="say what a column is, or HEADING=ignore, or HEADING:VALUE=MEANING for one value; it is remembered",
    )
    parser.add_argument(
        "--badge-only-until",
        default="",
        metavar="TIME",
        help="until then, let those in it who have no face in by their badge alone",
    )
    parser.add_argument(
        "--sync", action="store_true", help="disable those from earlier imports who are missing from it"
    )
    parser.add_argument("--dry-run", action="store_true", help="show the changes, and make none")
    parser.add_argument("--force", action="store_true", help="let --sync disable more than half of them")


def run(args: argparse.Namespace) -> int:
    from edge.site.importing.plan import plan_import  # slow to import, and the other actions have no use for it

    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that the terminal cannot show must not hide what was done
        sys.stdout.reconfigure(errors="backslashreplace")
    with ExitStack() as stack:
        site = stack.enter_context(_site(args))
        with _progress_bar() as progress:
            planning = plan_import(
                site,
                args.file,
                answers=args.map,
                badge_only_until=args.badge_only_until,
                sync=args.sync,
                force=args.force,
                progress=progress,
            )
            plan = stack.enter_context(planning)
        if remembered := [each for each in plan.questions if each.answer and each.answer.source == Source.REMEMBERED]:
            answers = (_map_option(each, each.answer.meaning) for each in remembered if each.answer)
            print(f"note: remembered from earlier imports: {' '.join(answers)}", file=sys.stderr)
        for note in plan.notes:
            print(f"note: {note}", file=sys.stderr)
        if plan.is_sound and not args.dry_run:
            plan.apply()
        if plan.is_sound or args.dry_run:
            for change in plan.changes:
                print(change)
        if not plan.is_sound:
            _refuse(plan, args.file)
        print(f"dry run, nothing was written: {plan.summary}" if args.dry_run else plan.summary)
    return 0


def _refuse(plan: "Plan", file: Path) -> NoReturn:
    for question in plan.unanswered:
        choices = ("COLUMN", IGNORE) if question.value is None else question.choices
        print(f"{question}: give {' or '.join(_map_option(question, each) for each in choices)}", file=sys.stderr)
    if any(each.value is None for each in plan.unanswered):
        print(f"COLUMN is one of {', '.join(COLUMNS)}", file=sys.stderr)
    for fault in plan.faults:
        print(f"{fault} with {fault.option}" if fault.option else fault, file=sys.stderr)
    counts = {"open question": len(plan.unanswered), "fault": len(plan.faults)}
    found = " and ".join(f"{count} {plural(what, count)}" for what, count in counts.items() if count)
    raise DataError(f"nothing was imported: {file} has {found}")


def _map_option(question: Question, meaning: str) -> str:
    answer = "".join(each if each.isprintable() else "?" for each in f"{question.subject}={meaning}")
    return f"--map {shlex.quote(answer)}"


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
    """The bar shows only on a terminal."""
    from tqdm import tqdm

    with tqdm(desc="photos", unit=" people", leave=False, disable=None) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield show
