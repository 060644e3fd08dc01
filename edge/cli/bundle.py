"""facelatch bundle"""

import argparse

from edge.bundle.signing import make_keys
from edge.bundle.terms import describe_terms
from edge.cli.options import Actions, site_of
from edge.site.installer import Installer


def configure(parser: argparse.ArgumentParser) -> None:
    actions = Actions(parser)
    actions.add("show", "the installed bundle and how often it admits a stranger")
    add_force_option(
        actions.add("install", "check a signed bundle, compare it with the current one, and switch", "file")
    )
    actions.add("rollback", "go back to the bundle before")
    actions.add("trust", "require this public key of every bundle from now on", "file")
    actions.add("keygen", "make a signing key, on the workstation, and its .pub for the doors", "file")


def run(args: argparse.Namespace) -> int:
    if args.action == "keygen":
        print(f"wrote {args.file}, to keep secret, and {make_keys(args.file)}, for the doors")
        return 0
    with site_of(args, create=args.action in ("trust", "install")) as site:
        if args.action == "trust":
            site.installer.trust(args.file)
            print(f"bundles must now be signed by the key of {args.file}")
            return 0
        if args.action == "install":
            print_rebuilt(site.installer.install(args.file, force=args.force, show=print))
        elif args.action == "rollback":
            print_rebuilt(site.installer.rollback())
        print_installed(site.installer)
    return 0


def add_force_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="even if it is clearly worse on this door's people")


def print_rebuilt(people: int) -> None:
    print(f"rebuilt the templates of {people} people")


def print_installed(installer: Installer) -> None:
    name, previous = installer.names()
    bundle = installer.current()
    manifest = bundle.manifest
    print(f"bundle {name}: {', '.join(manifest.experts)}, with the {manifest.detector} detector")
    print(f"trained on {', '.join(manifest.origin.data)}; rollback goes to {previous or 'nothing'}")
    if bundle.has_float_twin:
        print(f"its network runs in {'floats' if bundle.in_floats else 'integers'}, on {bundle.threads} thread(s)")
    print(bundle.describe_calibration())
    print(describe_terms(bundle))
