"""What each expert adds to SFace on each set, alone at a door. It decides which the recommended bundle holds."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.accuracy import at_a_door, one_capture, score, strictly_rejected
from edge.matching.decision_model import DecisionModel
from export import hub
from export.assembly import build_bundle
from export.embeddings import read_embedding
from trainer.calibration.calibrate import calibrate
from trainer.data.read import read_data
from trainer.models.expert_training import expert_card
from trainer.pipeline import train_models
from trainer.runs import Recipe
from trainer.settings import Settings

CANDIDATES = ("gradients", "gmm-isv")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+", help="trained on and measured on dev")
    parser.add_argument("--elsewhere", type=Path, required=True, help="another site, measured on eval")
    parser.add_argument("--models", type=Path, metavar="DIR")
    args = parser.parse_args()
    settings = Settings()
    sets, protocol = Recipe(tuple(args.data), settings).read()
    groups = {each.name: each.protocol().dev for each in sets}
    groups[args.elsewhere.name] = read_data(args.elsewhere).protocol().eval
    cards = {name: expert_card(name, settings) for name in ("sface", *CANDIDATES)}
    outside = hub.obtain(hub.YUNET, args.models), read_embedding("sface", args.models)
    with TemporaryDirectory() as cache:
        models, _ = train_models(sets, protocol.world, cards, *outside, settings, Path(cache))
    print("In percent: false rejects of one capture at 0.01% false accepts, and as shipped the false accepts")
    for experts in (["sface"], *(["sface", each] for each in CANDIDATES)):
        bundle = build_bundle(calibrate(models.only(experts), protocol.dev, settings).models)
        decision_model, cells = DecisionModel(bundle), []
        for name, trials in groups.items():
            scored = score(bundle, trials)
            system = one_capture(decision_model, scored)
            rejects = strictly_rejected(system)[system.claims.genuine].mean()
            accepts = at_a_door(decision_model, scored, 1).false_accepts
            cells.append(f"{name} {100 * rejects:.2f}, {100 * accepts.rate:.3f}")
        print(f"{' + '.join(experts):20}", *cells, sep="   ", flush=True)


if __name__ == "__main__":
    main()
