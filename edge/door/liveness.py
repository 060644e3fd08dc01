"""Which checks against pictures of faces a visitor gets."""

from enum import Enum, auto
from typing import NamedTuple

from edge.bundle.reader import Bundle
from edge.config import Liveness
from edge.matching.known_camera import KnownCamera
from edge.matching.live_faces import ENOUGH_VISITS

NO_PASSIVE_MODELS = 'liveness = "passive" needs the passive check, which the bundle lacks'
ADD_PASSIVE_MODELS = "facelatch setup --models DIR, with the two MiniFASNet files in DIR"


class Turn(Enum):
    """When the visitor is asked to turn their head."""

    NEVER = auto()
    ALWAYS = auto()
    WHEN_UNSURE = auto()


class Progress(NamedTuple):
    """How far a door has got in learning its camera."""

    doorway_known: bool
    doorway_in_view: bool  # the doorway was seen at the last look between visits
    live_visits: int | None  # None without the passive check
    hands_free: bool  # whether a visitor can be found live without a head turn

    @classmethod
    def of(cls, camera: KnownCamera, *, passive: bool) -> "Progress":
        visits = camera.live_faces.count if passive else None
        return cls(camera.backdrop.known, camera.backdrop.in_view, visits, passive and camera.live_faces.known)

    @property
    def visits_needed(self) -> int:
        return ENOUGH_VISITS


def uses_passive_check(setting: Liveness, bundle: Bundle) -> bool:
    return setting in (True, "passive") and bundle.manifest.liveness is not None


def turn_for(setting: Liveness, bundle: Bundle, *, can_turn: bool) -> Turn:
    """Nobody is spared the turn where no passive check can decide."""
    if not setting:
        return Turn.NEVER
    wants_hands_free = setting == "passive" or not can_turn
    return Turn.WHEN_UNSURE if wants_hands_free and uses_passive_check(setting, bundle) else Turn.ALWAYS


def missing_models(setting: Liveness, bundle: Bundle) -> str | None:
    return NO_PASSIVE_MODELS if setting == "passive" and bundle.manifest.liveness is None else None
