"""facelatch run"""

import argparse
import os
import sys
from contextlib import ExitStack

import cv2
import msgspec

from edge.bundle import Bundle
from edge.cli.options import EXIT_STATUS, add_door_options, add_t_r_option, config_of, describe, state_of
from edge.devices.cameras import is_camera
from edge.door.doorway import DoorStatus
from edge.door.kiosk import Notice
from edge.door.machine import Phase, State
from edge.door.service import assemble, play, serve, until_terminated
from edge.errors import FacelatchError
from edge.matching.policy import Decision, Outcome
from edge.store.log import Entry

_PROMPTS = {
    Phase.IDLE: "ready: show a badge, or type a number or a name",
    Phase.LOOKING: "look at the camera",
    Phase.PIN: "type the PIN",
    Phase.OPEN: "welcome",
    Phase.DENIED: "denied",
    Phase.LOCKED_OUT: "locked out: too many failed attempts",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "On a recording the lock is simulated, and the exit status is the last attempt's, as for verify."
    parser.add_argument("--source", help="picamera, a camera's number, a video or a folder of frames")
    parser.add_argument("--claim", action="append", default=[], metavar="PERSON", help="make this claim, then stop")
    parser.add_argument("--liveness", action=argparse.BooleanOptionalAction, help="default: on for a camera")
    add_door_options(parser)
    add_t_r_option(parser)


def run(args: argparse.Namespace) -> int:
    config, change = config_of(args), msgspec.structs.replace
    if args.t_r is not None and not 0 <= args.t_r <= 1:
        raise FacelatchError(f"T_R must lie between 0 and 1, not {args.t_r}")
    given = {name: value for name in ("liveness", "t_r") if (value := getattr(args, name)) is not None}
    camera = change(config.camera, source=args.source or config.camera.source)
    config = change(config, camera=camera, attempts=change(config.attempts, **given))
    live = is_camera(camera.source)
    cv2.setNumThreads(config.threads)
    with ExitStack() as stack:
        stop = stack.enter_context(until_terminated())
        kiosk = stack.enter_context(assemble(config, state_of(args), Bundle.read(args.bundle) if args.bundle else None))
        kiosk.listeners.append(console := Console(quiet="NOTIFY_SOCKET" in os.environ))
        if config.lock.relay is None or not live:
            print("the lock is simulated", flush=True)
        if args.claim or not live:
            play(kiosk, args.claim or (line for line in sys.stdin if line.strip()), stop)
            return EXIT_STATUS[console.outcome]
        if config.screen.enabled:
            from edge.screen.server import serve_pages

            try:
                addresses = stack.enter_context(serve_pages(kiosk))
                print(
                    f"kiosk screen: {addresses[0]}/",
                    *(f"admin pages:  {each}/admin" for each in addresses),
                    sep="\n",
                    flush=True,
                )
            except FacelatchError as error:  # badges and the exit button must not depend on a port
                print(f"the screen and the admin pages are off: {error}", file=sys.stderr, flush=True)
        serve(kiosk, stop)
    return 0


class Console:
    """Prints prompts and decisions. As a service it prints only faults and alarms: the log has the rest."""

    def __init__(self, quiet: bool = False) -> None:
        self._quiet = quiet
        self._phase: Phase | None = None
        self._status, self._turn_to_come = DoorStatus(), False
        self.outcome = Outcome.RECAPTURE

    def __call__(self, notice: Notice) -> None:
        if isinstance(notice, State):
            self._prompt(notice)
        elif isinstance(notice, Decision):
            pending = self._turn_to_come and notice.outcome == Outcome.ACCEPT
            self._say("the face matches" if pending else describe(notice))
        elif isinstance(notice, DoorStatus):
            if notice.unlocked != self._status.unlocked:
                self._say("unlocked" if notice.unlocked else "locked")
            if notice.alarm and notice.alarm != self._status.alarm:
                print(f"alarm: {notice.alarm}", flush=True)
            self._status = notice
        elif isinstance(notice, Entry) and notice.kind == "attempt" and notice.detail != "interrupted":
            self.outcome = Outcome.ACCEPT if notice.outcome == Outcome.ACCEPT else Outcome.REJECT

    def _prompt(self, state: State) -> None:
        if state.faults and not state.starting:
            print(f"out of service: {'; '.join(state.faults)}", flush=True)
        elif state.phase == Phase.TURNING:
            self._say(f"turn your head to your {state.claim.side}")
        elif state.phase == Phase.IDLE and self._phase in (None, Phase.OUT_OF_SERVICE):
            print(_PROMPTS[Phase.IDLE], flush=True)
        elif state.phase in _PROMPTS and state.phase != Phase.IDLE:
            self._say(_PROMPTS[state.phase])
        self._phase, self._turn_to_come = state.phase, bool(state.claim.side)

    def _say(self, text: str) -> None:
        if not self._quiet:
            print(text, flush=True)
