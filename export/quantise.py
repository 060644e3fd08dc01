"""Rewrites dlib's ResNet in 8-bit integers: a third of the time, and a quarter of the size."""

from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

from edge.arrays import Array
from edge.manifest import EmbeddingCard
from export.builder import RUNTIME_DOMAIN, Builder

# The largest activations: after the first convolution, then after each block's two convolutions and its sum. Each
# is a quarter above the most that 300 faces of the door set's world group reached, half of them spoilt. Four in the
# last four blocks are a quarter above 100 London photos, which went further. Clipping costs more than coarser steps.
_LIMITS = (
    15,
    *(15, 19, 16), *(12, 15, 18), *(12, 17, 29),
    *(14, 12, 17), *(10, 11, 19), *(8, 12, 24), *(9, 10, 25),
    *(8, 8, 12), *(6, 7, 12), *(7, 8, 13),
    *(9, 19, 24), *(6, 9, 20), *(5, 4, 18),
    *(13, 5, 7),
)  # fmt: skip
# x86 processors without VNNI add two products in 16 bits, which weights of eight bits would overflow.
_LARGEST_WEIGHT = 63


class _Bytes(NamedTuple):
    """A tensor whose values are (byte - zero) * step. The fields are in the order of ONNX's inputs."""

    name: str
    step: float
    zero: Array

    @classmethod
    def up_to(cls, limit: float, signed: bool) -> "_Bytes":
        """Without a sign, saturation does the work of a ReLU."""
        return cls("", limit / (127 if signed else 255), np.array(128 * signed, np.uint8))


def quantised(resnet: bytes, card: EmbeddingCard) -> bytes:
    """The graph takes and gives the same floats."""
    graph, b, limits = onnx.load_from_string(resnet).graph, Builder("resnet"), iter(_LIMITS)
    constants = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
    rectified = {node.input[0] for node in graph.node if node.op_type == "Relu"}
    first, *middle, _, _, dense = graph.node
    weights, bias = (constants[name] for name in first.input[1:])
    tensors = {first.output[0]: _from_pixels(b, card, weights, bias, _Bytes.up_to(next(limits), signed=False))}
    for node in middle:
        x, attributes = tensors[node.input[0]], {each.name: helper.get_attribute_value(each) for each in node.attribute}
        y = _Bytes.up_to(next(limits), node.output[0] not in rectified) if node.op_type in ("Conv", "Add") else x
        match node.op_type:
            case "Conv":
                name = _convolve(b, x, constants[node.input[1]], constants[node.input[2]], y, **attributes)
            case "Add":
                name = b("QLinearAdd", *x, *tensors[node.input[1]], y.step, y.zero, domain=RUNTIME_DOMAIN)
            case "AveragePool":
                name = b("QLinearAveragePool", *x, y.step, y.zero, domain=RUNTIME_DOMAIN, **attributes)
            case "MaxPool":
                name = b("MaxPool", x.name, **attributes)
            case "Pad":
                name = b("Pad", x.name, constants[node.input[1]], x.zero)
            case "Relu":
                name = x.name
        tensors[node.output[0]] = y._replace(name=name)
    pooled = b("Flatten", b("GlobalAveragePool", b("DequantizeLinear", *tensors[middle[-1].output[0]])))
    weights = constants[dense.input[1]]
    return b.finish(b("MatMul", pooled, weights), [1, weights.shape[1]])


def _from_pixels(b: Builder, card: EmbeddingCard, weights: Array, bias: Array, y: _Bytes) -> _Bytes:
    """The first convolution, 7x7 with a stride of 2, on the chip's own bytes, so that they lose nothing.

    Each 2x2 pixels become twelve channels under a 4x4 kernel: the fast kernels want channels in fours.
    """
    mean, x = np.array(card.mean)[:, None, None] / card.scale, _Bytes.up_to(255 / card.scale, signed=False)
    pixels = b("SpaceToDepth", b("Add", b.input("chip", [1, 3, *card.size]), mean), blocksize=2)
    x = x._replace(name=b("QuantizeLinear", pixels, x.step, x.zero))
    even = np.pad(weights, [(0, 0), (0, 0), (0, 1), (0, 1)]).reshape(-1, 3, 4, 2, 4, 2)
    stacked = even.transpose(0, 3, 5, 1, 2, 4).reshape(-1, 12, 4, 4)
    return y._replace(name=_convolve(b, x, stacked, bias - (weights * mean).sum(axis=(1, 2, 3)), y))


def _convolve(b: Builder, x: _Bytes, weights: Array, bias: Array, y: _Bytes, **attributes: Any) -> str:
    steps = abs(weights).max(axis=(1, 2, 3)) / _LARGEST_WEIGHT
    levels = round_kernels(weights / steps[:, None, None, None]).astype(np.int8)
    offsets = np.rint(bias / steps / x.step).astype(np.int32)
    return b("QLinearConv", *x, levels, steps, np.zeros(len(levels), np.int8), y.step, y.zero, offsets, **attributes)


def round_kernels(weights: Array) -> Array:
    """Rounds (filters, channels, height, width) so that each kernel keeps its sum, as neighbouring inputs are alike."""
    kernels = weights.reshape(*weights.shape[:2], -1)
    nearest = np.rint(kernels)
    lost = kernels - nearest
    owed = np.rint(lost.sum(axis=-1, keepdims=True))
    rank = (-lost * np.sign(owed)).argsort(kind="stable").argsort(kind="stable")
    return np.reshape(nearest + np.sign(owed) * (rank < abs(owed)), weights.shape)
