"""Checks of what the door has stored."""

import shutil
import time
from pathlib import Path

from edge.bundle.manifest import FORMAT
from edge.bundle.reader import Bundle
from edge.cli.doctor.verdicts import Advice, Failure
from edge.cli.log import describe_check
from edge.config import Config
from edge.door.liveness import ADD_PASSIVE_MODELS, missing_models
from edge.door.service import drives_lock
from edge.errors import FacelatchError, NoStoreError
from edge.matching.selftest import self_test
from edge.site.checkup import findings_about_people, require_sound_database, waits_for_the_clock
from edge.site.site import Site

_MOST_FINDINGS = 20
_LEAST_FREE = 200 * 2**20


def check_store(config: Config, state: Path) -> str:
    with Site(state, config) as site:
        require_sound_database(site)
    if exposed := [path for path in (site.folder.database, site.folder.key) if path.stat().st_mode & 0o077]:
        raise FacelatchError(f"other users can read {exposed[0]}: chmod 600 it")
    if shutil.disk_usage(state).free < _LEAST_FREE:
        raise FacelatchError("the disk is nearly full, and a door that cannot log does not open")
    if copies := site.folder.set_asides():
        raise Advice(f"a restore has set aside {', '.join(map(str, copies))}: delete that when you are sure")
    return f"in {state}"


def check_people(config: Config, state: Path) -> str:
    with Site(state, config) as site:
        findings = findings_about_people(site)
        count = site.roster.count()
    if findings:
        shown = [each.text for each in sorted(findings, key=lambda each: not each.grave)]
        more = f"; and {len(shown) - _MOST_FINDINGS} more" if len(shown) > _MOST_FINDINGS else ""
        raise (FacelatchError if any(each.grave for each in findings) else Advice)(
            "; ".join(shown[:_MOST_FINDINGS]) + more
        )
    return f"the records, photos and templates of {count} people are sound"


def check_log(config: Config, state: Path) -> str:
    with Site(state, config) as site:
        checked = site.log.verify()
    if checked.breaks:
        raise Advice(describe_check(checked))
    return f"{checked.entries} entries are intact"


def check_bundle(config: Config, state: Path) -> str:
    try:
        with Site(state, config) as site:
            installed = site.installer.has_installed_one
            bundle = site.installer.current()
    except NoStoreError:
        installed = False
        bundle = Bundle.read()
    if not installed and drives_lock(config):
        raise Failure("none is installed, so this door with a relay or a panel stays out of service", "facelatch setup")
    self_test(bundle)
    if missing := missing_models(config.attempts.liveness, bundle):
        raise Failure(missing, ADD_PASSIVE_MODELS)
    if not installed:
        raise Advice("the starter models pass their self-test, and are weak: facelatch setup installs better ones")
    if bundle.manifest.format < FORMAT:
        raise Advice(
            f"{bundle.name} passes its self-test, and is a format-{bundle.manifest.format} bundle, which turns many "
            "people away on another day: facelatch setup installs the recommended one"
        )
    if bundle.manifest.liveness is None:
        raise Advice(f"{bundle.name} passes its self-test, and lacks the passive check: {ADD_PASSIVE_MODELS}")
    return f"{bundle.name} passes its self-test"


def check_clock(config: Config, state: Path) -> str:
    reading = time.strftime("%Y-%m-%d %H:%M")
    with Site(state, config) as site:
        if site.clock.now().trusted:
            return reading
        is_needed = waits_for_the_clock(site)
    doubt = f"it reads {reading}, and has not been set or has gone back"
    if is_needed:
        raise FacelatchError(doubt)
    raise Advice(f"{doubt}; no rule here is about time, but nightly backups wait for it")
