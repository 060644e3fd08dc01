"""Tells the kinds of data set apart, and joins several into one."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from edge.arrays import Array
from edge.errors import DataError
from edge.table import read_table
from edge.vision.landmarks import POINTS, PUPILS
from trainer.data.bob import protocol_folders, read_bob
from trainer.data.folders import read_folders
from trainer.data.listed import read_listed
from trainer.data.model import DataSet, Enrolment, Photo, Protocol, Trials
from trainer.progress import note

_MUCT_POINTS = 76


def read_data(root: Path, seed: int = 0, images: Path | None = None) -> DataSet:
    if not root.is_dir():
        raise DataError(f"there is no data set folder {root}")
    root, images = root.absolute(), images and images.absolute()  # a worker has another working folder
    if (root / "faces.csv").exists():
        return read_listed(root)
    if protocols := protocol_folders(root):
        return read_bob(root, protocols, images or root)
    return read_folders(root, seed)


def read_landmarks(root: Path) -> dict[Path, Array]:
    """Shapes by photo, NaN where a point is hidden. Only MUCT's markup can train the landmark model."""
    path = root / "landmarks.csv"
    shapes = {}
    for row in read_table(path, ["path", "x0", "y0"]) if path.exists() else ():
        if f"x{_MUCT_POINTS}" in row.cells or f"x{POINTS - 1}" not in row.cells:
            note(f"{path} is not in MUCT's markup of {POINTS} or {_MUCT_POINTS} points, and is not used")
            return {}
        shape = np.array([row.point(f"x{i}", f"y{i}") for i in range(POINTS)])
        shape[np.isnan(shape)] = complex(np.nan, np.nan)
        if abs(shape[PUPILS[0]] - shape[PUPILS[1]]) > 1:
            shapes[root / row.path("path")] = shape
    return shapes


def join(protocols: Sequence[Protocol]) -> Protocol:
    """People of different sets are different people, at different sites."""
    if len(protocols) == 1:
        return protocols[0]
    world = [_tagged(photo, i) for i, each in enumerate(protocols) for photo in each.world]
    return Protocol(world, _joined([each.dev for each in protocols]), _joined([each.eval for each in protocols]))


def _tagged(photo: Photo, index: int) -> Photo:
    return replace(photo, subject=f"{index}/{photo.subject}", site=index)


def _joined(groups: list[Trials]) -> Trials:
    enrolments, attempts = [], []
    claims: dict[Photo, frozenset[str]] = {}
    for i, trials in enumerate(groups):
        for each in trials.enrolments:
            photos = tuple(_tagged(photo, i) for photo in each.photos)
            enrolments.append(Enrolment(f"{i}/{each.name}", f"{i}/{each.subject}", photos))
        attempts += [tuple(_tagged(photo, i) for photo in attempt) for attempt in trials.attempts]
        claims |= {_tagged(probe, i): frozenset(f"{i}/{n}" for n in names) for probe, names in trials.claims.items()}
    probes = [_tagged(probe, i) for i, trials in enumerate(groups) for probe in trials.probes]
    return Trials(enrolments, probes, attempts, claims)


def as_one_site(groups: list[Trials]) -> Trials:
    """Everybody claims everybody, whichever set they are from."""
    return groups[0] if len(groups) == 1 else _joined(groups).changing(lambda photo: replace(photo, site=0))
