"""facelatch serve"""

import argparse
import threading
import time
from contextlib import closing, suppress

import cv2
from msgspec.structs import replace

from edge.bundle.reader import Bundle
from edge.cli.options import add_door_options, config_of, state_of
from edge.devices.watchdog import notify
from edge.door.service import until_terminated
from edge.errors import FacelatchError, StoreError
from edge.site.alerts.alerter import alerting
from edge.site.nightly import backing_up_nightly
from edge.site.sharing.background import keeping_in_step
from edge.site.site import Site
from edge.site.upkeep import Upkeep
from edge.web.api import API
from edge.web.host import Host
from edge.web.server import Server

_LOOK_SECONDS = 5


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Beside a running door, give it another port."
    parser.add_argument("--port", type=int, metavar="N", help="on 127.0.0.1; default: the config's screen.port")
    add_door_options(parser)


def run(args: argparse.Namespace) -> int:
    config = config_of(args)
    if args.port is not None:
        if not 0 <= args.port <= 65535:
            raise FacelatchError(f"a port is a number up to 65535, not {args.port}")
        config = replace(config, screen=replace(config.screen, port=args.port))
    cv2.setNumThreads(config.threads or 1)
    host = Host(state_of(args), config, Bundle.read(args.bundle) if args.bundle else None)
    Site(host.state, config, create=True).close()
    with until_terminated() as stop, closing(Server(host)) as server, keeping_in_step(host.state, config):
        addresses = [server.listen_locally(), *server.attempt_remote()]  # a running door may have that port
        for address in addresses:
            print(f"admin pages:  {address}/admin\nAPI:          {address}{API}", flush=True)
        with backing_up_nightly(host.state, config), alerting(host.state, config):
            notify("READY=1")
            _keep_up(host, stop)
    return 0


def _keep_up(host: Host, stop: threading.Event) -> None:
    """The log's retention, which a running door sees to otherwise."""
    while not stop.is_set():
        with suppress(StoreError), Site(host.state, host.config) as site:
            upkeep = Upkeep(site, time.monotonic)
            while not stop.is_set() and not site.was_replaced:
                upkeep.run_if_due()
                stop.wait(_LOOK_SECONDS)
        stop.wait(_LOOK_SECONDS)
