"""What each expert adds to the default one on dev. It decides which experts the default holds."""

import argparse
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from edge.matching.conditions import Conditions
from edge.matching.fusion import Fusion
from edge.matching.judge import Scorer
from export.bundle import build_bundle
from export.embeddings import read_embedding
from export.yunet import read_yunet
from trainer.calibration import MAX_COHORT
from trainer.data.read import read_data
from trainer.experiments import System, hter_draws, measure_hter
from trainer.experts import expert_card
from trainer.fusion import fit_conditions, fit_weights
from trainer.metrics import interval
from trainer.scoring import score_groups
from trainer.settings import Settings
from trainer.training import train_models

CANDIDATES = ("gradients", "gmm-isv", "embedding", "gmm", "pairwise-gray", "local-hsv", "both-hsv", "pca-hsv")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--detector", default="yunet", metavar="yunet|FILE")
    parser.add_argument("--embedding", required=True, metavar="FILE")
    args = parser.parse_args()
    data, settings = read_data(args.data), Settings()
    cards = {name: expert_card(name, settings) for name in CANDIDATES}
    outside = read_yunet(args.detector), read_embedding(args.embedding)
    with TemporaryDirectory() as cache:
        models, _ = train_models([data], data.protocol().world, cards, *outside, settings, Path(cache))
    (scored,) = score_groups(build_bundle(models), [data.protocol().dev], "dev", cohort=MAX_COHORT)
    conditions = Conditions(fit_conditions(scored.quality[scored.usable]))

    def fused(*experts: int) -> System:
        chosen = replace(scored, scores=scored.scores[..., experts])
        claims = chosen.captures()
        seen = ~np.isnan(claims.evidence.own[:, 0])
        standard = conditions.standard(claims.evidence.quality[seen, 0])
        names = [CANDIDATES[index] for index in experts]
        pack = fit_weights(names, claims.evidence.scores[seen, 0], standard, claims.genuine[seen], settings.seed)
        return System(
            claims, np.nan_to_num(chosen.captures(Scorer(conditions, Fusion(pack))).evidence.own[:, 0], nan=-np.inf)
        )

    def equal_error(system: System) -> float:
        return 100 * measure_hter(system, system.threshold()).hter

    default = fused(0)
    print(f"{'equal error, %':16}{'alone':>8}{'fused':>8}   gain, and its 95% interval by people")
    for index, name in enumerate(CANDIDATES):
        pair = fused(0, index) if index else default
        low, high = interval(100 * (hter_draws(default, default.threshold()) - hter_draws(pair, pair.threshold())))
        gain = f"{equal_error(default) - equal_error(pair):7.2f} ({low:.2f} to {high:.2f})"
        print(f"{name:16}{equal_error(fused(index)):8.2f}{equal_error(pair):8.2f}{gain}", flush=True)


if __name__ == "__main__":
    main()
