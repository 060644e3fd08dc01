"""`Verifier.identify` at doors of 30 people who are enrolled from one photo each, and its time among 1,000."""

import argparse
import random
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2

from benchmarks.rounds import interleaved
from edge import EnrolmentWarning, Outcome, Sample, Verifier, load_photo
from edge.bundle.reader import Bundle
from edge.matching.identification import most_people
from edge.matching.policy import MAX_CAPTURES
from trainer.data.model import DataSet, Trials
from trainer.data.read import read_data

_DOORS, _CROWD = 12, 1000

Faces = dict[str, list[Sample]]


def _analysed(verifier: Verifier, trials: Trials) -> tuple[dict[str, Sample], Faces]:
    """Each person's first enrolment photo, if a door would take it, and everybody's probes."""
    firsts = {each.subject: verifier.analyze(load_photo(each.photos[0].path)) for each in trials.enrolments}
    probes = defaultdict(list)
    for photo in trials.probes:
        probes[photo.subject].append(verifier.analyze(load_photo(photo.path)))
    return {name: sample for name, sample in firsts.items() if sample.enrolment_fault is None}, probes


def _at_a_door(verifier: Verifier, enrolled: Sequence[str], probes: Faces) -> Counter[str]:
    """An enrolled person's photos are each a first capture. Everybody's, in threes, are attempts."""
    counts = Counter[str]()
    for person, samples in probes.items():
        for sample in samples if person in enrolled else ():
            answer = verifier.identify([sample])
            counts.update(captures=1, named=answer.person == person, refused=answer.outcome == Outcome.REJECT)
        for start in range(0, len(samples), MAX_CAPTURES):
            answer = verifier.identify(samples[start : start + MAX_CAPTURES])
            counts.update(attempts=1, misnamed=answer.person not in (None, person))
    return counts


def measure(bundle: Bundle, trials: Trials, people: int, doors: int = _DOORS) -> Counter[str]:
    firsts, probes = _analysed(Verifier(bundle), trials)
    rng, counts = random.Random(0), Counter[str]()
    for _ in range(doors if people < len(firsts) else 1):
        verifier, enrolled = Verifier(bundle), rng.sample(sorted(firsts), min(people, len(firsts)))
        for name in enrolled:
            verifier.enroll(name, [firsts[name]])
        counts += _at_a_door(verifier, enrolled, probes)
    return counts


def _time(bundle: Bundle, data: DataSet) -> None:
    verifier, protocol = Verifier(bundle), data.protocol()
    firsts = {each.subject: each.photos[0] for each in (*protocol.dev.enrolments, *protocol.eval.enrolments)}
    names: list[str] = []
    for name, photo in (firsts | {each.subject: each for each in protocol.world}).items():
        if len(names) < _CROWD and (sample := verifier.analyze(load_photo(photo.path))).enrolment_fault is None:
            verifier.enroll(name, [sample])
            names.append(name)
    visits = [(each.subject, load_photo(each.path)) for each in protocol.eval.probes if each.subject in names][:200]
    samples = [verifier.analyze(frame) for _, frame in visits]
    jobs: dict[str, Callable[[int], object]] = {
        "frame to verification": lambda n: verifier.verify(visits[n][0], [verifier.analyze(visits[n][1])]),
        "frame to identification": lambda n: verifier.identify([verifier.analyze(visits[n][1])]),
        "verify alone": lambda n: verifier.verify(visits[n][0], [samples[n]]),
        "identify alone": lambda n: verifier.identify([samples[n]]),
    }
    print(f"among {len(names)} people\n{interleaved(jobs, len(visits)).table()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("data", type=Path, nargs="+", help="the first is timed too")
    parser.add_argument("--people", type=int, default=30)
    parser.add_argument("--group", choices=("dev", "eval"), default="eval")
    args = parser.parse_args()
    cv2.setNumThreads(1)
    warnings.simplefilter("ignore", EnrolmentWarning)
    bundle, sets = Bundle.read(args.bundle), [read_data(each) for each in args.data]
    print(f"the calibration supports {most_people(Verifier(bundle).calibration)} people")
    for data in sets:
        counts = measure(bundle, getattr(data.protocol(), args.group), args.people)
        named, refused = (counts[each] / counts["captures"] for each in ("named", "refused"))
        print(
            f"{data.name}: of {counts['captures']} first captures {named:.1%} named, {refused:.1%} called unknown; "
            f"{counts['misnamed']} of {counts['attempts']} attempts got a wrong name",
            flush=True,
        )
    _time(bundle, sets[0])


if __name__ == "__main__":
    main()
