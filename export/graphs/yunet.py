"""Fetches YuNet and rewrites it for the door: any picture size, bytes in, one table out."""

from pathlib import Path

import numpy as np
import onnx

from edge.errors import BundleError
from export.graphs.builder import Builder
from export.hub import YUNET, obtain

LICENCE = "MIT (YuNet: Wu, Peng and Yu)"


def read_yunet(source: str) -> bytes:
    """The published file, from the hub for `yunet` and otherwise from the path given."""
    if source == "yunet":
        return obtain(YUNET, None, "give its path to --detector")
    if not Path(source).is_file():
        raise BundleError(f"--detector takes yunet, cascade or a file, and there is no file {source}")
    if original := YUNET.read(Path(source)):
        return original
    raise BundleError(f"{source} is not {YUNET}: its SHA-256 differs")


def yunet_graph(original: bytes) -> bytes:
    """(1, height, width, 3) BGR bytes -> (cells, 11): the score, and five points as offsets in strides."""
    model = onnx.shape_inference.infer_shapes(onnx.load_from_string(original))
    without_boxes = [each.name for each in model.graph.output if not each.name.startswith("bbox")]
    graph, b = onnx.utils.Extractor(model).extract_model(["input"], without_boxes).graph, Builder("yunet")
    pixels = b.floats(b("Transpose", b.input("frame", [1, "height", "width", 3], np.uint8), perm=[0, 3, 1, 2]))
    b.graph.node.append(onnx.helper.make_node("Identity", [pixels], ["input"]))
    b.graph.node.extend(graph.node)
    b.graph.initializer.extend(sorted(graph.initializer, key=lambda each: each.name))
    grids = [b("Concat", b("Sqrt", b("Mul", f"cls_{s}", f"obj_{s}")), f"kps_{s}", axis=2) for s in (8, 16, 32)]
    rows = b("Reshape", b("Concat", *grids, axis=1), [-1, 11])
    return b.finish(rows, ["cells", 11], opset=model.opset_import[0].version)
