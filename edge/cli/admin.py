"""facelatch admin"""

import argparse

from edge.access.administrator import Role
from edge.cli.options import Actions, ask_secret, site_of

_ROLES = [str(each) for each in Role]
_ROLES_HELP = f"a {Role.DESK} manages people and reads the log; an {Role.ADMIN} does everything"


def configure(parser: argparse.ArgumentParser) -> None:
    actions = Actions(parser)
    add = actions.add("add", "add an administrator, and ask for their password", "name")
    add.add_argument("--role", required=True, choices=_ROLES, type=str.lower, help=_ROLES_HELP)
    actions.add("list", "each administrator, with their role")
    actions.add("password", "give an administrator a new password, and sign them out", "name")
    role = actions.add("role", "give an administrator another role, and sign them out", "name")
    role.add_argument("role", choices=_ROLES, type=str.lower, help=_ROLES_HELP)
    actions.add("remove", 'remove an administrator at once; "" is the one without a name', "name")


def run(args: argparse.Namespace) -> int:
    with site_of(args, create=args.action == "add") as site:
        administrators = site.administrators
        match args.action:
            case "add":
                name = administrators.free_name(args.name)
                administrators.add(name, Role(args.role), ask_secret("password"))
                print(f"added {name}, as {args.role}")
            case "password":
                administrator = administrators.need(args.name)
                administrators.set_password(ask_secret("password"), administrator.name)
                print(f"{administrator.label} has a new password, and is signed out")
            case "role":
                administrators.set_role(args.name, Role(args.role))
                print(f"{administrators.need(args.name).label} has the role {args.role}")
            case "remove":
                print(f"removed {administrators.remove(args.name).label}")
            case _:
                lines = [f"{each.label}: {each.role}" for each in administrators.all()]
                print("\n".join(lines) or "there are no administrators")
    return 0
