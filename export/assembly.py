"""Turns trained models into a bundle, checking each graph against the trainer's arithmetic."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from edge.arrays import Pack
from edge.bundle.manifest import (
    FORMAT,
    FORMAT_OF_TWO_NETWORKS,
    TRAINED_ON,
    Calibration,
    ExpertCard,
    File,
    Manifest,
    NetworkCard,
    Origin,
    TreeCard,
)
from edge.bundle.reader import SECOND_NETWORK, Bundle, sha256
from edge.matching.tree import Tree
from edge.vision.features import reads_network
from export.archive import pack_bytes
from export.embeddings import Embedding
from export.graphs import yunet
from export.graphs.compensated import compensated_graph
from export.graphs.eigenfaces import eigenface_graph
from export.graphs.network import network_graph
from export.graphs.reliability_models import logistic_graph, mixture_graph
from export.graphs.trees import check_tree, tree_graph


@dataclass(frozen=True)
class Models:
    """All that the trainer has made so far, and the outside weights that it was made with."""

    origin: Origin
    packs: dict[str, Pack]
    licences: dict[str, str]  # of the packs
    yunet: bytes | None  # the published file; None for the cascade
    embedding: Embedding | None
    experts: dict[str, ExpertCard]
    calibration: Calibration | None = None
    format: int = FORMAT  # that the calibration follows
    second: Embedding | None = None

    def adding(self, packs: dict[str, Pack], licence: str) -> "Models":
        return replace(self, packs=self.packs | packs, licences=self.licences | dict.fromkeys(packs, licence))

    def only(self, experts: Sequence[str]) -> "Models":
        """With just those experts, and not calibrated."""
        kept = {"landmarks", "turn", "quality", "wear", TRAINED_ON, *experts}
        embedding = self.embedding if any(reads_network(self.experts[name].features) for name in experts) else None
        kept |= {"ranges", "youth"} if embedding else set()
        return replace(
            self,
            packs={name: pack for name, pack in self.packs.items() if name in kept},
            licences={name: licence for name, licence in self.licences.items() if name in kept},
            embedding=embedding,
            second=self.second if NetworkCard(second=True) in map(self.experts.get, experts) else None,
            experts={name: self.experts[name] for name in experts},
            calibration=None,
            format=FORMAT,
        )


def build_bundle(models: Models) -> Bundle:
    files = {f"{name}.npz": (pack_bytes(pack), models.licences[name]) for name, pack in models.packs.items()}
    if models.yunet:
        files["yunet.onnx"] = yunet.yunet_graph(models.yunet), yunet.LICENCE
    if models.embedding:
        files |= {name: (graph, models.embedding.card.licence) for name, graph in models.embedding.files.items()}
    if models.second:
        files[SECOND_NETWORK] = models.second.graph, models.second.card.licence
    for name, card in models.experts.items():
        if isinstance(card, TreeCard):
            tree = Tree.from_pack(card.nodes, models.packs[name])
            graph = tree_graph(tree)
            check_tree(name, graph, tree)
        else:
            graph = _vector_graph(name, card, models.packs[name], models.packs.get("youth", {}))
            del files[f"{name}.npz"]  # the door needs the graph alone
        files[f"{name}.onnx"] = graph, models.licences[name]
    if models.calibration and models.calibration.reliability == "calibrated":
        files["reliability.onnx"] = logistic_graph(models.packs["reliability"]), files.pop("reliability.npz")[1]
    elif models.calibration:
        for name in ("correct", "wrong"):
            graph = mixture_graph(name, models.packs["reliability"])
            files[f"reliability-{name}.onnx"] = graph, models.licences["reliability"]
    listed = {name: File(sha256(content), licence) for name, (content, licence) in files.items()}
    manifest = Manifest(
        FORMAT_OF_TWO_NETWORKS if models.second else models.format,
        "yunet" if models.yunet else "cascade",
        models.experts,
        models.embedding.card if models.embedding else None,
        models.origin,
        models.calibration,
        listed,
        second_embedding=models.second.card if models.second else None,
    )
    return Bundle(manifest, {name: content for name, (content, _) in files.items()})


def _vector_graph(name: str, card: ExpertCard, pack: Pack, youth: Pack) -> bytes:
    if isinstance(card, NetworkCard):
        return network_graph(name, pack, {} if card.second else youth)
    return compensated_graph(name, pack) if "nuisance" in pack else eigenface_graph(name, pack)
