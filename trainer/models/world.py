"""The world group's features: computed once, kept on disk in chunks, and streamed from there."""

import io
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.random import Generator

from edge.arrays import Array
from edge.bundle.reader import Bundle, sha256
from edge.errors import DataError, FacelatchError, PhotoError
from edge.files import write_atomically
from edge.vision.face import Face
from edge.vision.features import Extractor, reads_colour
from edge.vision.locator import Locator
from trainer.data.model import Photo
from trainer.data.simulate import mirrored
from trainer.workers import chunked, in_parallel, loaded, locate, spoilt

_CHUNK = 48
_SPOILT_COPIES = 3  # of a photo, and as many of its mirror image


@dataclass(frozen=True)
class World:
    chunks: list[Path]
    colour_chunks: list[Path]  # those that hold a colour photo
    photos: list[Photo]  # those with a face, in the order of the chunks
    skipped: dict[Photo, str]

    def chunks_with(self, names: Sequence[str]) -> list[Path]:
        if reads_colour(names) and not self.colour_chunks:
            raise DataError("a colour expert needs colour photos, and those of the world group are grey")
        return self.colour_chunks if reads_colour(names) else self.chunks

    def stream(self, names: Sequence[str]) -> Iterator[Array]:
        return (read_chunk(chunk, names) for chunk in self.chunks_with(names))

    @cached_property
    def people(self) -> Array:
        return np.unique([photo.subject for photo in self.photos])

    def varied(self, name: str) -> Iterator[tuple[Array, Array]]:
        """Features of the photos and their copies, and whose each is. A mirror image counts as another person."""
        for chunk in self.chunks:
            with np.load(chunk) as arrays:
                features, person = arrays[f"varied {name}"], np.searchsorted(self.people, arrays["subjects"])
            yield features, (2 * person[:, None] + [0, 1]).repeat(1 + _SPOILT_COPIES)

    def sample(self, names: Sequence[str], limit: int, rng: Generator) -> Array:
        """About `limit` observations, drawn evenly from all the chunks."""
        each = -(-limit // len(self.chunks_with(names)))
        return np.concatenate([x[rng.permutation(len(x))[:each]] for x in self.stream(names)])


def read_chunk(chunk: Path, names: Sequence[str]) -> Array:
    """(observations, dimensions) of the named features, side by side. Grey photos teach no colour."""
    with np.load(chunk) as arrays:
        x, coloured = np.concatenate([arrays[name] for name in names], axis=1), arrays["coloured"]
    return x[coloured.repeat(len(x) // len(coloured))] if reads_colour(names) else x


@contextmanager
def feature_cache(out: Path) -> Iterator[Path]:
    """Features are face data: they outlast a run only when it is interrupted, so that it can resume."""
    cache = out.absolute() / ".features"
    cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        yield cache
    except FacelatchError:
        shutil.rmtree(cache)
        raise
    shutil.rmtree(cache)


def gather_world(
    photos: Sequence[Photo], bundle: Bundle, names: Sequence[str], varied: Sequence[str], cache: Path
) -> World:
    chunks, colour_chunks, kept = [], [], []
    skipped: dict[Photo, str] = {}
    parts = chunked(photos, _CHUNK)
    results = in_parallel(_gather, parts, "world features", bundle, names, varied, cache)
    for part, path in zip(parts, results, strict=True):
        with np.load(path) as stored:
            faults = stored["faults"].tolist()
            if stored["coloured"].any():
                colour_chunks.append(path)
        if not all(faults):
            chunks.append(path)
        kept += [photo for photo, fault in zip(part, faults, strict=True) if not fault]
        skipped |= {photo: fault for photo, fault in zip(part, faults, strict=True) if fault}
    if not kept:
        raise DataError(f"no photo of the world group can be used; the first: {skipped[photos[0]]}")
    return World(chunks, colour_chunks, kept, skipped)


class _Reader(Locator):
    def __init__(self, bundle: Bundle) -> None:
        super().__init__(bundle)
        self.extract = Extractor(bundle)


def _copies(locator: Locator, face: Face, photo: Photo, seed: int) -> Iterator[Face]:
    """The face and its mirror image, which turns to the other side, each followed by simulated poor captures."""
    for side, original in enumerate((face, Face.fit(mirrored(face.region), locator.landmarks))):
        yield original
        yield from (spoilt(locator, original, photo, seed, side, copy) for copy in range(_SPOILT_COPIES))


def _gather(photos: Sequence[Photo], bundle: Bundle, names: Sequence[str], varied: Sequence[str], cache: Path) -> Path:
    """An interrupted run finds its finished chunks again, unless a photo or a model has changed."""
    stamps = [(s.st_size, s.st_mtime_ns) for s in (each.path.stat() for each in photos if each.path.exists())]
    inputs = photos, stamps, bundle.manifest.files, names, varied, bundle.manifest.origin.seed
    path = cache / f"{sha256(repr(inputs).encode())}.npz"
    if not path.exists():
        locator = loaded(_Reader, bundle)
        found: list[Face | str] = []
        for photo in photos:
            try:
                found.append(locate(locator, photo))
            except PhotoError as error:
                found.append(str(error))
        faces = [each for each in found if isinstance(each, Face)]
        arrays = {name: np.concatenate([locator.extract(face, [name]) for face in faces]) for name in names if faces}
        if faces and varied:
            seed = bundle.manifest.origin.seed
            pairs = [(face, photo) for face, photo in zip(found, photos, strict=True) if isinstance(face, Face)]
            copies = (copy for face, photo in pairs for copy in _copies(locator, face, photo, seed))
            rows = [[locator.extract(copy, [name]) for name in varied] for copy in copies]
            arrays |= {f"varied {name}": np.array([row[i] for row in rows]) for i, name in enumerate(varied)}
            arrays["subjects"] = np.array([photo.subject for _, photo in pairs])
        arrays["coloured"] = np.array([face.coloured for face in faces], bool)
        arrays["faults"] = np.array(["" if isinstance(each, Face) else str(each) for each in found])
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **arrays)
        write_atomically(path, buffer.getvalue())
    return path
