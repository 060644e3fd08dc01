"""The door's loudspeaker, through ALSA's program aplay."""

import logging
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from functools import lru_cache, partial

from edge.config import SoundSettings
from edge.devices.speech import Clip, Utterance, last_line, render
from edge.errors import DeviceError

_REMEMBERED_CLIPS = 64  # each takes about 150 KB
_POLL_SECONDS = 0.02
_GRACE_SECONDS = 3  # past a clip's end, after which aplay has hung


def play(clip: Clip, device: str, is_stale: Callable[[], bool] = lambda: False) -> None:
    """Returns at the clip's end, or as soon as it is stale."""
    deadline = time.monotonic() + clip.seconds + _GRACE_SECONDS
    command = ["aplay", "--quiet", f"--device={device}"]
    try:
        # Files, since a pipe to a stuck player would block.
        with tempfile.TemporaryFile() as sound, tempfile.TemporaryFile() as errors:
            sound.write(clip.wav)
            sound.seek(0)
            with subprocess.Popen(command, stdin=sound, stdout=subprocess.DEVNULL, stderr=errors) as player:
                try:
                    while player.poll() is None:
                        if is_stale():
                            return
                        if time.monotonic() > deadline:
                            raise DeviceError(f"aplay hangs on the device {device}")
                        time.sleep(_POLL_SECONDS)
                finally:
                    player.kill()
            if player.returncode:
                errors.seek(0)
                raise DeviceError(f"aplay failed on the device {device}: {last_line(errors.read())}")
    except OSError as error:
        raise DeviceError(f"cannot use aplay: {error}") from error


class Speaker:
    """Renders and plays on a thread of its own. Only the newest utterance waits, so it never falls behind."""

    def __init__(self, settings: SoundSettings, language: str) -> None:
        self._device = settings.device
        self._render = lru_cache(_REMEMBERED_CLIPS)(partial(render, language=language, settings=settings))
        self._changed = threading.Condition()
        self._stale = threading.Event()
        self._waiting: Utterance | None = None
        self._closed = False
        self._complaints: set[str] = set()
        self._thread = threading.Thread(target=self._keep_speaking, name="speaker", daemon=True)
        self._thread.start()

    def say(self, utterance: Utterance, *, interrupt: bool = True) -> None:
        """Returns at once. Without `interrupt` it follows what is playing, and gives way to what still waits."""
        with self._changed:
            if interrupt:
                self._stale.set()
            if interrupt or self._waiting is None:
                self._waiting = utterance
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._stale.set()
            self._changed.notify()
        self._thread.join(1)

    def _keep_speaking(self) -> None:
        while utterance := self._next():
            try:
                clip = self._clip_of(utterance)
                if not self._stale.is_set():
                    play(clip, self._device, self._stale.is_set)
            except Exception as error:  # the next prompt may fare better
                self._complain(error)

    def _next(self) -> Utterance | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closed)
            utterance = self._waiting
            self._waiting = None
            self._stale.clear()
            return None if self._closed else utterance

    def _clip_of(self, utterance: Utterance) -> Clip:
        """When the words fail, the tone still tells the answer."""
        try:
            return self._render(utterance)
        except DeviceError as error:
            if utterance.tone is None:
                raise
            self._complain(error)
            return self._render(Utterance(utterance.tone, ""))

    def _complain(self, error: Exception) -> None:
        """Complains once for each cause."""
        if str(error) not in self._complaints:
            self._complaints.add(str(error))
            logging.warning("sound: %s", error)
