"""facelatch site"""

import argparse
import json
import sys
from pathlib import Path

from edge.access.modes import Mode
from edge.cli.options import Actions, site_of
from edge.dates import start_text
from edge.errors import FacelatchError
from edge.site.importing.cells import NO_LIMIT
from edge.site.sharing import joining
from edge.site.sharing.background import note_problem
from edge.site.sharing.hand_over import hand_over
from edge.site.sharing.overview import DoorStanding
from edge.site.sharing.owners import settle
from edge.site.sharing.server_address import Server, read_server
from edge.site.sharing.status import status_of
from edge.site.site import Site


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
    status = actions.add("status", "whether each door is online and has the latest change; exit 1 on any fault")
    status.add_argument("--json", action="store_true", help="the doors; this machine's own faults go to stderr")
    actions.add("settle", "keep this machine as the only owner; any other stands down at its next exchange")
    actions.add("refuse-after", "make a door refuse everybody once it is cut off for that long, or never", "hours")
    actions.add("remove", "shut a stolen or retired door out", "door")
    handing = actions.add("hand-over", "write a lone door's people and photos for the owner's people import", "dir")
    handing.add_argument("--door", metavar="NAME", help="as it is invited: those who are new there may use it alone")


def run(args: argparse.Namespace) -> int:
    if args.action == "init":
        return _init(args)
    invitation = joining.read_invitation(args.file) if args.action == "join" else None
    with site_of(args, create=invitation is not None) as site:
        if invitation:
            joining.join(site, invitation)
            print(f"this door is {invitation.name!r}, and follows {invitation.owner!r}: delete {args.file} now")
        elif args.action == "status":
            return _show_status(site, as_json=args.json)
        else:
            print(_act(site, args))
    return 0


def _init(args: argparse.Namespace) -> int:
    from edge.site.sharing.exchange import check_server  # nats-py is in an extra

    server = _server(args, None)
    check_server(server)
    with site_of(args, create=True) as site:
        joining.found(site, args.name, server)
        _sync(site)
        print(f"{args.name!r} owns the roster: invite each other door, and then make a backup")
        if old := joining.whose_pins_are_local(site):
            print(f"these PINs work at other doors only once they are set again: {', '.join(old)}")
    return 0


def _act(site: Site, args: argparse.Namespace) -> str:
    match args.action:
        case "invite":
            joining.invite(site, args.door, _server(args, joining.server_of(site, as_owner=True)), args.out)
            return f"wrote {args.out}, which is as secret as a key: on the door, run facelatch site join FILE"
        case "server":
            joining.set_server(site, _server(args, joining.server_of(site)))
        case "remove":
            joining.remove(site, args.door)
            return f"{args.door} is removed. It may still hold the templates that it had, and the hashes of the PINs"
        case "hand-over":
            done = f"wrote {hand_over(site, args.dir, args.door)} people to {args.dir}, unencrypted and without PINs"
            return done if args.door else f"{done}\nwithout --door, those who are new to the site may use all its doors"
        case "settle":
            status = status_of(site)
            if not (status and status.has_stood_down):
                _sync(site)  # an exchange finds any owner that is not known yet
            retired = settle(site)
            _sync(site)
            return "\n".join([*(f"{each} stands down at its next exchange" for each in retired), _status(site)])
        case "refuse-after":
            joining.set_refuse_after(site, _hours(args.hours))
        case "sync":
            _sync(site)
    return _status(site)


def _hours(text: str) -> float | None:
    try:
        return None if text.strip().lower() in NO_LIMIT else float(text)
    except ValueError:
        raise FacelatchError(f"give a number of hours, or never, and not {text[:40]!r}") from None


def _server(args: argparse.Namespace, known: Server | None) -> Server:
    return read_server(args.server, args.user, args.password_file, args.ca_file, known)


def _sync(site: Site) -> None:
    joining.server_of(site)  # a machine in no site is told so, and not that it lacks nats-py
    from edge.site.sharing.exchange import exchange_once

    try:
        exchange_once(site)
    except FacelatchError as error:
        note_problem(site, str(error))
        raise
    note_problem(site, None)


def _show_status(site: Site, *, as_json: bool) -> int:
    status = status_of(site)
    standing = status.standing if status else None
    if as_json:
        doors = ([standing.itself] if standing.itself else standing.doors) if standing else []
        print(json.dumps([each.as_json() for each in doors], indent=2))
        for fault in standing.faults if standing and not standing.itself else ():
            print(f"fault: {fault}", file=sys.stderr)
    else:
        print(_status(site))
    return int(bool(standing and standing.troubles))


def _status(site: Site) -> str:
    if (status := status_of(site)) is None:
        return "this machine is in no site"
    standing = status.standing
    rules = status.rules
    role = f"follows {standing.owner}" if standing.owner else "owns the roster"
    if status.has_stood_down:
        role = "owned the roster"
    lines = [f"{standing.name} {role} through {standing.server}, and holds {status.people} people"]
    if rules.zone:
        lines.append(f"every door reads schedules in the time zone {rules.zone}")
    if rules.refuse_after_hours:
        lines.append(f"a door that is cut off refuses everybody after {rules.refuse_after_hours:g} hours")
    lines += [f"fault: {each}" for each in standing.faults]
    lines += [f"conflict: {each}" for each in status.conflicts]
    return "\n".join([*lines, *map(_line, standing.doors)])


def _line(door: DoorStanding) -> str:
    heard = "never heard" if door.heard is None else f"last heard {start_text(round(door.heard))}"
    parts = [f"{door.name}: {'online' if door.is_online else 'offline'}", heard]
    parts += [door.mode] if door.mode != Mode.NORMAL else []
    parts.append("has the latest change" if door.has_latest else "lacks the latest change")
    return "; ".join([*parts, *([f"release {door.release}"] if door.release else []), *door.faults])
