"""facelatch setup"""

import argparse
from contextlib import suppress
from pathlib import Path

from edge.bundle.manifest import CALIBRATED_ON
from edge.bundle.reader import Bundle
from edge.cli.bundle import add_force_option, print_installed, print_rebuilt
from edge.cli.options import add_state_options, site_of, state_of
from edge.errors import BundleError
from edge.store.state import Store
from export.archive import bundle_bytes
from export.hub import MINIFASNETS, SFACE, YUNET, keep, obtain
from export.passive_models import LACKING, minifasnets_at_hand, with_passive_check
from export.variants import recommended_bundle


def configure(parser: argparse.ArgumentParser) -> None:
    add_models_option(parser)
    add_force_option(parser)
    add_state_options(parser)


def add_models_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--models",
        type=Path,
        metavar="DIR",
        help="a folder with YuNet, SFace and the two MiniFASNets under their published names; "
        "the first two come from huggingface.co if it lacks them",
    )


def run(args: argparse.Namespace) -> int:
    state = state_of(args)
    yunet, sface = obtain(YUNET, args.models), obtain(SFACE, args.models)
    minifasnets = minifasnets_at_hand(args.models)
    bundle = with_passive_check(recommended_bundle(yunet, sface), minifasnets)
    for published, content in zip((YUNET, SFACE, *MINIFASNETS), (yunet, sface, *minifasnets), strict=False):
        keep(published, content)
    with site_of(args, create=True) as site:
        store = site.store
        if _in_place(bundle, store):
            site.installer.choose_arithmetic()
            print(f"the recommended bundle is already installed in {state}")
        elif not args.force and _is_the_sites_own(store):
            site.installer.choose_arithmetic()
            print(f"kept the bundle in {state}, which was calibrated on your own people: --force replaces it")
        else:
            print_rebuilt(site.installer.install_built(bundle_bytes(bundle), force=args.force, show=print))
            print(f"installed the recommended bundle in {state}")
        print_installed(site.installer)
    if not minifasnets:
        print(LACKING)
    return 0


def _in_place(bundle: Bundle, store: Store) -> bool:
    with suppress(BundleError):  # a damaged copy is replaced
        installed = store.bundles.names()[0] == bundle.name == store.bundles.current().name
        return installed and not store.faces.lacking(bundle.model)
    return False


def _is_the_sites_own(store: Store) -> bool:
    """The shipped bundles hold no marks of names."""
    with suppress(BundleError):
        installed = store.bundles.current()
        return installed.has_pack(CALIBRATED_ON) and len(installed.pack(CALIBRATED_ON)["names"]) > 0
    return False
