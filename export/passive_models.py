"""Adds the passive check to a bundle. It needs no calibration of the bundle's own, and leaves its templates valid."""

from pathlib import Path

from msgspec.structs import replace

from edge.bundle.manifest import File, LivenessCard
from edge.bundle.reader import Bundle, sha256
from edge.errors import BundleError
from edge.toml import read_settings
from export.graphs.minifasnet import minifasnet_graph
from export.hub import MINIFASNETS, at_hand

CARD = read_settings(Path(__file__).parent / "cards" / "minifasnet.toml", LivenessCard)
LACKING = (
    f"it has no passive check against pictures of faces: put {MINIFASNETS[0].filename} and {MINIFASNETS[1].filename} "
    f"from {MINIFASNETS[0].host}/{MINIFASNETS[0].repository} in a folder, and give that to --models"
)


def minifasnets_at_hand(models: Path | None) -> list[bytes]:
    """Both files, or none."""
    found = [at_hand(each, models) for each in MINIFASNETS]
    if any(found) and not all(found):
        raise BundleError(
            f"the passive check needs {MINIFASNETS[found.index(None)].filename} too, in the folder of --models"
        )
    return [each for each in found if each]


def with_passive_check(bundle: Bundle, minifasnets: list[bytes]) -> Bundle:
    if not minifasnets or bundle.manifest.format == 1:
        return bundle
    graph = minifasnet_graph(minifasnets)
    listed = bundle.manifest.files | {"liveness.onnx": File(sha256(graph), CARD.licence)}
    return Bundle(replace(bundle.manifest, liveness=CARD, files=listed), bundle.files | {"liveness.onnx": graph})
