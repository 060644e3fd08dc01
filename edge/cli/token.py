"""facelatch token"""

import argparse
from datetime import datetime

from edge.access.token import Scope, Token
from edge.cli.options import Actions, site_of
from edge.dates import day_of
from edge.errors import FacelatchError
from edge.site.tokens import DEFAULT_SCOPES


def configure(parser: argparse.ArgumentParser) -> None:
    actions = Actions(parser)
    actions.add("add", "make a token, and show it this once", "name").add_argument(
        "--scope",
        action="extend",
        nargs="+",
        help=f"of {', '.join(Scope)}; default: all but {Scope.UNLOCK}, {Scope.DOORS} and {Scope.ALERTS}",
    )
    actions.add("list", "each token, with its last use and its scopes")
    actions.add("revoke", "end a token at once", "name")


def run(args: argparse.Namespace) -> int:
    if args.action == "add":
        scopes = _read_scopes(args.scope) if args.scope else DEFAULT_SCOPES
        with site_of(args, create=True) as site:
            print(f"the token {args.name}, which cannot be shown again: {site.tokens.add(args.name, scopes)}")
        return 0
    with site_of(args) as site:
        if args.action == "revoke":
            site.tokens.revoke(args.name)
            print(f"revoked {args.name}")
        else:
            print("\n".join(map(_line, site.tokens.all())) or "there are no tokens")
    return 0


def _line(token: Token) -> str:
    used = (
        "never used"
        if token.last_used is None
        else f"last used {datetime.fromtimestamp(token.last_used):%Y-%m-%d %H:%M}"
    )
    return f"{token.name} (made {day_of(token.created)}, {used}): {' '.join(token.scopes)}"


def _read_scopes(given: list[str]) -> tuple[Scope, ...]:
    words = " ".join(given).replace(",", " ").split() or [""]
    if unknown := [each for each in words if each not in list(Scope)]:
        raise FacelatchError(f"there is no scope {unknown[0][:40]!r}: there are {', '.join(Scope)}")
    return tuple(map(Scope, words))
