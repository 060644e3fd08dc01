"""Adds, removes and sends to the places that alerts go, through Apprise. Every change is logged with it."""

import logging
from typing import TYPE_CHECKING

from edge.access.entries import Entry
from edge.access.events import Event, Kind
from edge.dates import start_text
from edge.errors import FacelatchError
from edge.site.alerts.book import Alert, Target, book_of, changing
from edge.site.site import Site
from edge.store.state import Store

if TYPE_CHECKING:
    from apprise import Apprise

MAX_TARGETS = 20
MAX_URL = 2000


def targets_of(site: Site) -> list[Target]:
    return book_of(site.store).targets


def add_target(site: Site, url: str, *, with_names: bool = False) -> Target:
    """It is told of what happens from now on."""
    store = site.store
    url = url.strip()
    sender = _sender(url) if len(url) <= MAX_URL else None
    if sender is None or len(sender) != 1:
        raise FacelatchError("that is not one address that Apprise knows, such as mailtos://user:password@example.org")
    with changing(store) as book:
        if len(book.targets) >= MAX_TARGETS:
            raise FacelatchError(f"alerts go to at most {MAX_TARGETS} places")
        if not book.targets:
            book.read_up_to = store.log.newest
            book.faults = {}
        book.last_number += 1
        target = Target(book.last_number, url, str(sender[0].service_name), with_names)
        book.targets.append(target)
        store.log.append(Entry(Kind.SETTING, outcome=Event.ALERT_ADDED, detail=describe(target)))
    return target


def remove_target(site: Site, number: int) -> None:
    store = site.store
    with changing(store) as book:
        if (target := next((each for each in book.targets if each.number == number), None)) is None:
            raise FacelatchError(f"there is no alert number {number}")
        book.targets.remove(target)
        store.log.append(Entry(Kind.SETTING, outcome=Event.ALERT_REMOVED, detail=f"{number}: {target.service}"))


def try_targets(site: Site) -> list[tuple[Target, bool]]:
    """Each with whether a trial alert reached it."""
    store = site.store
    trial = Alert("This is a test of the alerts", store.db.wall(), is_end=True)
    return [(each, send(store, each, trial)) for each in book_of(store).targets]


def describe(target: Target) -> str:
    return f"{target.number}: {target.service}{', with names' if target.with_names else ''}"


def faults_in_sending(store: Store) -> list[str]:
    failing = (each for each in book_of(store).targets if each.is_failing)
    return [
        f"alerts cannot be sent to number {each.number}, {each.service}: {len(each.waiting)} wait" for each in failing
    ]


def send(store: Store, target: Target, alert: Alert) -> bool:
    person = store.people.get(alert.person) if alert.person and target.with_names else None
    body = f"{alert.text}{f': {person.name}' if person else ''} ({start_text(round(alert.time))})"
    kind = "success" if alert.is_end else "warning"
    return bool(_sender(target.url).notify(body, "facelatch", kind, body_format="text"))


def _sender(url: str) -> "Apprise":
    try:
        from apprise import Apprise
    except ModuleNotFoundError:
        raise FacelatchError('alerts need Apprise: in the facelatch folder, run pip install ".[alerts]"') from None
    logging.getLogger("apprise").disabled = True  # it would print addresses
    sender = Apprise()
    sender.add([url])
    return sender
