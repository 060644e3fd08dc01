"""Notices a second owner, such as a backup that was tried on a laptop, and settles which one stays."""

import hmac
import socket
import warnings
from contextlib import suppress
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from edge.access.entries import Entry
from edge.access.events import Event, Kind
from edge.site.sharing.membership import Ownership, changing, ownership_of
from edge.site.sharing.records import Place, Settlement, Signer
from edge.site.site import Site
from edge.store.person_table import new_id
from edge.store.state import Store

_MACHINE_ID = Path("/etc/machine-id")
_MOST_OTHERS = 20


def note_place(site: Site) -> None:
    """The site's time zone is that of its first owner, and then follows any change to the owner's."""
    store = site.store
    zone = _local_zone()
    with changing(store, ownership_of) as ours:
        machine = hmac.digest(ours.secret, _MACHINE_ID.read_bytes() if _MACHINE_ID.exists() else b"", "sha256")
        place = Place(new_id(), f"{socket.gethostname()}:{site.folder.path.resolve()}", machine[:8].hex())
        if ours.place is None or not ours.place.is_at(place):
            ours.begin_afresh()
            ours.place = place
            ours.zone = zone
        if zone and (zone != ours.zone or store.rules.get().zone is None):
            store.rules.set(zone=zone)
            store.log.append(Entry(Kind.SITE, outcome=Event.SITE_RULE_SET, detail=f"the time zone is {zone}"))
        ours.zone = zone


def _local_zone() -> str | None:
    import tzlocal  # it is in an extra

    with suppress(ZoneInfoNotFoundError, ValueError), warnings.catch_warnings(action="ignore"):
        return ZoneInfo(str(tzlocal.reload_localzone())).key
    return None


def note_signer(store: Store, ours: Ownership, signer: Signer | None) -> None:
    """Notes the signer of a head that is news.

    Whoever signed it is a rival if they knew of this place, and so came after it.
    """
    if signer is None or ours.place is None:
        return
    if signer.settlement.number > ours.settlement.number:
        ours.settlement = signer.settlement
    other = signer.place
    retired = ours.settlement.retired
    ours.others = [each for each in dict.fromkeys([*ours.others, *signer.others, other]) if each != ours.place]
    ours.others = ours.others[-_MOST_OTHERS:]
    ours.rivals = [each for each in ours.rivals if each.id not in retired]
    is_rival = ours.place in signer.others and not other.is_at(ours.place) and other.id not in retired
    if is_rival and other not in ours.rivals and not is_retired(ours):
        ours.rivals.append(other)
        store.log.append(Entry(Kind.SITE, outcome=Event.SECOND_OWNER, detail=other.where))


def is_retired(ours: Ownership) -> bool:
    return ours.place is not None and ours.place.id in ours.settlement.retired


def stand_down(store: Store) -> None:
    with changing(store, ownership_of) as ours:
        ours.rivals = []
        store.log.append(Entry(Kind.SITE, outcome=Event.STOOD_DOWN, detail=f"for {ours.settlement.kept}"))
        store.guard.set_successor(ours.settlement.kept)


def settle(site: Site) -> list[str]:
    """Keeps this machine as the owner. Returns where those are that stand down at their next exchange."""
    store = site.store
    with store.db.transaction():
        store.guard.set_successor(None)
        note_place(site)
        with changing(store, ownership_of) as ours:
            here = ours.place
            assert here
            others = [each for each in ours.others if not each.is_at(here)]
            ours.settlement = Settlement(ours.settlement.number + 1, here.where, tuple(each.id for each in others))
            ours.rivals = []
        store.guard.note_change()
        store.log.append(Entry(Kind.SITE, outcome=Event.SETTLED, detail=f"{here.where} is the only owner"))
    return list(dict.fromkeys(each.where for each in others))
