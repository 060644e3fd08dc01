"""The reports' figures, as SVG data URLs."""

import base64
import io
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from numpy.typing import ArrayLike
from scipy.special import ndtri

from edge.arrays import Array
from edge.bundle.manifest import Node
from trainer.evaluation.experiments import System
from trainer.metrics import rates

Curves = Mapping[str, tuple[ArrayLike, ArrayLike]]
_LEAST_FAR, _LEAST_FRR = 1e-4, 5e-4  # lower rates, and none at all, are drawn at these
_DASHES = ("-", "--", "-.", ":")  # no line is told apart by its colour alone


def _axes(width: float = 5.2, height: float = 3.7, labelled: bool = True) -> Axes:
    axes = Canvas(figsize=(width, height), layout="constrained" if labelled else None).subplots()
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _url(axes: Axes) -> str:
    with rc_context({"svg.hashsalt": "facelatch"}):
        assert isinstance(axes.figure, Canvas)
        file = io.BytesIO()
        axes.figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(file.getvalue()).decode()


def _draw(axes: Axes, curves: Curves, x: str, y: str, marker: str = "") -> None:
    for i, (name, points) in enumerate(curves.items()):
        axes.plot(
            *points,
            _DASHES[i % 4],
            marker=marker,
            markersize=3,
            clip_on=not marker,
            color=colormaps["tab10"](i % 10),
            label=name,
        )
    axes.set(xlabel=x, ylabel=y)
    axes.grid(alpha=0.25)


def lines(curves: Curves, x: str, y: str, marker: str = "", mark: tuple[float, float] | None = None) -> str:
    axes = _axes()
    _draw(axes, curves, x, y, marker)
    if mark:
        axes.plot(*mark, "ko", fillstyle="none", markersize=11, clip_on=False, label="the bundle's T_R")
    for name, values in zip(("xlim", "ylim"), zip(*curves.values(), strict=True), strict=True):
        numbers = np.concatenate([np.ravel(each) for each in values])
        if numbers.min() >= 0:  # as rates are
            axes.set(**{name: (0, 1.05 * numbers.max() or 1)})
    if len(curves) > 1 or mark:
        axes.legend(frameon=False, fontsize=9)
    return _url(axes)


def det(systems: Mapping[str, System]) -> str:
    axes = _axes(5.2, 4.6)
    curves = {}
    for name, system in systems.items():
        thresholds = np.quantile(system.impostor, 1 - np.geomspace(1e-4, 0.9, 150), method="higher")
        far, frr = ndtri(
            np.clip(rates(system.genuine, system.impostor, thresholds), [[_LEAST_FAR], [_LEAST_FRR]], 1 - 1e-5)
        )
        curves[name] = far, frr
    _draw(axes, curves, "false accepts, %", "false rejects, %")
    ticks = np.array([0.01, 0.1, 1, 5, 20, 50, 80])
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(ndtri(ticks / 100), [f"{tick:g}" for tick in ticks])
    axes.set(xlim=ndtri([0.8 * _LEAST_FAR, 0.8]), ylim=ndtri([0.8 * _LEAST_FRR, 0.9]))
    axes.legend(fontsize=8, loc="best", framealpha=0.85, edgecolor="none")
    return _url(axes)


def histograms(system: System, threshold: float) -> str:
    axes = _axes(5.2, 3.2)
    finite = system.scores[np.isfinite(system.scores)]
    edges = np.linspace(np.quantile(finite, 0.001), finite.max() + 1e-9, 60).tolist() if len(finite) else 1
    for name, scores, hatch in (("impostor", system.impostor, ""), ("genuine", system.genuine, "///")):
        scores = scores[np.isfinite(scores)]
        if len(scores):
            axes.hist(
                scores,
                edges,
                weights=np.full(len(scores), 100 / len(scores)),
                histtype="stepfilled",
                alpha=0.55,
                hatch=hatch,
                label=name,
            )
    axes.axvline(threshold, color="k", linestyle="--", linewidth=1, label="threshold")
    axes.set(xlabel="score", ylabel="% of the trials")
    axes.legend(frameon=False, fontsize=9)
    return _url(axes)


def picture(pixels: Array) -> str:
    axes = _axes(1.9, 2.3)
    axes.imshow(pixels, cmap="gray")
    axes.set_axis_off()
    return _url(axes)


def network(nodes: Sequence[Node]) -> str:
    """Hidden nodes are white circles with their number of states; observations are grey boxes."""
    leaves: list[str] = []
    axes = _axes(max(4.5, 0.74 * sum(len(node.emits) for node in nodes)), 3.1, labelled=False)

    def put(label: str, at: tuple[float, float], shape: str, fill: str) -> tuple[float, float]:
        axes.text(*at, label, ha="center", va="center", fontsize=7.5, bbox={"boxstyle": shape, "fc": fill})
        return at

    def place(node: Node, depth: int) -> tuple[float, float]:
        below = []
        for feature in node.emits:
            leaves.append(feature)
            label = "\n".join(feature.split("/")[:2]).replace("-", "\n")
            below.append(put(label, (len(leaves), -depth - 1), "round", "0.85"))
        below += [place(child, depth + 1) for child in nodes if child.parent == node.name]
        at = float(np.mean([x for x, _ in below])), -depth
        for child in below:
            axes.annotate("", child, at, arrowprops={"arrowstyle": "->", "shrinkA": 12, "shrinkB": 17}, zorder=0)
            axes.plot(*zip(at, child, strict=True), alpha=0)
        return put(f"{node.name.replace('-colour', ' c').replace('-gray', ' g')}\n{node.states}", at, "circle", "w")

    place(nodes[0], 0)
    axes.margins(0.06, 0.13)
    axes.set_position((0.01, 0.01, 0.98, 0.98))
    axes.set_axis_off()
    return _url(axes)
