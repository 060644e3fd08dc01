"""Exchanges with the server: one, or one whenever there is news."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial

from edge.errors import ServerError
from edge.locks import locked
from edge.site.sharing.broker import Broker, connect
from edge.site.sharing.follower import Follower
from edge.site.sharing.membership import Membership, Ownership, need_membership
from edge.site.sharing.office import AnswersToTheOwner, Sittings, answer_a_door
from edge.site.sharing.owner import Owner
from edge.site.sharing.reporting import Faults
from edge.site.sharing.server_address import Server
from edge.site.site import Site

HEARTBEAT_SECONDS = 60
_LOOK_SECONDS = 0.2  # the time between looks at the store, which other processes write too
_BREATH_SECONDS = 0.06  # another process can have its turn in this time


def check_server(server: Server, site: str | None = None) -> None:
    """Checks that the server can be used, and holds the site, if one is given."""

    async def check() -> None:
        async with connect(server, site or "") as broker:
            await (broker.open(create=False) if site else broker.require_jetstream())

    asyncio.run(check())


def exchange_once(site: Site) -> None:
    async def once() -> None:
        place = need_membership(site.store)
        async with connect(place.server, place.site) as broker, _in_turn(site):
            side = _side(site, place, broker, tuple)
            await side.start(lambda: None)
            await side.exchange(thorough=True)
            while side.is_busy:
                await side.exchange(thorough=False)

    asyncio.run(once())


def exchange_until(
    site: Site,
    stop: threading.Event,
    faults: Faults,
    after_each: Callable[[], object],
    sittings: Sittings | None = None,
) -> None:
    """Returns when stopped or when the machine's place has changed, and raises when the server is lost."""
    asyncio.run(_keep_exchanging(site, stop, faults, after_each, sittings))


async def _keep_exchanging(
    site: Site, stop: threading.Event, faults: Faults, after_each: Callable[[], object], sittings: Sittings | None
) -> None:
    place = need_membership(site.store)
    woken = asyncio.Event()
    due = 0.0
    async with connect(place.server, place.site) as broker:
        side = _side(site, place, broker, faults)
        await side.start(woken.set)
        if isinstance(place, Ownership):
            await broker.answer_doors(partial(answer_a_door, site))
        else:
            await broker.answer_the_owner(place.invitation.door, AnswersToTheOwner(site, sittings))
        while not stop.is_set() and not site.was_replaced and _same_place(place, need_membership(site.store)):
            if not broker.is_connected:
                raise ServerError(f"the server {place.server.url} has gone away")
            if (thorough := time.monotonic() >= due) or woken.is_set() or side.is_busy or side.has_news():
                woken.clear()
                due = time.monotonic() + HEARTBEAT_SECONDS if thorough else due
                async with _in_turn(site):
                    await side.exchange(thorough=thorough)
                after_each()
            with suppress(TimeoutError):
                await asyncio.wait_for(woken.wait(), _BREATH_SECONDS if side.is_busy else _LOOK_SECONDS)


def _side(site: Site, place: Membership, broker: Broker, faults: Faults) -> Owner | Follower:
    return Owner(site, broker) if isinstance(place, Ownership) else Follower(site, broker, faults)


def _same_place(before: Membership, now: Membership) -> bool:
    return (before.server, getattr(before, "chain", None)) == (now.server, getattr(now, "chain", None))


@asynccontextmanager
async def _in_turn(site: Site) -> AsyncIterator[None]:
    """Takes turns with any other process on the same state folder."""
    while True:
        with locked(site.folder.key, wait=False) as is_ours:
            if is_ours:
                yield
                return
        await asyncio.sleep(0.05)
