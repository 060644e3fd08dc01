"""Keeps a running door or server in step with its site, on a thread that can hold up neither."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from edge.config import Config
from edge.errors import FacelatchError
from edge.site.sharing.membership import changing, membership_of, need_membership
from edge.site.sharing.office import Sittings
from edge.site.site import Site

NEEDS_NATS = 'a site of several doors needs nats-py and tzlocal: in the facelatch folder, run pip install ".[site]"'
_RETRY_SECONDS = 1
_ALONE_SECONDS = 2


@contextmanager
def keeping_in_step(
    state: Path, config: Config, faults: Callable[[], Sequence[str]] = tuple, sittings: Sittings | None = None
) -> Iterator[None]:
    """The door's `faults` are told to the owner. A door by itself only looks now and then whether it has joined."""
    stop = threading.Event()
    thread = threading.Thread(target=_run, args=(state, config, stop, faults, sittings), name="site", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(2)


def _run(
    state: Path, config: Config, stop: threading.Event, faults: Callable[[], Sequence[str]], sittings: Sittings | None
) -> None:
    while not stop.is_set():
        with suppress(FacelatchError, OSError), Site(state, config) as site:  # the door reports a broken store itself
            while not (stop.is_set() or site.was_replaced):
                if membership_of(site.store) is None:
                    stop.wait(_ALONE_SECONDS)
                    continue
                _exchange(site, stop, faults, sittings)
                stop.wait(_RETRY_SECONDS)
        stop.wait(_RETRY_SECONDS)


def _exchange(
    site: Site, stop: threading.Event, faults: Callable[[], Sequence[str]], sittings: Sittings | None
) -> None:
    try:
        from edge.site.sharing.exchange import exchange_until

        exchange_until(site, stop, faults, lambda: note_problem(site, None), sittings)
    except ModuleNotFoundError:
        note_problem(site, NEEDS_NATS)
    except FacelatchError as error:
        note_problem(site, str(error))
    except Exception as error:  # whatever a server sends, the door goes on trying
        if note_problem(site, f"the exchange with the server failed: {type(error).__name__}"):
            logging.exception("unexpected fault in the exchange with the server")


def note_problem(site: Site, problem: str | None) -> bool:
    """Stores the problem for the pages and the commands, which may run in other processes.

    Returns whether it is a new one.
    """
    if need_membership(site.store).problem == problem:
        return False
    with changing(site.store, need_membership) as place:
        place.problem = problem
    return True
