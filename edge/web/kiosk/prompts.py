"""What the screen shows in each state, in the door's language. It never shows a score or a name."""

from pathlib import Path

from msgspec import Struct

from edge.bundle.manifest import Record
from edge.door.guided import PHOTOS
from edge.door.machine import Phase, State
from edge.errors import DataError
from edge.matching.policy import MAX_CAPTURES
from edge.toml import read_settings
from edge.vision.hints import Hint

FOLDER = Path(__file__).parent / "languages"
_IN_VIEW = (Phase.LOOKING, Phase.ADVISING, Phase.TURNING, Phase.ENROLLING)


class Language(Record, frozen=True):
    words: dict[str, str]
    prompts: dict[str, tuple[str, str]]  # a headline, and a line under it


class View(Struct, frozen=True):
    key: str  # names the icon too
    headline: str
    line: str
    count: str  # which try, or which photo
    keypad: bool
    light: bool  # a white screen, to light the face


def read_language(code: str) -> Language:
    if not (path := FOLDER / f"{code.lower()}.toml").exists():
        known = ", ".join(sorted(each.stem for each in FOLDER.glob("*.toml")))
        raise DataError(f"the screen has no language {code!r}; it has {known}")
    return read_settings(path, Language)


def view_of(state: State, before: View | None, language: Language) -> View:
    phase, key, count = state.phase, str(state.phase), ""
    if phase in (Phase.GRANTING, Phase.DENYING):  # nothing is announced before it is in the log
        return before or view_of(State(), None, language)
    if phase == Phase.TURNING:
        key = f"turn-{state.claim.side}"
    elif phase in _IN_VIEW:
        key = state.hint.replace(" ", "-") if state.hint else key
        word, total = ("photo", PHOTOS) if phase == Phase.ENROLLING else ("try", MAX_CAPTURES)
        count = language.words[word].format(min(state.captures + 1, total), total)
    # Once lit, the face stays lit until the attempt ends, or the next frame would be dark again.
    light = phase in _IN_VIEW and (state.hint == Hint.TOO_DARK or bool(before and before.light))
    return View(key, *language.prompts[key], count, phase in (Phase.IDLE, Phase.DENIED, Phase.PIN), light)
