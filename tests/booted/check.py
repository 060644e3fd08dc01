"""Run by `run`, in the folder that `build` has filled. Each story starts from a new Debian."""

import re
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from PIL import Image

from tests.booted.door import ADA, CONFIG, Door
from tests.booted.machine import Machine, until

EARLIER_RELEASE = "ea59f0c"
GUEST_BADGE, UNKNOWN_BADGE = "2002", "9009"
PULSE_SECONDS = 4
SCREEN = "facelatch-screen"


def install(door: Door) -> None:
    door.install("--screen" if door.is_a_pi else "")
    door.set_up()
    door.enrol()
    door.wire()


def install_the_earlier_release(door: Door) -> None:
    door.install(commit=EARLIER_RELEASE)
    door.set_up()
    door.enrol()
    door.wire()


def _start(door: Door) -> None:
    door.machine.boot(counted=True)
    door.await_service()


def reboot(door: Door) -> None:
    """The door comes up by itself, sandboxed and locked."""
    door.machine.shut_down()
    _start(door)
    process = door.run(f"cat /proc/{door.unit('facelatch', 'MainPID')}/status")
    assert "Seccomp:\t2" in process and "NoNewPrivs:\t1" in process and "Uid:\t0" not in process
    assert door.run("cat /sys/fs/cgroup/system.slice/facelatch.service/memory.swap.max") == "0\n"
    assert door.unit("facelatch", "NRestarts") == "0" and not door.relay()


def upgrade(door: Door) -> None:
    """Under the running door, and with no options."""
    # It has no camera yet, and only the installer is to restart it.
    door.machine.write("/run/systemd/system/facelatch.service.d/patient.conf", "[Service]\nWatchdogSec=0\n")
    door.run("systemctl daemon-reload; systemctl start facelatch")
    settings, run = door.run(f"cat {CONFIG}"), door.unit("facelatch", "InvocationID")
    door.install()
    door.set_up()
    assert door.unit("facelatch", "InvocationID") != run and door.run(f"cat {CONFIG}") == settings
    assert ADA in door.run("facelatch people list")
    door.run("facelatch log verify")


def keep_the_cameras_overlay(door: Door) -> None:
    assert re.findall("^camera_auto_detect=.*", door.run("cat /boot/firmware/*.txt"), re.MULTILINE) == [
        "camera_auto_detect=0"
    ]


def _attempt(door: Door, badge: str) -> dict[str, str]:
    """Its log entry, once the door is at rest again."""
    before = len(door.log("attempt"))
    door.show_badge(badge)
    door.wait(15)  # the log is not asked meanwhile, which would take the one processor from the door
    entry = until(lambda: (entries := door.log("attempt"))[: len(entries) - before], "the visit is logged")[0]
    print(f"      {', '.join(filter(None, (entry['outcome'], entry['detail'])))}")
    return entry


def _pulse(door: Door, before: int) -> float:
    """The length of the one pulse after so many changes."""
    until(lambda: len(door.relay()) >= before + 2, "the relay goes on and off")
    on, off = door.relay()[before:]
    assert on.unlocked and not off.unlocked
    print(f"      the relay was on for {off.seconds - on.seconds:.2f} s")
    return off.seconds - on.seconds


def visit(door: Door) -> None:
    """With the default checks and times. The same face does not get in without the turn."""
    before = len(door.relay())
    door.machine.write("/run/visitor", "still")
    assert _attempt(door, ADA)["outcome"] == "reject" and len(door.relay()) == before
    door.machine.write("/run/visitor", "turns")
    entry = _attempt(door, ADA)
    assert (entry["person"], entry["outcome"]) == ("ada", "accept")
    if door.is_a_pi:
        assert abs(_pulse(door, before) - PULSE_SECONDS) < 0.3


def doctor(door: Door) -> None:
    """Offline, beside the running door."""
    status, said = door.doctor()
    assert status == 0 and "ok    service" in said and "ok    camera  frames of 640x480" in said, said
    assert not door.is_a_pi or ("ok    lock" in said and "note  clock" in said), said
    assert door.run("find . -type p") == ""

    door.run("systemctl stop camera")
    until(lambda: "out of service: camera" in door.run("journalctl --lines 5 --unit facelatch"), "the camera is missed")
    status, said = door.doctor()
    assert status == 1 and "FAIL  service" in said and "FAIL  camera" in said, said
    door.run("systemctl start camera")
    door.await_service()


def badge(door: Door) -> None:
    """One that needs no face, once the clock is set, and one that nobody holds."""
    door.run(f"facelatch people add guest --badge {GUEST_BADGE}")
    door.run("facelatch people set guest --badge-only-until $(date --date '2 days' +%F)")
    status, said = door.doctor()
    assert status == 1 and "FAIL  clock" in said, said
    before = len(door.relay())
    assert _attempt(door, UNKNOWN_BADGE)["outcome"] == "reject" and len(door.relay()) == before
    assert abs(_pulse(door, _open(door)) - PULSE_SECONDS) < 0.3


def _open(door: Door) -> int:
    """With the guest's badge. Gives the count of the relay's changes before."""
    door.run("touch /run/systemd/timesync/synchronized")
    door.wait(8)
    before = len(door.relay())
    door.show_badge(GUEST_BADGE)
    until(lambda: len(door.relay()) > before, "the relay goes on")
    return before


def _is_showing(door: Door) -> bool:
    """Whether Chromium shows the camera's picture: nothing else on the screen has so many colours."""
    door.machine.monitor("screendump screen.png -f png")
    with Image.open("screen.png") as picture:
        return picture.getcolors(5000) is None


def screen(door: Door) -> None:
    """It comes up at boot, and again when the browser dies, and when cage could not start for want of polkitd."""
    until(lambda: _is_showing(door), "the kiosk page is on the screen")
    run = door.unit(SCREEN, "InvocationID")
    door.run(
        "systemctl mask --runtime --now polkit; kill $(readlink /run/facelatch-screen/SingletonLock | cut -d- -f2)"
    )
    until(lambda: door.unit(SCREEN, "InvocationID") not in (run, ""), "the screen starts again")
    status, said = door.doctor()
    assert status == 1 and "FAIL  display" in said and not _is_showing(door), said
    door.run("systemctl unmask --runtime polkit")
    until(lambda: door.unit(SCREEN, "ActiveState") == "active" and _is_showing(door), "the screen is back")


def _stop_the_open_door(door: Door, signal: str, *, strict_gpiod: bool) -> float:
    """Gives how long the relay was on. The door must come back, and say what happened."""
    door.run(f"echo {int(not strict_gpiod)} >/sys/module/header/parameters/persist")
    run, process = door.unit("facelatch", "InvocationID"), door.unit("facelatch", "MainPID")
    before = _open(door)
    door.run(f"kill -{signal} {process}")
    seconds = _pulse(door, before)
    door.await_service(after=run)
    assert len(door.relay()) == before + 2
    assert "the lock was last seen open" in [entry["detail"] for entry in door.log("door")[:2]]
    return seconds


def kill(door: Door) -> None:
    assert _stop_the_open_door(door, "KILL", strict_gpiod=True) < PULSE_SECONDS - 1
    assert _stop_the_open_door(door, "KILL", strict_gpiod=False) < PULSE_SECONDS + 3


def hang(door: Door) -> None:
    assert PULSE_SECONDS < _stop_the_open_door(door, "STOP", strict_gpiod=True) < PULSE_SECONDS + 3


def cut_the_power(door: Door) -> None:
    """While the door is open."""
    attempts = len(door.log("attempt"))
    _open(door)
    door.wait(1)
    assert door.relay()[-1].unlocked
    door.machine.cut_power()
    _start(door)
    assert not door.relay() and len(door.log("attempt")) == attempts + 1
    assert "the lock was last seen open" in [entry["detail"] for entry in door.log("door")[:2]]
    door.run("facelatch log verify")
    assert abs(_pulse(door, _open(door)) - PULSE_SECONDS) < 0.3


def install_an_office(door: Door) -> None:
    door.install("--role office")
    door.set_up()
    door.run("facelatch password", b"a long enough password\n")


def use_the_office(door: Door) -> None:
    """It comes up by itself, with no camera."""
    door.machine.shut_down()
    door.machine.boot()
    until(lambda: door.unit("facelatch", "ActiveState") == "active", "the office is up")
    page = "import urllib.request as r; print(r.urlopen('http://127.0.0.1:8080/admin').read())"
    assert "password" in door.run(f'python3 -c "{page}"')
    status, said = door.doctor()
    assert status == 0 and "ok    service" in said and "camera" not in said, said
    assert door.unit("facelatch", "NRestarts") == "0"


Step = Callable[[Door], None]
STORIES: dict[str, dict[str, tuple[Step, ...]]] = {
    "arm64": {
        "door": (install, keep_the_cameras_overlay, reboot, visit, doctor, badge, screen, kill, hang, cut_the_power),
        "upgrade": (install_the_earlier_release, upgrade, keep_the_cameras_overlay, reboot, visit),
    },
    "amd64": {"door": (install, reboot, visit, doctor), "office": (install_an_office, use_the_office)},
}


def configure_debian(architecture: str) -> None:
    machine = Machine(architecture, Path("unconfigured.img"))
    try:
        machine.switch_on()
        machine.wait_until_off()
    finally:
        machine.cut_power()
    assert "\nconfigured\n" in machine.console, "the first boot failed: see unconfigured.log"
    machine.disk.rename("base.img")


def tell(architecture: str, story: str, only: list[str]) -> None:
    steps = {step.__name__: step for step in STORIES[architecture][story]}
    door = Door(Machine(architecture, Path(f"{story}.img")))
    if not only:
        subprocess.run(["cp", "--sparse=always", "base.img", door.machine.disk], check=True)
    try:
        if only and "reboot" in list(steps)[: list(steps).index(only[0])]:
            _start(door)
        else:
            door.machine.boot()
        for name in only or steps:
            began = time.monotonic()
            steps[name](door)
            print(f"ok    {architecture} {story}: {name.replace('_', ' ')} ({time.monotonic() - began:.0f} s)")
    finally:
        door.machine.attempt("sync")  # so that the story can go on from this disk
        door.machine.cut_power()


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    architecture, *chosen = sys.argv[1:]
    if not Path("base.img").exists():
        configure_debian(architecture)
    for story in chosen[:1] or STORIES[architecture]:
        tell(architecture, story, chosen[1:])
