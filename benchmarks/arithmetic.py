"""Whether a bundle decides alike in integers and in floats, and on the templates that the other made."""

import argparse
import itertools
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np

from edge import EnrolmentError, Verifier, load_photo
from edge.bundle.reader import Bundle
from edge.matching.arithmetic import time_network
from trainer.data.read import read_data

_KINDS = ("integers", "floats")
_STRANGERS = 5  # claims by each probe, beside its own


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("bundle", type=Path)
    args = parser.parse_args()
    bundle, trials, rng = Bundle.read(args.bundle), read_data(args.data).protocol().eval, np.random.default_rng(0)
    doors = {kind: Verifier(bundle.running_in(floats=kind == "floats")) for kind in _KINDS}
    names = {}
    for each in trials.enrolments:
        with suppress(EnrolmentError), warnings.catch_warnings(action="ignore"):
            for door in doors.values():
                door.enroll(each.name, [door.analyze(load_photo(each.photos[0].path))])
            names[each.subject] = each.name
    ways = list(itertools.product(_KINDS, repeat=2))
    rows = []
    for probe in (each for each in trials.probes if each.subject in names):
        samples = {kind: door.analyze(load_photo(probe.path)) for kind, door in doors.items()}
        others = rng.choice([name for subject, name in names.items() if subject != probe.subject], _STRANGERS)
        for claim in (names[probe.subject], *others):
            rows.append([doors[enrolled].verify(claim, [samples[probed]]).outcome for enrolled, probed in ways])
    outcomes = np.array(rows).reshape(-1, 1 + _STRANGERS, len(ways))
    print(time_network(bundle, 1), f"{len(outcomes)} probes, each with {_STRANGERS} strangers' claims", sep="\n")
    for column, (enrolled, probed) in enumerate(ways):
        ours, usual = outcomes[..., column], outcomes[..., 0]
        changed = ours != usual
        print(
            f"enrolled in {enrolled:9}seen in {probed:9}{np.mean(ours[:, 0] == 'accept'):.1%} let in, "
            f"{np.sum(ours[:, 1:] == 'accept')} strangers; {changed.mean():.2%} of decisions differ, "
            f"{np.sum(changed & (ours != 'recapture') & (usual != 'recapture'))} between accept and reject"
        )


if __name__ == "__main__":
    main()
