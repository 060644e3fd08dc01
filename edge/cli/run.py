"""facelatch run"""

import argparse
import os
import sys
from contextlib import ExitStack

import cv2
import msgspec

from edge.bundle.reader import Bundle
from edge.cli.console import Console
from edge.cli.decisions import EXIT_STATUS
from edge.cli.options import add_door_options, add_t_r_option, config_of, state_of
from edge.devices.cameras import is_camera
from edge.door.office_sittings import OfficeSittings
from edge.door.service import assemble, drives_lock, play, serve, until_terminated
from edge.errors import FacelatchError
from edge.matching.policy import checked_t_r
from edge.site.alerts.alerter import alerting
from edge.site.nightly import backing_up_nightly
from edge.site.sharing.background import keeping_in_step
from edge.web.kiosk.voice import speak_prompts


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "On a recording the lock is simulated, and the exit status is the last attempt's, as for verify."
    parser.add_argument(
        "--source", help="picamera, a camera's number, an rtsp:// address, a video or a folder of frames"
    )
    parser.add_argument("--claim", action="append", default=[], metavar="PERSON", help="make this claim, then stop")
    parser.add_argument("--liveness", action=argparse.BooleanOptionalAction, help="default: on for a camera")
    add_door_options(parser)
    add_t_r_option(parser)


def run(args: argparse.Namespace) -> int:
    config = config_of(args)
    change = msgspec.structs.replace
    if args.t_r is not None:
        checked_t_r(args.t_r)
    camera = change(config.camera, source=args.source or config.camera.source)
    liveness = config.attempts.liveness if args.liveness is None else args.liveness
    config = change(config, camera=camera, attempts=change(config.attempts, liveness=liveness))
    live = is_camera(camera.source)
    if live and config.role == "office":
        raise FacelatchError('the config has role = "office", which has no door: run facelatch serve')
    cv2.setNumThreads(config.threads or 1)
    with ExitStack() as stack:
        stop = stack.enter_context(until_terminated())
        kiosk = stack.enter_context(assemble(config, state_of(args), Bundle.read(args.bundle) if args.bundle else None))
        kiosk.connection.t_r = args.t_r
        console = Console(quiet="NOTIFY_SOCKET" in os.environ)
        kiosk.listeners.append(console)
        sittings = OfficeSittings(kiosk) if live else None
        stack.enter_context(keeping_in_step(state_of(args), config, lambda: kiosk.status.faults_and_alarms, sittings))
        if not drives_lock(config):
            print("the lock is simulated", flush=True)
        if config.sound.enabled and live:
            try:
                stack.enter_context(speak_prompts(kiosk))
            except FacelatchError as error:
                print(f"the sound is off: {error}", file=sys.stderr, flush=True)
        if args.claim or not live:
            play(kiosk, args.claim or (line for line in sys.stdin if line.strip()), stop)
            return EXIT_STATUS[console.outcome]
        stack.enter_context(backing_up_nightly(state_of(args), config))
        stack.enter_context(alerting(state_of(args), config))
        if config.screen.enabled or config.remote_admin:
            from edge.web.api import API
            from edge.web.server import serve_pages

            for address in stack.enter_context(serve_pages(kiosk)):
                if address.startswith("http:"):
                    print(f"kiosk screen: {address}/")
                print(f"admin pages:  {address}/admin\nAPI:          {address}{API}", flush=True)
        serve(kiosk, stop)
    return 0
