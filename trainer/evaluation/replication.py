"""Both papers' experiments: thresholds from dev, errors on eval."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec

from edge.arrays import Array
from edge.bundle.manifest import ExpertCard
from edge.errors import DataError
from export.assembly import build_bundle
from trainer.calibration.claims import MOST_IMPOSTORS
from trainer.calibration.group_scores import score_groups
from trainer.data.model import DataSet, Photo
from trainer.evaluation.experiments import (
    FORMS,
    Gain,
    Hter,
    System,
    gains,
    hter_draws,
    measure_hter,
    paper_reliabilities,
)
from trainer.models.expert_training import PAPER_EXPERTS, expert_card
from trainer.models.world import feature_cache
from trainer.pipeline import train_models
from trainer.progress import note
from trainer.settings import Settings

OTHER_SPACES = (("xyz",), ("lab",), ("hsv", "lab"))
"""Heusch and Marcel's open questions, asked of the network that has colour at both levels."""


@dataclass(frozen=True)
class Result:
    dev: System
    eval: System
    hter: Hter
    draws: Array  # of the HTER; systems share the draws of people, so their differences are paired


@dataclass(frozen=True)
class Reliability:
    """The GMM's decisions in one group, judged by the other group's model of one form of evidence."""

    reliabilities: Array
    correct: Array
    gains: list[Gain]


@dataclass(frozen=True)
class Study:
    data: DataSet
    main_protocol: str
    detector: str
    cards: dict[str, ExpertCard]
    average_face: Array
    results: dict[str, dict[str, Result]]  # by protocol and system
    reliability: dict[str, dict[str, Reliability]]  # by judged group and form of evidence
    skipped: dict[Photo, str]


def run_study(
    data: DataSet,
    protocols: list[str],
    cards: dict[str, ExpertCard],
    yunet: bytes | None,
    settings: Settings,
    out: Path,
    most_impostors: int | None = MOST_IMPOSTORS,
) -> Study:
    results = {}
    skipped: dict[Photo, str] = {}
    for world in dict.fromkeys(tuple(data.protocols[name].world) for name in protocols):
        names = [name for name in protocols if tuple(data.protocols[name].world) == world]
        with feature_cache(out) as cache:
            models, faults = train_models([data], world, cards, yunet, None, settings, cache, colour_optional=True)
        bundle = build_bundle(models)
        score = partial(score_groups, bundle, any_photo=True, most_impostors=most_impostors)
        dev = score([data.protocols[name].dev for name in names], "dev")
        held_out = score([data.protocols[name].eval for name in names], "eval")
        skipped |= faults | dev[0].skipped | held_out[0].skipped
        for name, *groups in zip(names, dev, held_out, strict=True):
            claims = [group.captures() for group in groups]
            results[name] = {
                system: _result(*(System.of_expert(each, i) for each in claims))
                for i, system in enumerate(models.experts)
            }
    main = data.protocol_name() if data.protocol_name() in protocols else protocols[0]
    face = models.packs["quality"]["average_face"]
    reliability = _reliability(results[main]["gmm"], settings.seed)
    return Study(data, main, bundle.manifest.detector, models.experts, face, results, reliability, skipped)


def study_cards(settings: Settings) -> dict[str, ExpertCard]:
    cards = {name: expert_card(name, settings) for name in PAPER_EXPERTS}
    for spaces in OTHER_SPACES:
        networks = msgspec.structs.replace(settings.networks, colour_spaces=spaces)
        cards[f"both-{'+'.join(spaces)}"] = expert_card(
            "both-hsv", msgspec.structs.replace(settings, networks=networks)
        )
    return cards


def _result(dev: System, held_out: System) -> Result:
    threshold = dev.threshold()
    return Result(dev, held_out, measure_hter(held_out, threshold), hter_draws(held_out, threshold))


def _reliability(gmm: Result, seed: int) -> dict[str, dict[str, Reliability]]:
    judged: dict[str, dict[str, Reliability]] = {}
    for group, teacher, pupil in (("eval", gmm.dev, gmm.eval), ("dev", gmm.eval, gmm.dev)):
        try:
            found = {form: paper_reliabilities(teacher, pupil, form, seed) for form in FORMS}
        except DataError as error:
            note(f"no reliability is measured on {group}: in the other, {error}")
            continue
        judged[group] = {f: Reliability(*each, gains(f, *each, pupil.claims.genuine)) for f, each in found.items()}
    return judged
