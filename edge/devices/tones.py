"""Short tunes that tell the door's answers apart without a word, by rhythm as well as by pitch."""

from enum import Enum

import numpy as np

from edge.arrays import Array

_GAP_SECONDS = 0.03
_FADE_SECONDS = 0.008
_LOUDNESS = 0.5


class Tone(Enum):
    """Notes as (hertz, seconds). None is so low that a small loudspeaker would lose it."""

    ACCEPT = ((523, 0.08), (659, 0.08), (784, 0.08), (1047, 0.2))
    DENY = ((330, 0.45),)
    TRY_AGAIN = ((660, 0.07), (660, 0.07))
    TURN_LEFT = ((880, 0.08), (440, 0.2))
    TURN_RIGHT = ((440, 0.08), (880, 0.2))
    PIN = ((1175, 0.04), (1175, 0.04), (1175, 0.04))
    LOCKED_OUT = ((330, 0.16), (330, 0.16), (330, 0.16))
    OUT_OF_SERVICE = ((587, 0.14), (392, 0.14), (587, 0.14), (392, 0.14))


def samples_of(tone: Tone, rate: int) -> Array:
    """The samples lie between -1 and 1. Each note fades in and out, or it would click."""
    parts = []
    for hertz, seconds in tone.value:
        times = np.arange(round(seconds * rate)) / rate
        fade = np.minimum(np.minimum(times, seconds - times) / _FADE_SECONDS, 1)
        parts += [_LOUDNESS * fade * np.sin(2 * np.pi * hertz * times), np.zeros(round(_GAP_SECONDS * rate))]
    return np.concatenate(parts)
