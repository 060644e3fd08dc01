"""The structures of Heusch and Marcel's Bayesian networks."""

from edge.bundle.manifest import Node
from trainer.settings import Networks

# (name, parent, what it emits). A part's name stands for its grey window, `part:colour` for its colour
# vectors, and `face:colour` for those of the inner face.
Structure = list[tuple[str, str | None, tuple[str, ...]]]

_BROWS, _EYES = ("left-brow", "right-brow"), ("left-eye", "right-eye")
_ROOT: Structure = [("root", None, ())]
_GREY: Structure = [("B", "root", _BROWS), ("E", "root", _EYES), ("N", "root", ("nose",)), ("M", "root", ("mouth",))]
_GLOBAL: Structure = [("C", "root", ("face:colour",))]
_LOCAL: Structure = [
    *((name, "root", ()) for name in "BENM"),
    *((name + side, name, ()) for name in "BE" for side in "lr"),
    *(
        (f"{name}-{kind}", name, (part + suffix,))
        for name, part in zip(("Bl", "Br", "El", "Er", "N", "M"), (*_BROWS, *_EYES, "nose", "mouth"), strict=True)
        for kind, suffix in (("gray", ""), ("colour", ":colour"))
    ),
]
# The paper names the pairs but not the edges. A hidden node for each pair, as in its sources, makes loops;
# a chain ties the same pairs and stays a tree.
_CHAIN: Structure = [("B", None, _BROWS), ("E", "B", _EYES), ("N", "E", ("nose",)), ("M", "N", ("mouth",))]

STRUCTURES = {
    "pairwise-gray": _CHAIN,
    "local-gray": _ROOT + _GREY,
    "global-hsv": _ROOT + _GREY + _GLOBAL,
    "local-hsv": _ROOT + _LOCAL,
    "both-hsv": _ROOT + _LOCAL + _GLOBAL,
}


def network(name: str, settings: Networks) -> tuple[Node, ...]:
    def features(emitted: str) -> list[str]:
        part, _, colour = emitted.partition(":")
        spaces = settings.colour_spaces if colour else ("gray",)
        return [f"face/{space}" if part == "face" else f"{part}/{space}/{settings.eye_distance}" for space in spaces]

    def states(name: str, emits: tuple[str, ...]) -> int:
        if name == "root":
            return settings.root_states
        return settings.colour_states if any(":" in each for each in emits) else settings.part_states

    return tuple(
        Node(name, parent, states(name, emits), tuple(feature for each in emits for feature in features(each)))
        for name, parent, emits in STRUCTURES[name]
    )
