"""facelatch people"""

import argparse
from pathlib import Path

from edge.cli.options import Actions, ask_secret, state_of
from edge.dates import day_end, day_of
from edge.store.backup import back_up, restore
from edge.store.dataset import export_people
from edge.store.state import Store


def configure(parser: argparse.ArgumentParser) -> None:
    actions = Actions(parser)
    actions.add("list", "everybody, with their badge, state and consent")
    actions.add("add", "add a person without a face, for a badge and a PIN", "person").add_argument("--badge")
    actions.add("disable", "keep a person out", "person")
    actions.add("enable", "let them in again", "person")
    actions.add("expire", "set the last day of access, as year-month-day, or never", "person", "date")
    actions.add("badge", "assign a badge or number, or none", "person", "badge")
    pin = actions.add("pin", "let a person in by badge and PIN, and erase their face; asks for the PIN", "person")
    pin.add_argument("--remove", action="store_true")
    consent = actions.add("consent", "record how a person agreed", "person", "how")
    consent.add_argument("--training", action="store_true", help="they also agree to be exported for training")
    actions.add("clear-lockout", "let a locked-out person try again", "person")
    actions.add("erase", "remove a person and all their face data", "person")
    actions.add("export", "write those who agreed to training as a data set", "dir")
    actions.add("backup", "copy the people, log and bundles, still encrypted", "file")
    restoring = actions.add("restore", "put a backup in place", "file")
    restoring.add_argument("--key", type=Path, metavar="FILE", help="the old door's key, on a new door")


def run(args: argparse.Namespace) -> int:
    if args.action == "restore":
        aside = restore(args.file, state_of(args), args.key)
        print(
            f"restored {args.file}"
            + (f"; what was there is now in {aside}: delete it when you are sure" if aside else "")
        )
        return 0
    with Store(state_of(args)) as store:
        print(_act(store, args))
    return 0


def _act(store: Store, args: argparse.Namespace) -> str:
    roster = store.roster
    match args.action:
        case "list":
            return _listing(store)
        case "export":
            return f"wrote {export_people(store, args.dir)} people to {args.dir}, unencrypted"
        case "backup":
            back_up(store, args.file)
            return f"wrote {args.file}; it opens only with {store.db.state / 'key'}, so keep a copy of that elsewhere"
        case "add":
            with store.db.transaction():
                roster.add(args.person)
                if args.badge:
                    roster.set_badge(args.person, args.badge)
        case "disable" | "enable":
            roster.set_disabled(args.person, args.action == "disable")
        case "expire":
            roster.set_expiry(args.person, None if args.date.lower() == "never" else day_end(args.date))
        case "badge":
            roster.set_badge(args.person, None if args.badge.lower() == "none" else args.badge)
        case "pin":
            roster.set_pin(roster.need(args.person).name, None if args.remove else ask_secret("PIN"))
        case "consent":
            roster.set_consent(args.person, args.how, args.training)
        case "clear-lockout":
            store.lockouts.clear(roster.need(args.person).name)
        case "erase":
            roster.erase(args.person)
    return f"{args.action} {args.person}: done"


def _listing(store: Store) -> str:
    rows = [("name", "badge", "by", "state", "last day", "consent")]
    for person in store.roster.everyone():
        last_day = day_of(person.expires - 1) if person.expires else "-"
        consent = (person.consent or "not recorded") + " (and training)" * person.training
        rows.append((person.name, person.badge or "-", person.method, store.standing(person), last_day, consent))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
