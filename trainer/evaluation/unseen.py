"""Chooses whom to measure or calibrate on: nobody whom a bundle has learnt from."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from edge.bundle.manifest import CALIBRATED_ON, TRAINED_ON
from edge.bundle.reader import Bundle
from edge.errors import DataError
from trainer.data.marks import Known, known_among
from trainer.data.model import DataSet, Protocol, Trials, trials_of
from trainer.data.read import read_data

MOST_PEOPLE = 2000  # of a folder; the work grows with their square


def unseen_by(
    bundles: Sequence[Bundle], root: Path, images: Path | None = None, protocol_name: str | None = None
) -> tuple[DataSet, list[str]]:
    """The data set, whose `eval` holds only people that are new to all the bundles, and notes on who is left out.

    A set without an `eval` of its own is measured on everybody.
    """
    data = read_data(root, bundles[0].manifest.origin.seed, images)
    protocol = data.protocol(protocol_name)
    known = _known(bundles, data, protocol, (TRAINED_ON, CALIBRATED_ON))
    takes_everybody = not (data.has_own_groups and protocol.eval.people)
    offered = trials_of(protocol.photos) if takes_everybody else protocol.eval
    trials, notes = _new_people(offered, known, "trained or calibrated", sample=takes_everybody)
    if len(trials.people) < 2 <= len(offered.people):
        raise DataError(
            f"a bundle was trained or calibrated on {len(offered.people & known.surely)} of the {len(offered.people)} "
            f"people of {data.name}, and would look better on them than it is: measure it on other people"
        )
    dev = protocol.dev.of_people(protocol.dev.people - trials.people) if takes_everybody else protocol.dev
    return replace(data, protocols={data.protocol_name(protocol_name): Protocol([], dev, trials)}), notes


def everybody_untrained(bundle: Bundle, data: DataSet, protocol_name: str | None) -> tuple[Trials, list[str]]:
    """All groups as one, without those whom the bundle's models were trained on. Listed roles and visits are kept."""
    protocol = data.protocol(protocol_name)
    groups = [trials_of(protocol.world), protocol.dev, protocol.eval]
    trials = Trials(
        list(dict.fromkeys(each for group in groups for each in group.enrolments)),
        [each for group in groups for each in group.probes],
        [each for group in groups for each in group.attempts],
        protocol.dev.claims | protocol.eval.claims,
    )
    return _new_people(trials, _known([bundle], data, protocol, (TRAINED_ON,)), "trained", sample=True)


def _known(bundles: Sequence[Bundle], data: DataSet, protocol: Protocol, packs: Sequence[str]) -> Known:
    marks = [bundle.pack(name) for bundle in bundles for name in packs if bundle.has_pack(name)]
    known = known_among(protocol.photos, marks)
    for origin in (bundle.manifest.origin for bundle in bundles if not bundle.has_pack(TRAINED_ON)):
        if data.name in origin.data and not data.has_own_groups:  # such an old bundle knows only its folder and seed
            split = read_data(data.root, origin.seed).protocol()
            known.surely.update({photo.subject for photo in split.world}, split.dev.people)
    return known


def _new_people(trials: Trials, known: Known, learnt: str, *, sample: bool) -> tuple[Trials, list[str]]:
    people, notes = sorted(trials.people - known.surely), []
    if left_out := len(trials.people) - len(people):
        notes.append(f"{left_out} of the {len(trials.people)} people are left out: a bundle was {learnt} on them.")
    if numbered := len(known.by_number_alone.intersection(people)):
        notes.append(
            f"{numbered} of the people have the same number as somebody on whom a bundle was {learnt}, and other "
            "photos. If they are the same people, these figures are too good."
        )
    if sample and len(people) > MOST_PEOPLE:
        notes.append(f"A seeded sample of {MOST_PEOPLE} stands for the {len(people)} people.")
        people = np.random.default_rng(0).choice(people, MOST_PEOPLE, replace=False).tolist()
    return trials.of_people(set(people)), notes
