"""Founding a site, and inviting, joining and removing its doors. None of it needs the server."""

import os
from pathlib import Path

import msgspec

from edge.access.doors import MAX_DOORS, clean_door_name
from edge.access.entries import Entry
from edge.access.events import Event, Kind
from edge.access.person import name_key
from edge.errors import FacelatchError, TakenError
from edge.files import read_at_most, write_atomically
from edge.site.sharing.membership import (
    Following,
    Invitation,
    KnownDoor,
    Ownership,
    changing,
    membership_of,
    need_membership,
    ownership_of,
    save_membership,
)
from edge.site.sharing.server_address import Server, read_server
from edge.site.site import Site
from edge.store.keys import KEY_BYTES
from edge.store.person_table import new_id
from edge.store.pins import pin_keys, set_pin_keys, works_at_every_door
from edge.store.state import Store

_MAX_INVITATION = 2**19
_MOST_HOURS = 366 * 24


def found(site: Site, name: str, server: Server) -> None:
    store = site.store
    with store.db.transaction():
        require_alone(store)
        save_membership(store, Ownership(new_id(), clean_door_name(name), server, os.urandom(KEY_BYTES)))
        store.log.append(Entry(Kind.SITE, outcome=Event.FOUNDED, detail=server.url))


def require_alone(store: Store) -> None:
    store.guard.require_owner()
    if membership_of(store):
        raise FacelatchError("this machine owns a site already: facelatch site server changes its server")


def set_server(site: Site, server: Server) -> None:
    store = site.store
    with changing(store, need_membership) as membership:
        membership.server = server
        store.log.append(Entry(Kind.SITE, outcome=Event.SERVER_SET, detail=server.url))


def set_refuse_after(site: Site, hours: float | None) -> None:
    """Sets for how long a door that is cut off goes by its roster. None is for ever."""
    store = site.store
    if hours is not None and not 1 <= hours <= _MOST_HOURS:
        raise FacelatchError(f"give from 1 to {_MOST_HOURS:,} hours, or never")
    with changing(store, ownership_of):
        store.rules.set(refuse_after_hours=hours)
        words = "goes on deciding" if hours is None else f"refuses everybody after {hours:g} hours"
        store.log.append(Entry(Kind.SITE, outcome=Event.SITE_RULE_SET, detail=f"a door that is cut off {words}"))


def invite(site: Site, name: str, server: Server, target: Path) -> None:
    store = site.store
    name = clean_door_name(name)
    with changing(store, ownership_of) as ours:
        if name_key(name) in map(name_key, store.guard.door_names):
            raise TakenError(f"there is a door {name!r} already: choose another name, or remove that one first")
        if len(ours.present) >= MAX_DOORS:
            raise FacelatchError(f"a site has at most {MAX_DOORS} doors")
        door = new_id()
        ours.doors[door] = KnownDoor(door, name)
        keys = ours.key_of(door).secret, pin_keys(store.db).secret
        invitation = Invitation(ours.site, ours.name, ours.public_key, door, name, *keys, server)
        store.guard.note_change()
        store.log.append(Entry(Kind.SITE, outcome=Event.DOOR_INVITED, detail=name))
        write_atomically(target, msgspec.json.format(msgspec.json.encode(invitation)), 0o600, replace=False)


def remove(site: Site, name: str) -> None:
    """Its last head is empty, so a door that still listens forgets everybody."""
    store = site.store
    with changing(store, ownership_of) as ours:
        door = next((each for each in ours.present if name_key(each.name) == name_key(name)), None)
        if door is None:
            raise FacelatchError(f"there is no other door {name[:40]!r}: facelatch site status lists them")
        door.removed = True
        door.faults = ()
        store.rules.set(open_hours=tuple(each for each in store.rules.get().open_hours if each.door != door.name))
        store.guard.note_change()
        store.log.append(Entry(Kind.SITE, outcome=Event.DOOR_REMOVED, detail=door.name))


def server_of(site: Site, *, as_owner: bool = False) -> Server:
    """It refuses a machine that is in no site, and with `as_owner` a follower too."""
    return (ownership_of(site.store) if as_owner else need_membership(site.store)).server


def whose_pins_are_local(site: Site) -> list[str]:
    """Names those whose PIN was set by a release that hashed it for one door alone."""
    return [each.name for each in site.roster.everyone() if each.pin and not works_at_every_door(each.pin)]


def read_invitation(path: Path) -> Invitation:
    try:
        content = (read_at_most(path, _MAX_INVITATION) or b"").decode("utf-8-sig")
        invitation = msgspec.json.decode(content, type=Invitation)
    except (ValueError, RecursionError) as error:
        raise FacelatchError(f"{path} is no invitation, or is damaged: make one with facelatch site invite") from error
    ids = (invitation.site, invitation.door)
    keys = (invitation.owner_key, invitation.key, invitation.pin_key)
    if not all(each.isascii() and each.isalnum() for each in ids) or {len(each) for each in keys} != {KEY_BYTES}:
        raise FacelatchError(f"the invitation {path} is damaged: make another with facelatch site invite")
    clean_door_name(invitation.name), clean_door_name(invitation.owner)
    return msgspec.structs.replace(invitation, server=read_server(None, None, None, None, invitation.server))


def join(site: Site, invitation: Invitation) -> None:
    """A door that was removed may join its site again, by a new invitation."""
    store = site.store
    with store.db.transaction():
        before = membership_of(store)
        if before is None:
            _require_empty(store, invitation.owner)
        elif isinstance(before, Ownership):
            raise FacelatchError("this machine owns a site, and cannot follow one too")
        elif before.site != invitation.site or before.invitation.door == invitation.door:
            raise FacelatchError(f"this door follows {before.invitation.owner!r} already, as {before.name!r}")
        sent = before.sent if before else 0
        save_membership(store, Following(invitation, invitation.server, new_id(), sent, sent))
        store.db.set("head", None)
        store.rules.confirm_roster(store.db.wall())
        set_pin_keys(store.db, invitation.pin_key)
        store.log.append(Entry(Kind.SITE, outcome=Event.JOINED, detail=f"as {invitation.name}, to {invitation.owner}"))


def _require_empty(store: Store, owner: str) -> None:
    if count := store.people.count() + len(store.schedules.by_id()):
        raise FacelatchError(
            f"this door has people or schedules of its own ({count}), which joining would replace. To bring them over, "
            f"run facelatch site hand-over DIR here, and facelatch people import DIR/people.csv on {owner!r}. "
            "Then move this state folder aside, and join again"
        )
