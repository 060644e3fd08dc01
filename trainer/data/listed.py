"""A data set described by `faces.csv`, and perhaps `attempts.csv`."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from edge.errors import DataError
from edge.table import read_table
from trainer.data.condition_names import ConditionNames
from trainer.data.model import DataSet, Photo, Protocol, Trials, by_subject, person_key, visits

_COLUMNS = ("path", "subject", "group", "role", "condition")
_GROUPS = {"world": "world", "train": "world", "dev": "dev", "eval": "eval", "test": "eval"}
_ROLES = {"train": "train", "enroll": "enroll", "enrol": "enroll", "probe": "probe"}
# After BANCA's: the conditions that enrol, and those that probe. None stands for all.
_PROTOCOLS = {
    "Mc": ("controlled", "controlled"),
    "Ud": ("controlled", "degraded"),
    "Ua": ("controlled", "adverse"),
    "P": ("controlled", None),
    "G": (None, None),
}

Listing = dict[tuple[str, str], list[Photo]]  # by group and role


def read_listed(root: Path) -> DataSet:
    listing = _read_faces(root)
    attempts = _read_attempts(root / "attempts.csv", listing) if (root / "attempts.csv").exists() else []
    enrolling = {photo.condition for group in ("dev", "eval") for photo in listing[group, "enroll"]}
    protocols = {}
    for name, (enrol, probe) in _PROTOCOLS.items():
        enrol = enrol if enrol in enrolling else None
        dev, held_out = (_trials(listing, group, enrol, probe, attempts) for group in ("dev", "eval"))
        if name == "P" or ((dev.probes or held_out.probes) and (name != "G" or len(enrolling) > 1)):
            protocols[name] = Protocol(listing["world", "train"], dev, held_out)
    return DataSet(root, protocols)


def _read_faces(root: Path) -> Listing:
    listing: Listing = defaultdict(list)
    groups: dict[str, str] = {}
    subjects: dict[str, str] = {}
    listed: dict[str, tuple[str, ...]] = {}
    conditions = ConditionNames()
    for row in read_table(root / "faces.csv", _COLUMNS[:4]):
        name, group = row.path("path"), row.choice("group", _GROUPS)
        subject = subjects.setdefault(person_key(row.need("subject")), row.need("subject"))
        role = "train" if group == "world" else row.choice("role", _ROLES)
        if groups.setdefault(subject, group) != group:
            raise DataError(f"{row.where}: person {subject} is in both {groups[subject]} and {group}")
        if role == "train" and group != "world":
            raise DataError(f"{row.where}: a photo in {group} has the role enroll or probe, not train")
        condition = conditions.of(row)
        if name in listed:
            if listed[name] != (subject, role, condition):
                raise DataError(f"{row.where}: {name} is listed twice, in different ways")
            continue
        listed[name] = subject, role, condition
        further = tuple((column, value) for column, value in row.cells.items() if column not in _COLUMNS)
        has_condition = bool(row.get("condition"))
        listing[group, role].append(Photo(root / name, name, subject, condition, further, has_condition=has_condition))
    if not listed:
        raise DataError(f"the data set {root} is empty: faces.csv lists no photos")
    return listing


def _read_attempts(path: Path, listing: Listing) -> list[tuple[Photo, ...]]:
    probes = {photo.name: photo for group in ("dev", "eval") for photo in listing[group, "probe"]}
    attempts = []
    for row in read_table(path, ["capture1"]):
        names = [row.path(column) for column in ("capture1", "capture2", "capture3") if row.get(column)]
        if names and all(name in probes for name in names):  # a shortened faces.csv leaves others behind
            attempts.append(tuple(probes[name] for name in names))
            if len({photo.subject for photo in attempts[-1]}) > 1:
                raise DataError(f"{row.where}: an attempt's captures must be of one person")
    return attempts


def _trials(
    listing: Listing, group: str, enrol: str | None, probe: str | None, attempts: Sequence[tuple[Photo, ...]]
) -> Trials:
    enrolments = by_subject(each for each in listing[group, "enroll"] if enrol in (None, each.condition))
    probes = [each for each in listing[group, "probe"] if probe in (None, each.condition)]
    present = set(probes)
    return Trials(enrolments, probes, [each for each in attempts if present.issuperset(each)] or visits(probes))
