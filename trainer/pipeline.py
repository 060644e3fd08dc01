"""From data sets to calibrated models."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from zlib import crc32

import numpy as np

from edge.arrays import Array, Pack
from edge.bundle.manifest import TRAINED_ON, ExpertCard, Origin
from edge.bundle.reader import Bundle
from edge.errors import DataError, PhotoError
from edge.vision.embedding import face_chip, network_input
from edge.vision.features import reads_colour
from edge.vision.locator import Locator
from edge.vision.photos import load_reduced
from export.assembly import Models, build_bundle
from export.embeddings import SFACE, Embedding
from export.graphs.quantise import measure_ranges
from export.variants import recommended_pack
from trainer.calibration.calibrate import with_poor_captures
from trainer.calibration.group_scores import require_scorable
from trainer.calibration.threshold import require_support
from trainer.data.marks import marks_of
from trainer.data.masks import MaskPhoto
from trainer.data.model import DataSet, Photo, Protocol
from trainer.data.read import read_landmarks
from trainer.data.turns import TurnedPhoto
from trainer.models.expert_training import is_fused, train_expert, varied_features
from trainer.models.landmark_training import MAX_PHOTOS, MIN_PHOTOS, train_landmarks
from trainer.models.posed_shapes import posed_shapes
from trainer.models.principal_components import MAX_CROPS, average_face
from trainer.models.turn_training import FURTHEST_PAN, marked_examples, train_turn, turned_examples
from trainer.models.wear_training import train_wear
from trainer.models.world import gather_world
from trainer.progress import note
from trainer.settings import Settings
from trainer.workers import faces_of

_RANGE_PHOTOS = 200
_LEAST_POSED = 100  # photos
_NEARLY_FRONTAL = 15  # degrees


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
    second: Embedding | None = None,
    turns: Sequence[TurnedPhoto] = (),
) -> tuple[Models, dict[Photo, str]]:
    """The uncalibrated models of the world photos, and the photos that had to be skipped."""
    vision = train_vision(sets, photos, yunet, settings, wear=is_fused(cards) and not colour_optional, turns=turns)
    vision = replace(vision, second=second)
    if embedding and embedding.card == SFACE and not settings.from_scratch:
        youth, licence = recommended_pack("youth")
        vision = vision.adding({"youth": youth}, licence)
    return train_experts(vision, photos, cards, embedding, settings, cache, colour_optional=colour_optional)


def train_vision(
    sets: Sequence[DataSet],
    photos: Sequence[Photo],
    yunet: bytes | None,
    settings: Settings,
    *,
    wear: bool,
    turns: Sequence[TurnedPhoto] = (),
    masks: Sequence[MaskPhoto] = (),
) -> Models:
    """The models that come before any expert. A set that is too small for one gets the starter's."""
    if not photos:
        raise DataError("the data has no world group to train on")
    origin = Origin(tuple(each.name for each in sets), 0, 0, settings.seed)
    models = _landmark_models(Models(origin, {}, {}, yunet, None, {}), sets, photos, turns, settings)
    if not wear:
        return models
    if masks or settings.from_scratch:
        turned = [
            Photo(each.path, "/".join(each.path.parts[-3:]), each.person)
            for each in turns
            if abs(each.pan) <= _NEARLY_FRONTAL
        ]
        bare = [*photos, *turned] if settings.from_scratch else photos
        pack = train_wear(bare, masks, build_bundle(models), _rng(settings, "wear"))
        return models.adding({"wear": pack}, settings.licence)
    # A model of drawn masks alone misses real ones that the starter's sees.
    starter = Bundle.read()
    return models.adding({"wear": starter.pack("wear")}, starter.manifest.files["wear.npz"].licence)


def train_experts(
    models: Models,
    photos: Sequence[Photo],
    cards: dict[str, ExpertCard],
    embedding: Embedding | None,
    settings: Settings,
    cache: Path,
    *,
    colour_optional: bool = False,
) -> tuple[Models, dict[Photo, str]]:
    if embedding and embedding.awaits_ranges:
        ranges = _ranges(embedding, Locator(build_bundle(models)), photos, _rng(settings, "ranges"))
        models, embedding = models.adding({"ranges": ranges}, settings.licence), embedding.in_integers(ranges)
    models = replace(models, embedding=embedding)
    features = sorted({"pixels/gray", *(feature for card in cards.values() for feature in card.features)})
    world = gather_world(photos, build_bundle(models), features, varied_features(cards), cache)
    if colour_optional and not world.colour_chunks:
        note("the world group's photos are grey: the colour systems are left out")
        cards = {name: card for name, card in cards.items() if not reads_colour(card.features)}
    crops = world.sample(["pixels/gray"], MAX_CROPS, _rng(settings, "quality"))
    packs = {"quality": {"average_face": average_face(crops)}, TRAINED_ON: marks_of(world.photos)}
    packs |= {name: train_expert(name, card, world, settings, _rng(settings, name)) for name, card in cards.items()}
    origin = Origin(models.origin.data, len(world.people), len(world.photos), settings.seed)
    return replace(models.adding(packs, settings.licence), origin=origin, experts=cards), world.skipped


def _rng(settings: Settings, name: str) -> np.random.Generator:
    """A model is the same whichever others are trained with it."""
    return np.random.default_rng([settings.seed, crc32(name.encode())])


def _ranges(embedding: Embedding, locator: Locator, photos: Sequence[Photo], rng: np.random.Generator) -> Pack:
    """Of the network's layers, over world faces and as many simulated captures."""
    drawn = [photos[i] for i in rng.permutation(len(photos))[:_RANGE_PHOTOS].tolist()]
    faces = faces_of(locator, [*drawn, *(replace(photo, spoilt=1) for photo in drawn)])
    if not faces:
        raise DataError("no photo of the world group shows a face")
    return measure_ranges(embedding.graph, (network_input(embedding.card, face_chip(embedding.card, f)) for f in faces))


def _landmark_models(
    bare: Models, sets: Sequence[DataSet], photos: Sequence[Photo], turns: Sequence[TurnedPhoto], settings: Settings
) -> Models:
    """With the landmark model and the turn model."""
    rng = np.random.default_rng(settings.seed)
    shapes = _marked_shapes(sets, photos, rng)
    if len(shapes) < MIN_PHOTOS and settings.from_scratch:
        shapes = _posed_shapes(bare, photos, turns, rng)
    elif len(shapes) < MIN_PHOTOS:
        note(
            "using the starter's landmark model, which is for research only: training one needs --from-scratch, "
            f"or landmarks.csv for {MIN_PHOTOS} world photos"
        )
        starter = Bundle.read()
        packs = {name: starter.pack(name) for name in ("landmarks", "turn")}
        return bare.adding(packs, starter.manifest.files["landmarks.npz"].licence)
    landmarks = train_landmarks((load_reduced(path)[0] for path in shapes), np.array(list(shapes.values())), rng)
    models = bare.adding({"landmarks": landmarks}, settings.licence)
    locator = Locator(build_bundle(models))
    examples = marked_examples(shapes) + turned_examples(turns, locator)
    return models.adding({"turn": train_turn(examples, locator.landmarks, rng)}, settings.licence)


def _posed_shapes(
    models: Models, photos: Sequence[Photo], turns: Sequence[TurnedPhoto], rng: np.random.Generator
) -> dict[Path, Array]:
    if not (models.yunet and turns):
        raise DataError("without landmarks.csv, --from-scratch needs YuNet, and --turns DIR with heads that turn")
    paths = [*(each.path for each in photos), *(each.path for each in turns if abs(each.pan) <= FURTHEST_PAN)]
    shapes = posed_shapes([paths[i] for i in np.sort(rng.permutation(len(paths))[:MAX_PHOTOS])], models.yunet)
    if len(shapes) < _LEAST_POSED:
        raise DataError(f"--from-scratch needs {_LEAST_POSED} photos with a clear face, and there are {len(shapes)}")
    return shapes


def _marked_shapes(sets: Sequence[DataSet], photos: Sequence[Photo], rng: np.random.Generator) -> dict[Path, Array]:
    marked = {path: shape for each in sets for path, shape in read_landmarks(each.root).items()}
    paths = [photo.path for photo in photos if photo.path in marked]
    shapes = {}
    for index in np.sort(rng.permutation(len(paths))[:MAX_PHOTOS]):
        try:
            shapes[paths[index]] = marked[paths[index]] * load_reduced(paths[index])[1]
        except PhotoError:
            continue  # listed among the skipped when its features are gathered
    return shapes
