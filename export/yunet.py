"""Fetches YuNet and rewrites it for the door: any picture size, bytes in, one table out."""

import hashlib
from pathlib import Path

import numpy as np
import onnx

from edge.errors import BundleError
from export.builder import Builder
from export.hub import fetch

SHA256 = "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4"
LICENCE = "MIT (YuNet: Wu, Peng and Yu)"
_REPOSITORY = "opencv/face_detection_yunet"
_FILE = "face_detection_yunet_2023mar.onnx"


def read_yunet(source: str) -> bytes:
    """The published file, from the hub for `yunet` and otherwise from the path given."""
    path = fetch(_REPOSITORY, _FILE, "--detector") if source == "yunet" else Path(source)
    if not path.is_file():
        raise BundleError(f"--detector takes yunet, cascade or a file, and there is no file {source}")
    original = path.read_bytes()
    if hashlib.sha256(original).hexdigest() != SHA256:
        raise BundleError(f"{path} is not {_FILE} from huggingface.co/{_REPOSITORY}: its SHA-256 differs")
    return original


def yunet_graph(original: bytes) -> bytes:
    """(1, height, width, 3) BGR bytes -> (cells, 15): score, box and five points, as offsets in strides."""
    model = onnx.load_from_string(original)
    b = Builder("yunet")
    pixels = b.floats(b("Transpose", b.input("frame", [1, "height", "width", 3], np.uint8), perm=[0, 3, 1, 2]))
    b.graph.node.append(onnx.helper.make_node("Identity", [pixels], ["input"]))
    b.graph.node.extend(model.graph.node)
    b.graph.initializer.extend(model.graph.initializer)
    grids = [
        b("Concat", b("Sqrt", b("Mul", f"cls_{s}", f"obj_{s}")), f"bbox_{s}", f"kps_{s}", axis=2) for s in (8, 16, 32)
    ]
    rows = b("Reshape", b("Concat", *grids, axis=1), [-1, 15])
    return b.finish(rows, ["cells", 15], opset=model.opset_import[0].version)
