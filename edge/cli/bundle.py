"""facelatch bundle"""

import argparse

from edge.cli.options import Actions, state_of
from edge.signing import make_keys
from edge.store.state import Store


def configure(parser: argparse.ArgumentParser) -> None:
    actions = Actions(parser)
    actions.add("show", "the installed bundle and its promise")
    actions.add("install", "check a signed bundle, rebuild all templates, and switch to it", "file")
    actions.add("rollback", "go back to the bundle before")
    actions.add("trust", "require this public key of every bundle from now on", "file")
    actions.add("keygen", "make a signing key, on the workstation, and its .pub for the doors", "file")


def run(args: argparse.Namespace) -> int:
    if args.action == "keygen":
        print(f"wrote {args.file}, to keep secret, and {make_keys(args.file)}, for the doors")
        return 0
    with Store(state_of(args)) as store:
        if args.action == "trust":
            store.bundles.trust(args.file)
            print(f"bundles must now be signed by the key of {args.file}")
            return 0
        if args.action != "show":
            rebuilt = store.bundles.install(args.file) if args.action == "install" else store.bundles.rollback()
            print(f"rebuilt the templates of {rebuilt} people")
        (name, previous), manifest = store.bundles.names(), store.bundles.current().manifest
    assert manifest.calibration
    print(f"bundle {name}: {', '.join(manifest.experts)}, with the {manifest.detector} detector")
    print(f"trained on {', '.join(manifest.origin.data)}; rollback goes to {previous or 'nothing'}")
    print(manifest.calibration.describe())
    return 0
