"""One EM pass beside scikit-learn's, and with --data, `train` and `evaluate` on it and on ten times its people."""

import argparse
import subprocess
import time
import warnings
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from sklearn.mixture import GaussianMixture

from benchmarks.process import FACELATCH
from edge.bundle.manifest import Node
from edge.matching.timing import Times
from edge.table import read_table
from trainer.models.em import improve, initial_tree
from trainer.models.expert_training import expectation
from trainer.report.csv_files import write_csv

_POINTS, _DIMENSIONS, _COMPONENTS, _PASSES = 160_000, 44, 384, 8


def em(scratch: Path) -> None:
    rng = np.random.default_rng(0)
    x = rng.normal(rng.normal(0, 0.6, (500, _DIMENSIONS))[rng.integers(500, size=_POINTS)]).astype(np.float32)
    chunks = [scratch / f"{index}.npz" for index in range(14)]
    for path, part in zip(chunks, np.array_split(x, len(chunks)), strict=True):
        np.savez(path, x=part, coloured=[True])
    tree = initial_tree([Node("mixture", None, _COMPONENTS, ("x",))], [_DIMENSIONS], x[:15_000], rng)
    weights = tree.tables[0][0].astype(np.float64)
    start = {
        "weights_init": weights / weights.sum(),
        "means_init": tree.means[0],
        "precisions_init": 1 / tree.variances[0],
    }
    theirs = GaussianMixture(
        _COMPONENTS, covariance_type="diag", max_iter=_PASSES, tol=0, init_params="random_from_data", **start
    )
    times, passes = Times(), improve(tree, lambda each: expectation(each, chunks))
    for _ in range(_PASSES):
        tree, _ = times.of("ours", next, passes)
    with warnings.catch_warnings(action="ignore"):
        times.of("theirs", theirs.fit, x)
    each = times.median("theirs") / (_PASSES + 1)  # it ends with one more E-step
    print(
        f"EM on {_POINTS}x{_DIMENSIONS}, {_COMPONENTS} components: "
        f"{times.median('ours'):.0f} ms a pass, scikit-learn {each:.0f}"
    )
    print(
        f"mean log-likelihood after {_PASSES} passes: "
        f"{tree.log_likelihoods(x[:20_000]).mean():.4f} and {theirs.score(x[:20_000]):.4f}"
    )


def multiplied(data: Path, copies: int, folder: Path) -> int:
    """Each copy of a person counts as somebody else, so the errors mean nothing, and the cost is real."""
    folder.mkdir()
    rows = list(read_table(data / "faces.csv", ["path"]))
    for copy in range(copies):
        (folder / str(copy)).symlink_to(data.resolve())
    columns = "path", "subject", "group", "role", "condition"
    listed = (
        [f"{c}/{r.get('path')}", f"{c}/{r.get('subject')}", *map(r.get, columns[2:])]
        for c in range(copies)
        for r in rows
    )
    write_csv(folder / "faces.csv", columns, listed)
    return copies * len(rows)


def cost(*arguments: str | Path) -> str:
    began, peak = time.monotonic(), 0
    with psutil.Popen([FACELATCH, *arguments], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
            time.sleep(0.2)
    return f"{time.monotonic() - began:.0f} s, {peak / 2**20:.0f} MB in all processes, status {process.returncode}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a set with faces.csv")
    parser.add_argument("--detector", default="cascade")
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        em(Path(scratch))
        bundle = Path(scratch) / "site.bundle"
        for copies in (1, 10) if args.data else ():
            data = Path(scratch) / f"{copies}x"
            photos = multiplied(args.data, copies, data)
            print(f"train, {photos} photos:", cost("train", data, "--detector", args.detector, "--out", data / "run"))
            if copies == 1:
                subprocess.run([FACELATCH, "export", data / "run", "--out", bundle], check=True, capture_output=True)
            print(f"evaluate, {photos} photos:", cost("evaluate", data, "--bundle", bundle, "--out", data / "out"))


if __name__ == "__main__":
    main()
