import itertools
from contextlib import ExitStack

import msgspec
import numpy as np
import pytest

from edge.access.credentials import BadgeRead, Typed
from edge.config import Config
from edge.devices.replay import Replay
from edge.door.machine import Phase
from edge.door.service import assemble

WALL = np.full((112, 92, 3), 128, np.uint8)


class Rig:
    """The real loop on a recording of ten frames a second, whose scene the test changes."""

    def __init__(self, stack, state, settings):
        self.scene, self.notices = itertools.repeat(WALL), []
        self.feed = Replay(self._frames(), 0.1)
        config = msgspec.convert({"camera": {"source": "visit.avi"}, **settings}, Config)
        self.kiosk = stack.enter_context(assemble(config, state, feed=self.feed))
        self.kiosk.listeners.append(self.notices.append)
        self.pins = self.kiosk.doorway._pins
        self.wait(0.1)

    def _frames(self):
        while True:
            yield next(self.scene, WALL)

    def step(self):
        before = self.feed.now()
        self.kiosk.step(0)
        if self.feed.now() == before:
            self.feed.wait(0.1)

    def wait(self, seconds):
        end = self.feed.now() + seconds - 1e-6
        while self.feed.now() < end:
            self.step()

    def until(self, *phases):
        for _ in range(1000):
            if self.kiosk.state.phase in phases:
                return self.kiosk.state.phase
            self.step()
        raise AssertionError(f"stuck in {self.kiosk.state}")

    def show(self, claim, *frames, badge=False):
        """The last frame stays in view."""
        self.scene = itertools.chain(frames, itertools.repeat(frames[-1] if frames else WALL))
        self.kiosk.inbox.put(BadgeRead(claim) if badge else Typed(claim))
        self.step()

    def visit(self, claim, *frames, badge=False):
        self.show(claim, *frames, badge=badge)
        end = self.until(Phase.OPEN, Phase.DENIED, Phase.LOCKED_OUT, Phase.OUT_OF_SERVICE)
        self.until(Phase.IDLE, Phase.OUT_OF_SERVICE)
        return end

    @property
    def history(self):
        return [(round(time, 1), unlocked) for time, unlocked in self.pins.history]


@pytest.fixture
def start(office):
    """Starts the kiosk, after stopping the one before."""
    with ExitStack() as stack:

        def restart(**settings):
            stack.close()
            return Rig(stack, office.folder.path, settings)

        yield restart
