"""facelatch people"""

import argparse
from pathlib import Path

from edge.access.person import MAX_UNLOCK_SECONDS
from edge.cli.options import Actions, ask_secret, site_of, state_of
from edge.dates import day_end, day_of
from edge.errors import FacelatchError
from edge.site.backup import back_up
from edge.site.restore import Restored, restore
from edge.site.roster import Listed
from edge.site.site import Site
from edge.site.training_set import export_people
from edge.store.keys import Keys


def configure(parser: argparse.ArgumentParser) -> None:
    actions = Actions(parser)
    actions.add("list", "everybody, with their badge, state and consent")
    actions.add("add", "add a person without a face, for a badge and a PIN", "person").add_argument("--badge")
    actions.add("disable", "keep a person out", "person")
    actions.add("enable", "let them in again", "person")
    actions.add("expire", "set the last day of access, as year-month-day, or never", "person", "date")
    badge = actions.add("badge", "assign a badge or number in place of all others, or none", "person", "badge")
    one_of = badge.add_mutually_exclusive_group()
    one_of.add_argument("--add", action="store_true", help="beside the others")
    one_of.add_argument("--revoke", action="store_true", help="take this one away")
    pin = actions.add("pin", "let a person in by badge and PIN, and erase their face; asks for the PIN", "person")
    one_of = pin.add_mutually_exclusive_group()
    one_of.add_argument("--keep-face", action="store_true", help="after the badge, the face or the PIN lets them in")
    one_of.add_argument("--remove", action="store_true")
    setting = actions.add("set", "fit the door to a person's needs", "person")
    setting.add_argument(
        "--head-turn", action=argparse.BooleanOptionalAction, help="whether the door asks them for one"
    )
    setting.add_argument(
        "--unlock-seconds",
        type=int,
        metavar="N",
        help=f"a longer unlock, up to {MAX_UNLOCK_SECONDS}; 0 for the door's own",
    )
    consent = actions.add("consent", "record how a person agreed", "person", "how")
    consent.add_argument("--training", action="store_true", help="they also agree to be exported for training")
    actions.add("clear-lockout", "let a locked-out person try again", "person")
    actions.add("erase", "remove a person and all their face data", "person")
    actions.add("export", "write those who agreed to training as a data set", "dir")
    actions.add("backup", "copy the people, log and bundles, still encrypted", "file")
    restoring = actions.add("restore", "bring back what was lost, and no access that was taken away", "file")
    restoring.add_argument("--key", type=Path, metavar="FILE", help="the old door's key, on a new door")
    restoring.add_argument("--wholly", action="store_true", help="go back in everything, though it gives back access")
    restoring.add_argument("--force", action="store_true", help="take a backup of format 1 that its log speaks against")


def run(args: argparse.Namespace) -> int:
    if args.action == "restore":
        _print_restored(args.file, restore(args.file, state_of(args), args.key, wholly=args.wholly, force=args.force))
        return 0
    with site_of(args, create=args.action == "add") as site:
        print(_act(site, args))
    return 0


def _print_restored(path: Path, restored: Restored) -> None:
    print(f"merged {path} into the working store, which keeps its log" if restored.merged else f"restored {path}")
    for heading, lines in (
        ("brought back", restored.brought_back),
        ("held back", restored.held_back),
        ("note", restored.notes),
    ):
        for line in lines:
            print(f"{heading}: {line}")
    if restored.merged and not restored.brought_back:
        print("nothing had been lost")
    if restored.held_back:
        print("--wholly goes back in everything")
    if not restored.merged:
        print("access that was taken away after the backup was made may be back: check facelatch people list")
    if restored.aside:
        print(f"what was there is now in {restored.aside}, faces included: delete it when you are sure")


def _act(site: Site, args: argparse.Namespace) -> str:
    roster = site.roster
    match args.action:
        case "list":
            return _listing(site.people())
        case "export":
            return f"wrote {export_people(site.store, args.dir)} people to {args.dir}, unencrypted"
        case "backup":
            back_up(site.store, Keys.read(site.folder.key), args.file)
            return f"wrote {args.file}; it opens only with {site.folder.key}, so keep a copy of that elsewhere"
        case "add":
            roster.add(args.person, args.badge)
        case "disable" | "enable":
            roster.set_disabled(args.person, args.action == "disable")
        case "expire":
            roster.set_expiry(args.person, None if args.date.lower() == "never" else day_end(args.date))
        case "badge" if args.add:
            roster.add_badge(args.person, args.badge)
        case "badge" if args.revoke:
            roster.revoke_badge(args.person, args.badge)
        case "badge":
            roster.set_badges(args.person, [] if args.badge.lower() == "none" else [args.badge])
        case "pin":
            person = roster.need(args.person)
            roster.set_pin(person.id, None if args.remove else ask_secret("PIN"), keep_face=args.keep_face)
        case "set":
            _set(site, args)
        case "consent":
            roster.set_consent(args.person, args.how, args.training)
        case "clear-lockout":
            roster.clear_lockout(args.person)
        case "erase":
            roster.erase(args.person)
            if copies := site.folder.set_asides():
                return f"erase {args.person}: done; {', '.join(map(str, copies))} may still hold them"
    return f"{args.action} {args.person}: done"


def _set(site: Site, args: argparse.Namespace) -> None:
    if args.head_turn is None and args.unlock_seconds is None:
        raise FacelatchError("say what to set: --head-turn, --no-head-turn or --unlock-seconds N")
    with site.store.db.transaction():
        if args.head_turn is not None:
            site.roster.set_head_turn(args.person, args.head_turn)
        if args.unlock_seconds is not None:
            site.roster.set_unlock_seconds(args.person, args.unlock_seconds or None)


def _listing(people: list[Listed]) -> str:
    rows: list[tuple[str, ...]] = [("name", "badge", "by", "state", "last day", "needs", "consent")]
    for person in people:
        last_day, consent = day_of(person.until - 1) if person.until else "-", "not recorded"
        if person.consent:
            consent = f"{person.consent.note} (and training)" if person.consent.training else person.consent.note
        badges, needs = ",".join(person.badges) or "-", ", ".join(person.needs) or "-"
        rows.append((person.name, badges, person.method, person.state, last_day, needs, consent))
    if not any(person.needs for person in people):
        column = rows[0].index("needs")
        rows = [row[:column] + row[column + 1 :] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
