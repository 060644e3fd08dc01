"""Fetches YuNet and rewrites it for the door: any picture size, bytes in, one table out."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx

from edge.arrays import Array
from edge.errors import BundleError
from export.graphs.builder import Builder, in_blocks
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
    model, b = onnx.shape_inference.infer_shapes(onnx.load_from_string(original)), Builder("yunet")
    heads = [[_head(model.graph, f"{kind}_{stride}") for kind in ("cls", "obj", "kps")] for stride in (8, 16, 32)]
    body = onnx.utils.Extractor(model).extract_model(["input"], [grid[0].source for grid in heads]).graph
    pixels = b.floats(b("Transpose", b.input("frame", [1, "height", "width", 3], np.uint8), perm=[0, 3, 1, 2]))
    b.graph.node.append(onnx.helper.make_node("Identity", [pixels], ["input"]))
    b.graph.node.extend(body.node)
    b.graph.initializer.extend(sorted(body.initializer, key=lambda each: each.name))
    cells = b("Concat", *(_together(b, grid) for grid in heads), axis=0)
    is_face, is_object = (b("Sigmoid", b("Slice", cells, [column], [column + 1], [1])) for column in (0, 1))
    rows = b("Concat", b("Sqrt", b("Mul", is_face, is_object)), b("Slice", cells, [2], [12], [1]), axis=1)
    return b.finish(rows, ["cells", 11], opset=model.opset_import[0].version)


class _Head(NamedTuple):
    """A 1x1 convolution of one grid's features, then a depthwise 3x3 one."""

    source: str
    parameters: list[Array]  # the weights and the bias of each


def _head(graph: onnx.GraphProto, output: str) -> _Head:
    makers = {node.output[0]: node for node in graph.node}
    constants = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
    depthwise = makers[output]
    while depthwise.op_type != "Conv":
        depthwise = makers[depthwise.input[0]]
    pointwise = makers[depthwise.input[0]]
    return _Head(pointwise.input[0], [constants[name] for name in (*pointwise.input[1:], *depthwise.input[1:])])


def _together(b: Builder, heads: list[_Head]) -> str:
    """(cells, channels): a grid's heads as one, since a small operator costs mostly its call."""
    by_kind = zip(*(head.parameters for head in heads), strict=True)
    weights, bias, kernels, shift = (in_blocks(np.concatenate(each), 0) for each in by_kind)
    grid = b("Conv", b("Conv", heads[0].source, weights, bias), kernels, shift, group=len(kernels), pads=[1] * 4)
    return b("Reshape", b("Transpose", grid, perm=[0, 2, 3, 1]), [-1, len(kernels)])
