"""facelatch site"""

import argparse
from pathlib import Path

from edge.cli.options import Actions, site_of
from edge.dates import start_text
from edge.errors import FacelatchError
from edge.site.sharing import joining
from edge.site.sharing.background import note_problem
from edge.site.sharing.hand_over import hand_over
from edge.site.sharing.membership import need_membership, ownership_of
from edge.site.sharing.overview import DoorStanding, standing_of
from edge.site.sharing.server_address import Server, read_server
from edge.site.site import Site
from edge.store.pins import works_at_every_door


def configure(parser: argparse.ArgumentParser) -> None:
    actions = Actions(parser)
    init = actions.add("init", "make this machine the owner of a site's roster")
    init.add_argument("--name", default="main", help="of this machine or its door; default: main")
    invite = actions.add("invite", "write the secret file with which one door joins", "door")
    invite.add_argument("--out", type=Path, required=True, metavar="FILE")
    moving = actions.add("server", "change this machine's address of the server, or its credentials")
    for each in (init, invite, moving):
        each.add_argument("--server", required=each is init, metavar="URL", help="nats://127.0.0.1:4222, or tls://HOST")
        each.add_argument("--user")
        each.add_argument("--password-file", type=Path, metavar="FILE")
        each.add_argument("--ca-file", type=Path, metavar="FILE", help="default: the system's authorities")
    actions.add("join", "make this door follow the owner that invited it", "file")
    actions.add("sync", "one exchange with the server; run and serve do it all the time")
    actions.add("status", "each door, when it was last heard, and whether it has the latest change")
    actions.add("remove", "shut a stolen or retired door out", "door")
    actions.add("hand-over", "write a lone door's people and photos for the owner's people import", "dir")


def run(args: argparse.Namespace) -> int:
    if args.action == "init":
        return _init(args)
    invitation = joining.read_invitation(args.file) if args.action == "join" else None
    with site_of(args, create=invitation is not None) as site:
        if invitation:
            joining.join(site.store, invitation)
            print(f"this door is {invitation.name!r}, and follows {invitation.owner!r}: delete {args.file} now")
        else:
            print(_act(site, args))
    return 0


def _init(args: argparse.Namespace) -> int:
    from edge.site.sharing.exchange import check_server  # nats-py is in an extra

    check_server(server := _server(args, None))
    with site_of(args, create=True) as site:
        joining.found(site.store, args.name, server)
        _sync(site)
        print(f"{args.name!r} owns the roster: invite each other door, and then make a backup")
        if old := [
            each.name for each in site.store.people.everyone() if each.pin and not works_at_every_door(each.pin)
        ]:
            print(f"these PINs work at other doors only once they are set again: {', '.join(old)}")
    return 0


def _act(site: Site, args: argparse.Namespace) -> str:
    store = site.store
    match args.action:
        case "invite":
            joining.invite(store, args.door, _server(args, ownership_of(store).server), args.out)
            return f"wrote {args.out}, which is as secret as a key: on the door, run facelatch site join FILE"
        case "server":
            joining.set_server(store, _server(args, need_membership(store).server))
        case "remove":
            joining.remove(store, args.door)
            return f"{args.door} is removed. It may still hold the templates that it had, and the hashes of the PINs"
        case "hand-over":
            return f"wrote {hand_over(site, args.dir)} people to {args.dir}, unencrypted and without their PINs"
        case "sync":
            _sync(site)
    return _status(site)


def _server(args: argparse.Namespace, known: Server | None) -> Server:
    return read_server(args.server, args.user, args.password_file, args.ca_file, known)


def _sync(site: Site) -> None:
    need_membership(site.store)
    from edge.site.sharing.exchange import exchange_once

    try:
        exchange_once(site)
    except FacelatchError as error:
        note_problem(site, str(error))
        raise
    note_problem(site, None)


def _status(site: Site) -> str:
    if (standing := standing_of(site.store)) is None:
        return "this machine is in no site"
    role = f"follows {standing.owner}" if standing.owner else "owns the roster"
    first = f"{standing.name} {role} through {standing.server}, and holds {site.store.people.count()} people"
    return "\n".join([first, *(f"fault: {each}" for each in standing.faults), *map(_line, standing.doors)])


def _line(door: DoorStanding) -> str:
    heard = "never heard" if door.heard is None else f"last heard {start_text(round(door.heard))}"
    latest = "has the latest change" if door.has_latest else "lacks the latest change"
    return "; ".join([f"{door.name}: {heard}", latest, *door.faults])
