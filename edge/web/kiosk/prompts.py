"""What the screen shows in each state, in the door's language. It never shows a score or a name."""

import math
from dataclasses import replace
from pathlib import Path

from msgspec import Struct

from edge.access.modes import Mode
from edge.bundle.manifest import Record
from edge.door.guided import PHOTOS
from edge.door.machine import SITTINGS, Phase, State, Step
from edge.door.trial import FRAMES
from edge.errors import DataError
from edge.matching.policy import MAX_CAPTURES
from edge.toml import read_settings
from edge.vision.hints import Hint

FOLDER = Path(__file__).parent / "languages"
_IN_VIEW = (Phase.LOOKING, Phase.ADVISING, Phase.TURNING, *SITTINGS)
_AS_IF: dict[Step | None, Phase] = {Step.PHOTOS: Phase.ENROLLING, Step.TURN: Phase.TURNING}  # they look the same


class Language(Record, frozen=True):
    words: dict[str, str]
    prompts: dict[str, tuple[str, str]]  # a headline, and a line under it


class View(Struct, frozen=True):
    key: str  # names the icon too
    headline: str
    line: str
    count: str  # it says which try, or which photo
    keypad: bool
    light: bool  # a white screen, to light the face
    secret: bool = False  # the keypad takes a PIN
    deadline: float | None = None  # the time that the screen counts down to, by the door's clock
    reach: float | None = None  # the progress of a head turn, from 0 to 1
    choice: bool = False  # Yes and No


def read_language(code: str) -> Language:
    if not (path := FOLDER / f"{code.lower()}.toml").exists():
        known = ", ".join(sorted(each.stem for each in FOLDER.glob("*.toml")))
        raise DataError(f"the screen has no language {code!r}; it has {known}")
    own = read_settings(path, Language)
    english = read_settings(FOLDER / "en.toml", Language)
    return Language(english.words | own.words, english.prompts | own.prompts)  # a file of one's own may be older


def view_of(state: State, before: View | None, language: Language) -> View:
    phase = _AS_IF.get(state.guided.step, state.phase)
    count = ""
    if phase in (Phase.GRANTING, Phase.DENYING):  # nothing is announced before it is in the log
        return before or view_of(State(), None, language)
    key = _key_of(replace(state, phase=phase))
    headline, line = language.prompts[key]
    line = state.guided.text or line
    if phase == Phase.LOCKED_OUT:
        line = line.format(_duration(state.claim.locked_for, language))
    elif phase in _IN_VIEW and state.takes_claim:
        line = line if state.hint else ""  # at the doorbell the keypad stays, and tries are not counted
    elif key == Phase.DENIED and state.hint not in (None, Hint.PICTURE_FINE) and not state.claim.by_pin:
        line = language.prompts[_key_of(replace(state, phase=Phase.ADVISING))][1]  # why the last capture would not do
    elif phase in _IN_VIEW and phase not in (Phase.TURNING, Phase.TESTING):
        word, total = ("photo", PHOTOS) if phase == Phase.ENROLLING else ("try", MAX_CAPTURES)
        count = language.words[word].format(min(state.captures + 1, total), total)
    if state.badge_dropped_until is not None and not state.faults:
        line = language.words["badge-dropped"]
    # Once lit, the face stays lit until the attempt ends, or the next frame would be dark again.
    light = phase in _IN_VIEW and (state.dark or state.hint == Hint.TOO_DARK or bool(before and before.light))
    keypad = state.takes_secret or (state.takes_claim and state.pin_guard is None and key != "held-open")
    deadline = state.deadline if state.takes_secret and phase != Phase.TURNING else None
    reach = state.reach if phase == Phase.TURNING else None
    choice = state.guided.step == Step.CONSENT
    return View(key, headline, line, count, keypad, light, state.takes_secret, deadline, reach, choice)


def _key_of(state: State) -> str:
    if state.phase == Phase.TURNING:
        return "far-enough" if state.far_enough else f"turn-{state.claim.side}"
    if state.phase == Phase.SELF_ENROLLING:
        return str(state.guided.step)
    if state.phase == Phase.TESTING and state.captures >= FRAMES:
        return "testing-turn"
    if state.phase in _IN_VIEW and state.hint == Hint.OFF_CENTRE and state.move:
        return f"move-{state.move}"
    if state.phase in _IN_VIEW and state.hint:
        return state.hint.replace(" ", "-")
    if state.phase == Phase.DENIED and state.failure:
        return str(state.failure)
    if state.phase == Phase.IDLE and state.mode != Mode.NORMAL:
        return "held-open" if state.is_held_open else "lockdown"
    if state.phase == Phase.IDLE and state.pin_guard is not None:
        return "badge-only"
    return str(state.phase)


def _duration(seconds: float, language: Language) -> str:
    """Rounded up, so that whoever waits that long can try again."""
    minutes = math.ceil(seconds / 60)
    if minutes <= 1:
        return language.words["minute"]
    if minutes < 120:
        return language.words["minutes"].format(minutes)
    return language.words["hours"].format(math.ceil(minutes / 60))
