"""Protocols in the CSV lists of Idiap's Bob (`bob.bio.base.database.CSVDatabase`)."""

from collections import defaultdict
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np

from edge.errors import DataError
from edge.matching.policy import MAX_CAPTURES
from edge.table import Row, read_table
from edge.vision.albums import is_photo
from trainer.data.condition_names import ConditionNames
from trainer.data.model import DataSet, Enrolment, Photo, Protocol, Trials, visits
from trainer.progress import note

_KNOWN = {"path", "key", "subject_id", "template_id", "condition", "leye_x", "leye_y", "reye_x", "reye_y"}


def protocol_folders(root: Path) -> list[Path]:
    """`root` is one protocol's folder, or holds them, directly or one level down."""
    lists = (path for depth in range(3) for path in sorted(root.glob("*/" * depth + "dev/for_enrolling.csv")))
    return [path.parents[1] for path in lists]


def read_bob(root: Path, folders: list[Path], images: Path) -> DataSet:
    conditions = ConditionNames()

    @cache
    def by_stem(folder: Path) -> dict[str, Path]:
        return {path.stem: path for path in sorted(folder.glob("*")) if is_photo(path)}

    def templates(path: Path) -> dict[str, list[Photo]]:
        grouped = defaultdict(list)
        for row in read_table(path, ["subject_id"]) if path.exists() else ():
            name = row.path("path" if "path" in row.cells else "key")
            file = images / name
            # Bob's lists often leave the extension to the database's class.
            file = file if file.is_file() else by_stem(file.parent).get(file.name, file)
            further = tuple((column, value) for column, value in row.cells.items() if column not in _KNOWN)
            condition = conditions.of(row)
            photo = Photo(
                file,
                name,
                row.need("subject_id"),
                condition,
                further,
                _eyes(row),
                has_condition=bool(row.get("condition")),
            )
            grouped[row.get("template_id") or name].append(photo)
        return grouped

    def trials(group: Path) -> Trials:
        enrolling, probing = templates(group / "for_enrolling.csv"), templates(group / "for_probing.csv")
        enrolments = [Enrolment(name, photos[0].subject, tuple(photos)) for name, photos in enrolling.items()]
        claims = _read_matching(group / "for_matching.csv", enrolling, probing)
        probes = list(claims or dict.fromkeys(photo for photos in probing.values() for photo in photos))
        if not claims:
            return Trials(enrolments, probes, visits(probes))
        attempts = [tuple(photos[:MAX_CAPTURES]) for photos in probing.values() if photos[0] in claims]
        return Trials(enrolments, probes, attempts, claims)

    protocols = {}
    for folder in folders:
        world = [photo for each in templates(folder / "train/for_background_model.csv").values() for photo in each]
        protocol = Protocol(world, trials(folder / "dev"), trials(folder / "eval"))
        _require_disjoint(folder, protocol)
        protocols[folder.resolve().name] = protocol
    return DataSet(root, protocols)


def _eyes(row: Row) -> tuple[complex, complex] | None:
    """Bob's right eye is the person's, on the picture's left; some lists have them the other way round."""
    first, second = row.point("reye_x", "reye_y"), row.point("leye_x", "leye_y")
    if np.isnan([first, second]).any():
        return None
    if not 4 <= abs(first - second) < 1e5:
        raise DataError(f"{row.where}: the eyes are {abs(first - second):g} pixels apart")
    return (first, second) if first.real <= second.real else (second, first)


def _read_matching(
    path: Path, enrolling: dict[str, list[Photo]], probing: dict[str, list[Photo]]
) -> dict[Photo, frozenset[str]]:
    claims = defaultdict(set)
    for row in read_table(path, ["enroll_template_id", "probe_template_id"]) if path.exists() else ():
        for column, known in (("enroll_template_id", enrolling), ("probe_template_id", probing)):
            if row.need(column) not in known:
                raise DataError(f"{row.where}: no template {row.get(column)} is listed for {column}")
        for photo in probing[row.get("probe_template_id")]:
            claims[photo].add(row.get("enroll_template_id"))
    return {photo: frozenset(names) for photo, names in claims.items()}


def _require_disjoint(folder: Path, protocol: Protocol) -> None:
    """XM2VTS is closed by design: dev and eval enrol the very same clients, who also train the world model."""
    dev_clients, eval_clients = ({each.subject for each in t.enrolments} for t in (protocol.dev, protocol.eval))
    clients = dev_clients if dev_clients == eval_clients else set()
    if clients:
        note(f"{folder.name} enrols the same people in dev and eval, so its errors are optimistic for new people")
    groups = {"train": {p.subject for p in protocol.world}, "dev": protocol.dev.people, "eval": protocol.eval.people}
    for first, second in combinations(groups, 2):
        if both := groups[first] & groups[second] - clients:
            raise DataError(f"{folder}: person {min(both)} is in both {first} and {second}")
