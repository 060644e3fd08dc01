"""Which checks against pictures of faces a visitor gets."""

from typing import NamedTuple

from edge.bundle.reader import Bundle
from edge.config import Liveness

NO_PASSIVE_MODELS = 'liveness = "passive" needs the passive check, which the bundle lacks'
ADD_PASSIVE_MODELS = "facelatch setup --models DIR, with the two MiniFASNet files in DIR"


class Checks(NamedTuple):
    passive: bool
    turn: bool


def checks_for(setting: Liveness, bundle: Bundle, *, can_turn: bool) -> Checks:
    """Unless liveness is off there is always one: nobody is spared the turn when no passive check can decide."""
    if not setting:
        return Checks(passive=False, turn=False)
    if bundle.manifest.liveness is None:
        return Checks(passive=False, turn=True)
    if setting == "passive" or not can_turn:
        return Checks(passive=True, turn=False)
    return Checks(passive=setting != "turn", turn=True)


def missing_models(setting: Liveness, bundle: Bundle) -> str | None:
    return NO_PASSIVE_MODELS if setting == "passive" and bundle.manifest.liveness is None else None
