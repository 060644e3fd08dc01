"""facelatch doctor"""

import argparse
from collections.abc import Callable
from pathlib import Path

from edge.cli.doctor import hardware, network, records, running
from edge.cli.doctor.verdicts import Advice, Failure
from edge.cli.options import add_state_options, config_of, state_of
from edge.config import Config
from edge.errors import FacelatchError, NoStoreError

_ONLY_AT_A_DOOR = {"camera", "lock", "readers", "osdp", "wiegand", "panel", "bell", "display", "sound", "mqtt"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit status: 0 if no part fails, and 1 otherwise. It never unlocks the door."
    add_state_options(parser)


def run(args: argparse.Namespace) -> int:
    config = config_of(args)
    state = state_of(args)
    checks: tuple[tuple[str, Callable[[Config, Path], str], str], ...] = (
        ("service", running.check_service, "journalctl -u facelatch says why"),
        (
            "store",
            records.check_store,
            "free some space, mend the modes, or restore a backup with facelatch people restore",
        ),
        ("people", records.check_people, "restore a backup, which mends only what is damaged, or enrol them again"),
        (
            "log",
            records.check_log,
            "export it, find out who could write to the state folder, then facelatch log mark-breaks",
        ),
        ("bundle", records.check_bundle, "facelatch bundle rollback, or facelatch setup"),
        (
            "clock",
            records.check_clock,
            "connect the door to a time server; until then people with any rule about time are refused",
        ),
        ("swap", hardware.check_swap, "run firmware_config/install.sh again and reboot, or turn the swap off"),
        ("camera", hardware.check_camera, "check its cable and its lens cap, and [camera] in the config"),
        ("lock", hardware.check_lock, "run firmware_config/install.sh again and reboot; check the pins in the config"),
        ("readers", hardware.check_readers, "plug it in, and take its path from /dev/input/by-id"),
        (
            "osdp",
            hardware.check_osdp,
            "check the reader's power, its A and B wires and [osdp_reader]; then facelatch pair reader",
        ),
        ("wiegand", hardware.check_wiegand, "check the pins in [wiegand], and that this user is in the group gpio"),
        (
            "panel",
            hardware.check_panel,
            "check the A and B wires and [panel], and that the panel polls; then facelatch pair panel",
        ),
        ("bell", hardware.check_bell, "mend [doorbell] or its wiring; docs/doorbell.md has the limits"),
        ("screen", network.check_screen, "mend screen.language, or choose another screen.port"),
        (
            "display",
            running.check_display,
            "run firmware_config/install.sh --screen again; journalctl -u facelatch-screen says why",
        ),
        ("remote", network.check_remote, "mend the certificate, key, address or port of remote_admin"),
        (
            "sound",
            hardware.check_sound,
            "install espeak-ng and alsa-utils; take sound.device from aplay -L, and check sound.voice",
        ),
        (
            "site",
            network.check_site,
            "check the server and the owner; facelatch site server changes the address or the password",
        ),
        ("mqtt", network.check_mqtt, "check the broker's address, certificate and password"),
    )
    failed = False
    for name, check, remedy in checks:
        if config.role == "office" and name in _ONLY_AT_A_DOOR:
            continue
        try:
            print(f"ok    {name:8}{check(config, state)}")
        except (Advice, NoStoreError) as advice:
            print(f"note  {name:8}{advice}")
        except (FacelatchError, OSError) as error:
            failed = True
            print(f"FAIL  {name:8}{error}\n{'':14}remedy: {error.remedy if isinstance(error, Failure) else remedy}")
    return int(failed)
