"""The door's real loop before a camera whose film and clock are simulated."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from edge.access.credentials import Given
from edge.arrays import Array
from edge.bundle.reader import Bundle
from edge.config import Config
from edge.devices.backlog import Backlog
from edge.devices.feeds import Frame
from edge.door.kiosk import Kiosk
from edge.door.machine import Phase
from edge.door.service import assemble
from edge.matching.turn_course import Side

_ENDS = (Phase.OPEN, Phase.DENIED, Phase.LOCKED_OUT, Phase.OUT_OF_SERVICE, Phase.IDLE)
_MOST_STEPS = 5000


class FilmedFeed:
    """Its frames come whether or not the door keeps up with them, as a camera's do."""

    def __init__(self, view: Array, fps: float) -> None:
        self._apart, self._now, self._backlog = 1 / fps, 0.0, Backlog()
        self._film: Iterator[Array] = iter(())
        self._view, self.count = view, 0
        self.latest: Frame | None = None

    def show(self, frames: Iterable[Array]) -> None:
        """From the next frame on. The last stays in view."""
        self._film = iter(frames)

    def wait(self, seconds: float) -> None:
        self._now += seconds
        while (due := (self.count + 1) * self._apart) <= self._now + 1e-9:
            self._view, self.count = next(self._film, self._view), self.count + 1
            self.latest = Frame(self._view, due)
            self._backlog.add(self.latest)

    def now(self) -> float:
        return self._now

    def next(self, after: float) -> Frame | None:
        if self.lately(after) is None:
            self._await_a_frame()
        self._backlog.clear()
        return self.lately(after)

    def following(self, after: float) -> Frame | None:
        if (frame := self._backlog.take(after)) is None:
            self._await_a_frame()
        return frame or self._backlog.take(after)

    def lately(self, after: float) -> Frame | None:
        return self.latest if self.latest and self.latest.time > after else None

    def _await_a_frame(self) -> None:
        self.wait((self.count + 1) * self._apart - self._now)

    def fault(self) -> str | None:
        return None

    def steer(self, stops: float) -> None:
        pass

    def close(self) -> None:
        pass


class FilmedDoor:
    def __init__(self, kiosk: Kiosk, feed: FilmedFeed) -> None:
        self.kiosk, self.feed = kiosk, feed
        self.cost: Callable[[float], float] = lambda _: 0.001  # a step's simulated seconds, from its real ones

    def step(self) -> None:
        began = time.perf_counter()
        self.kiosk.step(0)
        self.feed.wait(self.cost(time.perf_counter() - began))

    def idle(self, view: Array, seconds: float) -> None:
        """With that in view, and no claim."""
        self.feed.show([view])
        for _ in range(round(2 * seconds)):
            self.feed.wait(0.5)
            self.kiosk.step(0)

    def until(self, *phases: Phase) -> Phase:
        for _ in range(_MOST_STEPS):
            self.step()
            if self.kiosk.state.phase in phases:
                return self.kiosk.state.phase
            if self.kiosk.state.phase not in (Phase.LOOKING, Phase.TURNING, Phase.GRANTING, Phase.DENYING):
                self.feed.wait(0.1)
        raise RuntimeError(f"the door is stuck in {self.kiosk.state}")

    def visit(self, given: Given, frames: Iterable[Array], turn: Iterable[Array] = (), side: Side = Side.LEFT) -> Phase:
        """How it ends. The `frames` begin with the claim, and the `turn` when the door asks for one to that side."""
        self.kiosk.choose_side = lambda: side
        self.feed.show(frames)
        self.kiosk.inbox.put(given)
        if (end := self.until(Phase.TURNING, *_ENDS)) == Phase.TURNING:
            self.feed.show(turn)
            end = self.until(*_ENDS)
        return end

    def come_to_rest(self, view: Array) -> None:
        """With that in view, and for so long that earlier failures slow no visit."""
        self.feed.show([view])
        while self.kiosk.state.phase != Phase.IDLE:
            self.idle(view, 0.5)
        self.feed.wait(300)
        self.idle(view, 0.5)


@contextmanager
def filmed_door(
    state: Path, config: Config, bundle: Bundle | None, view: Array, fps: float = 15
) -> Iterator[FilmedDoor]:
    """It has watched the `view` for two seconds."""
    feed = FilmedFeed(view, fps)
    with assemble(config, state, bundle, feed) as kiosk:
        door = FilmedDoor(kiosk, feed)
        door.idle(view, 2)
        yield door
