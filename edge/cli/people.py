"""facelatch people"""

import argparse
from collections.abc import Callable
from pathlib import Path

import msgspec
from msgspec import UNSET, UnsetType

from edge.access.doors import doors_text, read_doors
from edge.access.groups import Group
from edge.access.person import MAX_UNLOCK_SECONDS
from edge.cli import people_import, people_invite
from edge.cli.log import write_private
from edge.cli.options import Actions, ask_secret, site_of, state_of
from edge.config import Config
from edge.dates import day_end, day_start, end_text, start_text
from edge.errors import FacelatchError
from edge.site.changes import NO_CHANGES, Changes
from edge.site.data_request import export_person
from edge.site.erasure import remains_of
from edge.site.explanation import explain
from edge.site.importing.cells import NO_LIMIT
from edge.site.invitations import approve_face, remove_face
from edge.site.listing import Listed, as_json
from edge.site.nightly import back_up_site
from edge.site.restore import Restored, restore
from edge.site.schedules import NO_SCHEDULE
from edge.site.site import Site
from edge.site.training_set import export_people

_SHOWN_IF_USED = ("schedule", "doors", "from", "needs")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "A PERSON is a name, a badge or an id. A TIME is local: 2027-03-31 18:00, or a day alone."
    actions = Actions(parser)
    listing = actions.add("list", "everybody, with their badges, rules, state and consent")
    listing.add_argument("--only", type=Group, choices=list(Group), metavar="GROUP", help=", ".join(Group))
    one_of = listing.add_mutually_exclusive_group()
    one_of.add_argument("--json", action="store_true")
    one_of.add_argument("--csv", action="store_true", help="in UTF-8, as import reads it")
    people_import.configure(actions.add("import", "take people from a spreadsheet: all its rows, or none"))
    check = actions.add("check", "whether the rules would let a person or a badge in, and why; exit 1 if not", "person")
    check.add_argument("--at", metavar="TIME", help="default: now")
    check.add_argument("--door", help="in a site of several; default: this one")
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
    setting = actions.add("set", "change a person's name, rules or needs", "person")
    setting.add_argument("--name")
    setting.add_argument("--id", help="the membership system's key, or none")
    setting.add_argument("--schedule", metavar="NAME", help="or none, for any hour")
    setting.add_argument("--doors", metavar="LIST", help='only these, such as "front; workshop=SCHEDULE", or all')
    setting.add_argument("--from", dest="since", metavar="TIME", help="the first day or moment of access, or none")
    setting.add_argument("--until", metavar="TIME", help="the last day of access or the moment when it ends, or none")
    setting.add_argument(
        "--lockdown-pass", action=argparse.BooleanOptionalAction, help="they come in during a lockdown"
    )
    setting.add_argument("--badge-only-until", metavar="TIME", help="their badge needs no face until then, or none")
    setting.add_argument(
        "--head-turn", action=argparse.BooleanOptionalAction, help="whether the door asks them for one"
    )
    setting.add_argument(
        "--unlock-seconds",
        type=int,
        metavar="N",
        help=f"a longer unlock, up to {MAX_UNLOCK_SECONDS}; 0 for the door's own",
    )
    people_invite.configure(actions.add("invite", "print a one-time code each, for enrolling oneself at any door"))
    review = actions.add("review", "keep or remove a face that its person has enrolled", "person")
    review.add_argument("verdict", choices=("keep", "remove"))
    consent = actions.add("consent", "record how a person agreed", "person", "how")
    consent.add_argument("--training", action="store_true", help="they also agree to be exported for training")
    actions.add("forget-visits", "forget what this door has learnt of somebody whose face has changed", "person")
    actions.add("clear-lockout", "let a locked-out person try again", "person")
    actions.add("erase", "remove a person and their face data, and make their log entries anonymous", "person")
    actions.add("data", "write all that is held about a person as a zip", "person", "file")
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
    if args.action == "import":
        return people_import.run(args)
    with site_of(args, create=args.action == "add") as site:
        if args.action == "list" and args.csv:
            if args.only:
                raise FacelatchError("--csv writes everybody, so that an import with --sync disables nobody")
            people_import.print_csv(site)
            return 0
        if args.action == "invite":
            return people_invite.run(site, args)
        if args.action == "check":
            at = day_start(args.at) if args.at else None
            explanation = explain(site, args.person, at, args.door)
            print(explanation.text)
            return 1 if explanation.refusal else 0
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
    if restored.merged and not restored.brought_back and not restored.notes:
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
        case "list" if args.json:
            return msgspec.json.format(
                msgspec.json.encode([as_json(each) for each in roster.listed(only=args.only)])
            ).decode()
        case "list":
            return _listing(roster.listed(only=args.only), site.config) or (
                "nobody" if args.only else "nobody is enrolled"
            )
        case "export":
            return f"wrote {export_people(site, args.dir)} people to {args.dir}, unencrypted"
        case "data":
            if args.file.is_file():
                raise FacelatchError(f"{args.file} exists already: choose another name")
            write_private(args.file, [export_person(site, args.person)])
            return f"wrote {args.file}, unencrypted"
        case "backup":
            back_up_site(site, args.file)
            return f"wrote {args.file}; it opens only with {site.folder.key}, so keep a copy of that elsewhere"
        case "add":
            roster.add(args.person, Changes(badges=[args.badge] if args.badge else []))
        case "disable" | "enable":
            roster.set_disabled(args.person, args.action == "disable")
        case "expire":
            return _update(site, args.person, Changes(until=_moment(args.date, day_end)))
        case "badge" if args.add:
            roster.add_badge(args.person, args.badge)
        case "badge" if args.revoke:
            roster.revoke_badge(args.person, args.badge)
        case "badge":
            roster.update(args.person, Changes(badges=[] if args.badge.lower() == "none" else [args.badge]))
        case "pin":
            person = roster.need(args.person)
            roster.set_pin(person.id, None if args.remove else ask_secret("PIN"), keep_face=args.keep_face)
        case "set":
            return _update(site, args.person, _changes(args))
        case "consent":
            roster.update(args.person, Changes(consent=args.how, training=args.training))
        case "review":
            (approve_face if args.verdict == "keep" else remove_face)(site, args.person)
        case "forget-visits":
            site.attempts.forget_visits(roster.need(args.person))
        case "clear-lockout":
            roster.clear_lockout(args.person)
        case "erase":
            person = roster.need(args.person)
            roster.erase(person.id)
            return "; ".join([f"erase {args.person}: done", *remains_of(site, person)])
    return f"{args.action} {args.person}: done"


def _changes(args: argparse.Namespace) -> Changes:
    changes = Changes(
        name=UNSET if args.name is None else args.name,
        external_id=_unless(args.id, NO_LIMIT),
        schedule=_unless(args.schedule, NO_SCHEDULE),
        doors=UNSET if args.doors is None else read_doors(args.doors),
        since=_moment(args.since, day_start),
        until=_moment(args.until, day_end),
        badge_only_until=_moment(args.badge_only_until, day_end),
        lockdown_pass=UNSET if args.lockdown_pass is None else args.lockdown_pass,
        head_turn=UNSET if args.head_turn is None else args.head_turn,
        unlock_seconds=UNSET if args.unlock_seconds is None else args.unlock_seconds or None,
    )
    if changes == NO_CHANGES:
        raise FacelatchError("say what to set, such as --schedule NAME or --until TIME: --help lists all")
    return changes


def _unless(text: str | None, clearing: tuple[str, ...]) -> str | UnsetType | None:
    if text is None:
        return UNSET
    return None if text.strip().lower() in clearing else text


def _moment(text: str | None, read: Callable[[str], float]) -> float | UnsetType | None:
    given = _unless(text, NO_LIMIT)
    return read(given) if isinstance(given, str) else given


def _update(site: Site, who: str, changes: Changes) -> str:
    with site.roster.unchanged(who, None) as before:
        if before.has_face and changes.badge_only_until:
            raise FacelatchError(f"{before.name!r} has a face, which their badge always needs")
        after = site.roster.update(before.id, changes)
        if changes.since is not UNSET or changes.until is not UNSET:
            site.clock.vouch()
    report = f"{before.name}: {'; '.join(site.roster.differences(before, after)) or 'nothing had to change'}"
    if changes.head_turn is False and not after.pin:
        return f"{report}\nwhile a door is unsure of a face it needs their PIN: facelatch people pin NAME --keep-face"
    return report


def _cells(person: Listed, config: Config) -> dict[str, str]:
    consent = person.consent
    return {
        "name": person.name,
        "badge": ",".join(person.badges),
        "by": person.method,
        "state": person.state_in_words(face_alone=config.unlocks_by_face_alone),
        "schedule": person.schedule or "",
        "doors": doors_text(person.doors),
        "from": "" if person.since is None else start_text(person.since),
        "last day": "" if person.until is None else end_text(person.until),
        "needs": ", ".join(person.needs),
        "consent": consent.note + (" (and training)" if consent.training else "") if consent else "not recorded",
    }


def _listing(people: list[Listed], config: Config) -> str:
    table = [_cells(person, config) for person in people]
    if not table:
        return ""
    names = [name for name in table[0] if name not in _SHOWN_IF_USED or any(each[name] for each in table)]
    rows = [names, *([each[name] or "-" for name in names] for each in table)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
