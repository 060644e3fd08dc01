"""SFace with a second network, against the same run's SFace alone: errors on `eval`, and a decision's time."""

import argparse
import statistics
from functools import partial
from pathlib import Path

from benchmarks.accuracy import at_a_door, one_capture, score
from benchmarks.rounds import interleaved
from edge import Verifier, load_photo
from edge.matching.decision_model import DecisionModel
from edge.matching.timing import decide
from export.assembly import build_bundle
from trainer.calibration.calibrate import calibrate
from trainer.metrics import threshold_at
from trainer.runs import read_run

_TIMED = 300


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="of facelatch train --experts sface,embedding")
    models, recipe = read_run(parser.parse_args().run)
    protocol = recipe.read()[1]
    alone = calibrate(models.only(["sface"]), protocol.dev, recipe.settings).models
    bundles = {"SFace": build_bundle(alone), "both": build_bundle(models)}
    for name, bundle in bundles.items():
        model, scored = DecisionModel(bundle), score(bundle, protocol.eval)
        door, system = at_a_door(model, scored, 1), one_capture(model, scored)
        strict = [int((system.genuine < threshold_at(system.impostor, far)).sum()) for far in (1e-4, 1e-5)]
        print(
            f"{name}: of {door.accepted.of} genuine first captures {door.accepted.of - door.accepted.count} are not "
            f"accepted, and {strict[0]} and {strict[1]} at 0.01% and 0.001% false accepts; of attempts, "
            f"{door.false_rejects.count} false rejects and {door.false_accepts.count} false accepts",
            flush=True,
        )

    verifiers = {name: Verifier(bundle) for name, bundle in bundles.items()}
    enrolled = set()
    for person in protocol.eval.enrolments:
        samples = {name: each.analyze(load_photo(person.photos[0].path)) for name, each in verifiers.items()}
        if not any(each.enrolment_fault for each in samples.values()):
            enrolled.add(person.subject)
            for name, verifier in verifiers.items():
                verifier.enroll(person.subject, [samples[name]])
    probes = [(each.subject, load_photo(each.path)) for each in protocol.eval.probes if each.subject in enrolled][
        :_TIMED
    ]

    def decision(verifier: Verifier, index: int) -> object:
        return decide(verifier, *probes[index % len(probes)])

    times = interleaved({name: partial(decision, each) for name, each in verifiers.items()}, len(probes))
    means = {name: statistics.mean(each) for name, each in times.items()}
    print(f"mean ms: {means['SFace']:.1f} and {means['both']:.1f}, {means['both'] / means['SFace']:.2f} times")


if __name__ == "__main__":
    main()
