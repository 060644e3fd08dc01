"""What the door's commands share."""

import argparse
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import platformdirs

from edge.bundle import Bundle
from edge.matching.policy import MAX_CAPTURES, Decision, Outcome
from edge.matching.verifier import Verifier
from edge.store.people import People

EXIT_STATUS = {Outcome.ACCEPT: 0, Outcome.REJECT: 1, Outcome.RECAPTURE: 3}


def add_door_options(parser: argparse.ArgumentParser) -> None:
    state = platformdirs.user_state_path("facelatch")
    parser.add_argument("--state", type=Path, default=state, metavar="DIR", help=f"default: {state}")
    parser.add_argument("--bundle", type=Path, metavar="FILE", help="default: the starter models")


def add_t_r_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--t-r", type=float, metavar="R", help="ask again below this; default: the bundle's")


@contextmanager
def open_verifier(args: argparse.Namespace, t_r: float | None = None) -> Iterator[Verifier]:
    bundle = Bundle.read(args.bundle)
    with closing(People(args.state)) as people:
        yield Verifier(bundle, t_r=t_r, gallery=people)


def describe(decision: Decision) -> str:
    figures = f"reliability {decision.reliability:.2f}, capture {decision.captures} of {MAX_CAPTURES}"
    if decision.score > float("-inf"):
        figures = f"score {decision.score:.2f}, {figures}"
    if decision.hint is None:
        return f"{decision.outcome} ({figures})"
    if decision.outcome == Outcome.REJECT:
        return f"reject: still unsure, {decision.hint} ({figures})"
    return f"recapture: {decision.hint}, {decision.hint.advice} ({figures})"
