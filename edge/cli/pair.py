"""facelatch pair"""

import argparse
from pathlib import Path

from edge.access.entries import Entry
from edge.access.events import Event, Kind
from edge.cli.options import add_state_options, ask_secret, config_of, site_of, state_of
from edge.config import BusSettings
from edge.devices.osdp_keys import Peer, key_file, parse_key, store_key
from edge.devices.wired import from_extra
from edge.door.service import only_kiosk
from edge.errors import FacelatchError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Stop the door first. Whoever listens on the wires meanwhile learns the key, unless it is typed."
    parser.add_argument("peer", choices=("reader", "panel"), help="what is at the other end of the bus")
    parser.add_argument("--typed", action="store_true", help="ask for a key that the other end has already")
    parser.add_argument("--seconds", type=int, default=60, help="how long to wait for the other end; default: 60")
    add_state_options(parser)


def run(args: argparse.Namespace) -> int:
    config = config_of(args)
    state = state_of(args)
    table, settings = ("osdp_reader", config.osdp_reader) if args.peer == "reader" else ("panel", config.panel)
    if settings is None:
        raise FacelatchError(f"the config has no [{table}]: add it, with its port")
    with site_of(args, create=True) as site, only_kiosk(state):
        if args.typed:
            store_key(key_file(state, args.peer), parse_key(ask_secret("key")))
        else:
            _agree_key(args.peer, settings, state, args.seconds)
        site.log.append(
            Entry(
                Kind.SETTING,
                outcome=Event.READER_PAIRED if args.peer == "reader" else Event.PANEL_PAIRED,
                detail=settings.port,
            )
        )
    print(f"the key is in {key_file(state, args.peer)}; facelatch doctor tries it")
    return 0


def _agree_key(peer: Peer, settings: BusSettings, state: Path, seconds: float) -> None:
    with from_extra("osdp"):
        from edge.devices.osdp_pairing import pair_panel, pair_reader
    print(f"waiting for the {peer} on {settings.port}, at address {settings.address}", flush=True)
    (pair_reader if peer == "reader" else pair_panel)(settings, state, seconds)
