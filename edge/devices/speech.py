"""Turns a tone and a sentence into a WAV file's bytes, offline, with the program espeak-ng."""

import io
import subprocess
import wave
from typing import NamedTuple

import numpy as np

from edge.arrays import Array
from edge.config import SoundSettings
from edge.devices.tones import Tone, samples_of
from edge.errors import DeviceError

_RATE = 22_050  # the rate of espeak-ng's own voices
_FULL_SCALE = 2**15 - 1
_TIMEOUT_SECONDS = 5


class Utterance(NamedTuple):
    tone: Tone | None
    text: str


class Clip(NamedTuple):
    wav: bytes
    seconds: float


def render(utterance: Utterance, language: str, settings: SoundSettings) -> Clip:
    words, rate = _spoken(utterance.text, language, settings) if utterance.text else (np.zeros(0), _RATE)
    samples = np.concatenate([samples_of(utterance.tone, rate), words]) if utterance.tone else words
    file = io.BytesIO()
    with wave.open(file, "wb") as wav:
        wav.setnchannels(1)
        wav.setsampwidth(2)
        wav.setframerate(rate)
        wav.writeframes((samples * settings.volume / 100 * _FULL_SCALE).astype(np.int16).tobytes())
    return Clip(file.getvalue(), len(samples) / rate)


def _spoken(text: str, language: str, settings: SoundSettings) -> tuple[Array, int]:
    """The samples, between -1 and 1, and their rate. The text goes in on standard input, so it is never an option."""
    voice = settings.voice or language.lower()
    speed = str(settings.words_per_minute)
    command = ["espeak-ng", "-v", voice, "-s", speed, "-b", "1", "--stdin", "--stdout"]  # -b 1 is UTF-8
    try:
        result = subprocess.run(command, input=text.encode(), capture_output=True, timeout=_TIMEOUT_SECONDS, check=True)
        with wave.open(io.BytesIO(result.stdout)) as wav:
            # The header of a stream cannot know its length, and claims 2 GB.
            return np.frombuffer(wav.readframes(len(result.stdout)), np.int16) / 2**15, wav.getframerate()
    except subprocess.CalledProcessError as error:
        raise DeviceError(f"espeak-ng failed: {last_line(error.stderr)}") from error
    except (OSError, EOFError, subprocess.TimeoutExpired, wave.Error) as error:
        raise DeviceError(f"cannot use espeak-ng: {str(error) or 'it gave no sound'}") from error


def last_line(complaint: bytes) -> str:
    """Gives the last line of what a program wrote to standard error."""
    return complaint.decode(errors="replace").strip().rpartition("\n")[2] or "it gives no reason"
