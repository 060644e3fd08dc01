"""The run folder: what `train` leaves for `export`."""

import io
from pathlib import Path

import msgspec
import numpy as np

from edge.bundle.manifest import Calibration, EmbeddingCard, ExpertCard, Origin, Record
from edge.bundle.reader import FLOAT_TWIN, MAX_BYTES, NETWORK, SECOND_NETWORK, sha256
from edge.errors import DataError
from edge.files import read_at_most, write_atomically
from export.archive import pack_bytes
from export.assembly import Models
from export.embeddings import Embedding
from trainer.data.model import DataSet, Protocol
from trainer.data.read import join, read_data
from trainer.settings import Settings

_RECORD = "run.json"
_YUNET = "yunet.onnx"


class Recipe(Record, frozen=True):
    """What it takes to calibrate the run again."""

    data: tuple[str, ...]
    settings: Settings
    protocol: str | None = None
    images: str | None = None
    turns: str | None = None

    def read(self) -> tuple[list[DataSet], Protocol]:
        sets = [read_data(Path(path), self.settings.seed, Path(self.images or path)) for path in self.data]
        return sets, join([each.protocol(self.protocol) for each in sets])


class _Run(Record, frozen=True):
    recipe: Recipe
    origin: Origin
    experts: dict[str, ExpertCard]
    embedding: EmbeddingCard | None
    calibration: Calibration | None
    licences: dict[str, str]
    checksums: dict[str, str]
    format: int = 1
    second: EmbeddingCard | None = None


def write_run(folder: Path, models: Models, recipe: Recipe) -> None:
    files = {f"{name}.npz": pack_bytes(pack) for name, pack in models.packs.items()}
    files |= {_YUNET: models.yunet} if models.yunet else {}
    files |= models.embedding.files if models.embedding else {}
    files |= {SECOND_NETWORK: models.second.graph} if models.second else {}
    second = models.second.card if models.second else None
    card = models.embedding.card if models.embedding else None
    checksums = {name: sha256(content) for name, content in files.items()}
    run = _Run(
        recipe,
        models.origin,
        models.experts,
        card,
        models.calibration,
        models.licences,
        checksums,
        models.format,
        second,
    )
    for name, content in (files | {_RECORD: msgspec.json.format(msgspec.json.encode(run))}).items():
        write_atomically(folder / name, content)


def read_run(folder: Path) -> tuple[Models, Recipe]:
    if not (folder / _RECORD).is_file():
        raise DataError(f"{folder} is not a finished run of facelatch train: it has no {_RECORD}")
    try:
        run = msgspec.json.decode(_read(folder / _RECORD), type=_Run)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise DataError(f"{folder / _RECORD} is damaged: {error}") from error
    files = {name: _read(folder / name) for name in run.checksums}
    for name, content in files.items():
        if sha256(content) != run.checksums[name]:
            raise DataError(f"{folder / name} is damaged: it does not match its checksum in {_RECORD}")
    packs = {name: dict(np.load(io.BytesIO(files[f"{name}.npz"]))) for name in run.licences}
    embedding = Embedding(run.embedding, files[NETWORK], float_twin=files.get(FLOAT_TWIN)) if run.embedding else None
    second = Embedding(run.second, files[SECOND_NETWORK]) if run.second else None
    return Models(
        run.origin, packs, run.licences, files.get(_YUNET), embedding, run.experts, run.calibration, run.format, second
    ), run.recipe


def _read(path: Path) -> bytes:
    content = read_at_most(path, MAX_BYTES)
    if content is None:
        raise DataError(f"{path} is too large for a bundle, whose limit is {MAX_BYTES >> 20} MB")
    return content
