"""From data sets to calibrated models."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from zlib import crc32

import numpy as np

from edge.arrays import Pack
from edge.bundle import Bundle
from edge.errors import DataError, PhotoError
from edge.manifest import ExpertCard, Origin
from edge.vision.features import reads_colour
from edge.vision.landmarks import LandmarkModel
from edge.vision.photos import load_reduced
from export.bundle import Models, build_bundle
from export.embeddings import Embedding
from trainer.calibration import with_poor_captures
from trainer.data.model import DataSet, Photo, Protocol
from trainer.data.read import read_landmarks
from trainer.eigenfaces import MAX_CROPS, average_face
from trainer.experts import train_expert, varied_features
from trainer.landmarks import MAX_PHOTOS, MIN_PHOTOS, train_landmarks
from trainer.progress import note
from trainer.promise import require_support
from trainer.scoring import require_scorable
from trainer.settings import Settings
from trainer.turns import train_turn
from trainer.world import gather_world


def require_calibration_people(protocol: Protocol, settings: Settings) -> None:
    """Refuses before the long work. Calibration checks again, on the people whose photos were usable."""
    people = protocol.dev.people
    if both := people & {photo.subject for photo in protocol.world}:
        raise DataError(f"person {min(both)} is in both world and dev: a door is calibrated on strangers to its models")
    require_support(settings.false_accept, len(people), math.comb(len(people), 2))
    require_scorable(with_poor_captures(protocol.dev), "dev")


def train_models(
    sets: Sequence[DataSet],
    photos: Sequence[Photo],
    cards: dict[str, ExpertCard],
    yunet: bytes | None,
    embedding: Embedding | None,
    settings: Settings,
    cache: Path,
    *,
    colour_optional: bool = False,
) -> tuple[Models, dict[Photo, str]]:
    """The uncalibrated models of the world photos, and the photos that had to be skipped."""
    if not photos:
        raise DataError("the data has no world group to train on")
    landmarks, licence = _landmark_model(sets, photos, settings)
    origin = Origin(tuple(each.name for each in sets), 0, 0, settings.seed)
    models = Models(origin, landmarks, dict.fromkeys(landmarks, licence), yunet, embedding, {})
    features = sorted({"pixels/gray", *(feature for card in cards.values() for feature in card.features)})
    world = gather_world(photos, build_bundle(models), features, varied_features(cards), cache)
    if colour_optional and not world.colour_chunks:
        note("the world group's photos are grey: the colour systems are left out")
        cards = {name: card for name, card in cards.items() if not reads_colour(card.features)}

    def rng(name: str) -> np.random.Generator:
        """An expert is the same whichever others are trained with it."""
        return np.random.default_rng([settings.seed, crc32(name.encode())])

    packs = {"quality": {"average_face": average_face(world.sample(["pixels/gray"], MAX_CROPS, rng("quality")))}}
    packs |= {name: train_expert(name, card, world, settings, rng(name)) for name, card in cards.items()}
    origin = Origin(origin.data, len({each.subject for each in world.photos}), len(world.photos), settings.seed)
    licences = models.licences | dict.fromkeys(packs, settings.licence)
    return replace(models, origin=origin, packs=models.packs | packs, licences=licences, experts=cards), world.skipped


def _landmark_model(
    sets: Sequence[DataSet], photos: Sequence[Photo], settings: Settings
) -> tuple[dict[str, Pack], str]:
    rng = np.random.default_rng(settings.seed)
    marked = {path: shape for each in sets for path, shape in read_landmarks(each.root).items()}
    paths = [photo.path for photo in photos if photo.path in marked]
    shapes = {}
    for index in np.sort(rng.permutation(len(paths))[:MAX_PHOTOS]):
        try:
            shapes[paths[index]] = marked[paths[index]] * load_reduced(paths[index])[1]
        except PhotoError:
            continue  # listed among the skipped when its features are gathered
    if len(shapes) >= MIN_PHOTOS:
        points = np.array(list(shapes.values()))
        landmarks = train_landmarks((load_reduced(path)[0] for path in shapes), points, rng)
        turn = train_turn((load_reduced(path)[0] for path in shapes), points, LandmarkModel(landmarks), rng)
        return {"landmarks": landmarks, "turn": turn}, settings.licence
    note(f"using the starter's landmark model: training one needs landmarks.csv for {MIN_PHOTOS} world photos")
    starter = Bundle.read()
    return {name: starter.pack(name) for name in ("landmarks", "turn")}, starter.manifest.files["landmarks.npz"].licence
