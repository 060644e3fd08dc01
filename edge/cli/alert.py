"""facelatch alert"""

import argparse

from edge.cli.options import Actions, ask_secret, site_of
from edge.errors import FacelatchError
from edge.site.alerts.targets import add_target, describe, remove_target, targets_of, try_targets


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "facelatch run and facelatch serve send the alerts."
    actions = Actions(parser)
    adding = actions.add(
        "add", "send alerts to an Apprise address; with - it is asked for, and stays out of sight", "url"
    )
    adding.add_argument("--names", action="store_true", help="name the person, where an alert is about one")
    actions.add("list", "where alerts go, without the addresses")
    actions.add("remove", "send no more to that one").add_argument("number", type=int, metavar="N")
    actions.add("test", "send a trial alert to each; exit 1 if any does not take it")


def run(args: argparse.Namespace) -> int:
    with site_of(args, create=args.action == "add") as site:
        match args.action:
            case "add":
                url = ask_secret("address") if args.url == "-" else args.url
                print(f"added {describe(add_target(site, url, with_names=args.names))}")
            case "remove":
                remove_target(site, args.number)
                print(f"removed {args.number}")
            case "list":
                lines = (describe(each) + ("; it is failing" if each.is_failing else "") for each in targets_of(site))
                print("\n".join(lines) or "alerts go nowhere")
            case "test":
                if not (results := try_targets(site)):
                    raise FacelatchError("alerts go nowhere: run facelatch alert add URL")
                for target, has_gone in results:
                    print(
                        f"{describe(target)}: {'sent' if has_gone else 'not sent: check its address and the network'}"
                    )
                return int(not all(has_gone for _, has_gone in results))
    return 0
