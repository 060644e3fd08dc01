"""Real screens and prints before `is_live`, at a camera of which nothing, its live faces or its doorway is known."""

import argparse
import itertools
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from pathlib import Path

import cv2
import numpy as np
from msgspec.structs import replace

from benchmarks.simulated_scenes import knocked, on_a_screen, relit, with_a_queue
from benchmarks.simulated_turns import filmed
from benchmarks.tally import Tally
from edge import Sample, Verifier, load_photo
from edge.arrays import Array
from edge.bundle.reader import Bundle
from edge.matching.known_camera import KnownCamera

PICTURES = "phone", "print", "tablet"
_CHANGES: dict[str, Callable[[Array], Array]] = {
    "a third of the exposure": partial(relit, gain=1 / 3),
    "twice the exposure": partial(relit, gain=2),
    "a lamp to one side": partial(relit, gain=0.8, gamma=1.4, slope=0.7),
    "a knock": partial(knocked, shift=40 - 25j, degrees=2),
}


def without_passive_check(bundle: Bundle) -> Bundle:
    return Bundle(replace(bundle.manifest, liveness=None), bundle.files)


def people_of(folder: Path, group: str) -> list[Path]:
    """Every second one is in `eval`."""
    return sorted(folder.iterdir())[1 if group == "eval" else 0 :: 2]


class Recordings:
    def __init__(self, verifier: Verifier, data: Path, group: str, every: int = 1) -> None:
        """Of a take of the webcam set, it has each so many frames."""
        self.verifier, self._data, self._every = verifier, data, every
        self.people = [each.name for each in people_of(data / "screens", group)]

    @cached_property
    def screens(self) -> dict[tuple[str, str], Sample]:
        """By person and kind, of both groups."""
        paths = sorted(self._data.glob("screens/*/*"))
        return {(path.parent.name, path.stem): self.verifier.analyze(load_photo(path)) for path in paths}

    def takes(self, kind: str) -> dict[Path, list[Array]]:
        takes = sorted(self._data.glob(f"webcam/{kind}/*/*"))
        return {take: [load_photo(path) for path in sorted(take.iterdir())[:: self._every]] for take in takes}

    def photo(self, person: str, kind: str) -> Array:
        return load_photo(self._data / "screens" / person / f"{kind}.jpg")

    def having_watched(self, frames: Iterable[Array]) -> KnownCamera:
        camera = self.verifier.camera()
        for frame in frames:
            camera.watch(frame)
        return camera

    def runs(self, frames: Iterable[Array], length: int = 3) -> list[list[Sample]]:
        samples = [self.verifier.analyze(frame) for frame in frames]
        return [samples[start : start + length] for start in range(len(samples) - length + 1)]


def knowing_nothing(recordings: Recordings) -> Tally:
    tally, is_live = Tally(), recordings.verifier.is_live
    for person in recordings.people:
        tally.add("live faces that are called pictures", is_live([recordings.screens[person, "live"]]) is False)
        for kind in PICTURES:
            tally.add(f"pictures that are live: {kind}", is_live([recordings.screens[person, kind]]))
    for take in recordings.takes("live").values():
        for run in recordings.runs(take, 1):
            tally.add("live faces that are called pictures", is_live(run) is False)
    for take in recordings.takes("prints").values():
        for run in recordings.runs(take, 1):
            tally.add("prints with their edges in view that are called pictures", is_live(run) is False)
    return tally


def knowing_live_faces(recordings: Recordings) -> Tally:
    """Those of everybody else."""
    tally = Tally()
    for person in recordings.people:
        camera = recordings.verifier.camera()
        for (other, kind), sample in recordings.screens.items():
            if kind == "live" and other != person:
                camera.note_live([sample])
        tally.add("people who are live", camera.is_live([recordings.screens[person, "live"]]))
        for kind in PICTURES:
            tally.add(f"pictures that are live: {kind}", camera.is_live([recordings.screens[person, kind]]))
    return tally


def knowing_the_doorway(recordings: Recordings) -> Tally:
    """From the first frame of a take, around the person in it. What is changed or added to a frame is simulated."""
    tally, analyze = Tally(), recordings.verifier.analyze
    for first, *later in recordings.takes("live").values():
        camera = recordings.having_watched([first])
        for length in (1, 3):
            for run in recordings.runs(later, length):
                tally.add(f"people who are live, in {length} frames", camera.is_live(run))
        for person, kind in itertools.product(recordings.people, PICTURES):
            tally.add(f"pictures that are live: {kind}", camera.is_live([recordings.screens[person, kind]]))
        for person, share in itertools.product(recordings.people, (0.6, 0.75, 0.9)):
            shown = on_a_screen(first, recordings.photo(person, "live"), share, int(person) % 11 - 5)
            tally.add(f"composited screens that are live: {share:.0%} of the height", camera.is_live([analyze(shown)]))
        for name, frames in _disturbed(recordings, later[::3]):
            for run in recordings.runs(frames):
                tally.add(f"disturbed people who keep their doorway: {name}", not camera.examine(run).lacks_doorway)
    return tally


def prints_at_a_known_doorway(recordings: Recordings) -> Tally:
    """The door has learnt the room from each other take of that day. In a print's take it has learnt the paper too."""
    tally, takes = Tally(), recordings.takes("live") | recordings.takes("prints")
    cameras = {path: recordings.having_watched(frames[:1]) for path, frames in takes.items()}
    for path, frames in recordings.takes("prints").items():
        same_day = [other for other in cameras if other != path and other.name[:5] == path.name[:5]]
        for run in recordings.runs(frames, 1) + recordings.runs(frames, 3):
            plausible = not recordings.verifier.camera().shows_a_picture(run)
            fooled = {other.parts[-3] for other in same_day if plausible and cameras[other].is_live(run)}
            tally.add("prints that are live, in the room of a live take", "live" in fooled)
            tally.add("prints that are live, in the room of another print", "prints" in fooled)
    return tally


def _disturbed(recordings: Recordings, frames: list[Array]) -> Iterator[tuple[str, list[Array]]]:
    rng = np.random.default_rng(0)
    for name, change in _CHANGES.items():
        yield name, [filmed(change(frame), rng) for frame in frames]
    faces = ((person, recordings.screens[person, "live"].face) for person in recordings.people[:2])
    others = [(recordings.photo(person, "live"), face.frontal_pupils) for person, face in faces if face]
    visitors = ((frame, recordings.verifier.analyze(frame).face) for frame in frames)
    yield "a queue", [with_a_queue(frame, face.frontal_pupils, others, rng) for frame, face in visitors if face]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds the sets screens and webcam")
    parser.add_argument("bundle", type=Path, help="with the passive check")
    parser.add_argument("--group", choices=("dev", "eval"), default="eval")
    args = parser.parse_args()
    cv2.setNumThreads(1)
    bundle = Bundle.read(args.bundle)
    recordings = Recordings(Verifier(bundle), args.data, args.group)
    for measure in (knowing_nothing, knowing_live_faces, knowing_the_doorway, prints_at_a_known_doorway):
        print(f"{measure.__name__.replace('_', ' ')}\n{measure(recordings).table()}", flush=True)
    plain = Recordings(Verifier(without_passive_check(bundle)), args.data, args.group)
    print(f"knowing the doorway, without the passive check\n{knowing_the_doorway(plain).table()}")


if __name__ == "__main__":
    main()
