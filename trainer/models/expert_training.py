"""The experts by name, and how each is trained on the world group."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import partial, reduce
from itertools import islice
from operator import add
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from threadpoolctl import threadpool_limits

from edge.arrays import Array, Pack
from edge.bundle.manifest import ExpertCard, NetworkCard, Node, TreeCard, VectorCard
from edge.errors import DataError
from edge.matching.tree import Statistics, Tree
from export.graphs.supervectors import Star, mixture_nodes, network_nodes
from trainer.models.bayesian_networks import STRUCTURES, network
from trainer.models.compensation import train_compensation
from trainer.models.em import improve, initial_tree
from trainer.models.network_head import train_network
from trainer.models.principal_components import MAX_CROPS, train_eigenfaces
from trainer.models.world import World, read_chunk
from trainer.progress import progress
from trainer.settings import Settings
from trainer.workers import run_jobs

_EIGENFACES = ("pca-gray", "pca-hsv")
PAPER_EXPERTS = ("gmm", *STRUCTURES, *_EIGENFACES)
STARTER_EXPERTS, RECOMMENDED_EXPERTS = ("gradients",), ("sface",)
PAPERS_DOOR = ("gmm-isv", "fine-isv", "coarse-isv")


class _Compensated(NamedTuple):
    feature: str
    kept: int  # dimensions of each patch
    directions: int  # of the whole face, damped
    nodes: Sequence[Node] = ()  # of a model whose supervector stands for the feature


_COMPENSATED = {
    "gradients": _Compensated("gradients", 40, 300),
    "gmm-isv": _Compensated("placed-blocks", 12, 200, mixture_nodes(192)),
    "fine-isv": _Compensated("patches/fine", 24, 300, network_nodes("patches/fine")),
    "coarse-isv": _Compensated("patches/coarse", 20, 300, network_nodes("patches/coarse")),
    "embedding": _Compensated("embedding", 512, 8),
}
_CONVERGED = 1e-3  # gain of the mean log-likelihood in a pass


def expert_card(name: str, settings: Settings) -> ExpertCard:
    gmm, networks = settings.gmm, settings.networks
    if name == "gmm":
        return TreeCard((Node("mixture", None, gmm.components, ("blocks",)),), gmm.relevance, gmm.iterations)
    if name in STRUCTURES:
        return TreeCard(network(name, networks), networks.relevance, networks.iterations)
    if name in _EIGENFACES:
        return VectorCard((f"pixels/{name.removeprefix('pca-')}",))
    if name in _COMPENSATED:
        return VectorCard((_COMPENSATED[name].feature,))
    if name == "sface":
        return NetworkCard()
    raise DataError(
        f"there is no expert {name!r}; there are {', '.join(['sface', 'papers', *_COMPENSATED, *PAPER_EXPERTS])}"
    )


def is_fused(experts: Collection[str]) -> bool:
    """A paper's system by itself stays as it was published."""
    return len(experts) > 1 or not set(experts) <= set(PAPER_EXPERTS)


def is_papers_door(experts: Collection[str]) -> bool:
    return set(experts) == set(PAPERS_DOOR)


def varied_features(cards: dict[str, ExpertCard]) -> list[str]:
    """Those that are also needed of mirrored and simulated captures."""
    return [card.features[0] for name, card in cards.items() if name in _COMPENSATED or isinstance(card, NetworkCard)]


def train_expert(name: str, card: ExpertCard, world: World, settings: Settings, rng: Generator) -> Pack:
    if isinstance(card, NetworkCard):  # to a face network, a mirror image is the same person
        (feature,) = card.features
        return train_network(lambda: ((x, person // 2) for x, person in world.varied(feature)), len(world.people))
    if name in _COMPENSATED:
        return _train_compensated(name, world, settings, rng)
    if isinstance(card, VectorCard):
        return train_eigenfaces(world.sample(card.features, MAX_CROPS, rng))
    passes = settings.gmm.passes if name == "gmm" else settings.networks.passes
    return train_tree(name, card.nodes, world, passes, rng).to_pack()


def _train_compensated(name: str, world: World, settings: Settings, rng: Generator) -> Pack:
    feature, kept, directions, nodes = _COMPENSATED[name]
    model = train_tree(name, nodes, world, settings.gmm.passes, rng).to_pack() if nodes else {}
    star = Star.of(model)

    def batches() -> Iterator[tuple[Array, Array]]:
        for features, people in progress(world.varied(feature), f"compensating {name}", len(world.chunks), "chunk"):
            yield star.supervectors(features) if star else features, people

    return train_compensation(batches, 2 * len(world.people), kept, directions) | model


def train_tree(name: str, nodes: Sequence[Node], world: World, passes: int, rng: Generator) -> Tree:
    """Nodes that name the same feature share its columns equally."""
    names, sharing = _features_of(nodes), Counter(node.emits for node in nodes)
    first = world.chunks_with(names)[0]
    widths = [read_chunk(first, node.emits).shape[1] // sharing[node.emits] if node.emits else 0 for node in nodes]
    states = max(node.states for node in nodes)
    sample = world.sample(names, max(40 * states, 4000), rng)
    if len(sample) < 2 * states:
        raise DataError(f"the world group has too few photos to train {name}")

    previous = -np.inf
    steps = islice(
        improve(initial_tree(nodes, widths, sample, rng), partial(expectation, chunks=world.chunks_with(names))), passes
    )
    for tree, log_likelihood in progress(steps, f"EM for {name}", passes, "pass"):  # noqa: B007
        if log_likelihood - previous < _CONVERGED:
            break
        previous = log_likelihood
    return tree


def expectation(tree: Tree, chunks: Sequence[Path]) -> Statistics:
    with threadpool_limits(1):
        return reduce(add, run_jobs(_expect, chunks, tree, prefer="threads"))


def _expect(chunk: Path, tree: Tree) -> Statistics:
    return tree.statistics(read_chunk(chunk, _features_of(tree.nodes)))


def _features_of(nodes: Sequence[Node]) -> list[str]:
    return list(dict.fromkeys(feature for node in nodes for feature in node.emits))
