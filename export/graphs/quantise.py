"""Rewrites a convolutional network in 8-bit integers, with ranges that are measured on faces.

It takes the graphs that `sface` and `resnet` write. The result takes and gives the same floats.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

from edge.arrays import Array, Pack
from edge.bundle.graph import Graph
from edge.bundle.manifest import EmbeddingCard
from export.graphs.builder import RUNTIME_DOMAIN, Builder, attributes_of
from export.graphs.float_twin import Rounded, float_twin

_LEAST_RANGE = 0.02  # of a layer's largest: a channel that was quiet on these faces may not be on others
# x86 processors without VNNI add two products in 16 bits, which weights of eight bits would overflow.
# Depthwise convolutions multiply in 16 bits and add in 32.
_LARGEST_WEIGHT, _LARGEST_DEPTHWISE_WEIGHT = 63, 127


def measure_ranges(network: bytes, inputs: Iterable[Array]) -> Pack:
    """For the output of each layer but the last two: (3, channels), the least, the most and the mean."""
    model, b = onnx.shape_inference.infer_shapes(onnx.load_from_string(network)), Builder("ranges")
    b.graph.CopyFrom(model.graph)
    del b.graph.output[:]
    shapes = {each.name: each.type.tensor_type.shape.dim for each in model.graph.value_info}
    layers = [node.output[0] for node in model.graph.node[:-2]]
    summaries = [
        b("Concat", *(b(f"Reduce{kind}", layer, axes=[2, 3], keepdims=0) for kind in ("Min", "Max", "Mean")), axis=0)
        for layer in layers
    ]
    watched = Graph(b.finish(b("Concat", *summaries, axis=1), [3, "channels"]))
    least, most, mean = np.stack([watched(each) for each in inputs], axis=1)
    measured = np.array([least.min(axis=0), most.max(axis=0), mean.mean(axis=0)], np.float16)
    ends = np.cumsum([shapes[layer][1].dim_value for layer in layers])
    return dict(zip(layers, np.split(measured, ends[:-1], axis=1), strict=True))


@dataclass(frozen=True)
class _Bytes:
    """A tensor whose values are (byte - zero) * steps, with a step for each channel or one for all."""

    name: str
    steps: Array
    zero: int

    def operand(self) -> tuple[str, Array, Array]:
        """In the order of ONNX's inputs, for a layer that takes one step."""
        return self.name, self.steps.reshape(()), np.array(self.zero, np.uint8)

    def levels(self) -> tuple[str, float, Array]:
        """The same for a layer whose weights hold the steps."""
        return self.name, 1.0, np.array(self.zero, np.uint8)


class Quantised(NamedTuple):
    integers: bytes
    floats: bytes  # its twin, which reads the weights from it


def quantised(network: bytes, card: EmbeddingCard, ranges: Pack) -> Quantised:
    return _Rewriter(onnx.load_from_string(network).graph, card, ranges).rewrite()


class _Rewriter:
    def __init__(self, graph: onnx.GraphProto, card: EmbeddingCard, ranges: Pack) -> None:
        self._graph, self._card, self._ranges, self._b = graph, card, ranges, Builder(graph.name)
        self._constants = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
        self._next = {node.input[0]: node for node in graph.node}
        self._tensors: dict[str, _Bytes] = {}
        self._rounded: dict[str, Rounded] = {}

    def rewrite(self) -> Quantised:
        first, *middle, dense = self._graph.node
        self._tensors[first.output[0]] = self._from_pixels(first)
        for node in middle:
            self._tensors[node.output[0]] = self._layer(node)
        integers = self._b.finish(self._dense(dense), [1, self._constants[dense.input[1]].shape[1]])
        return Quantised(integers, float_twin(self._graph, self._rounded, integers))

    def _layer(self, node: onnx.NodeProto) -> _Bytes:
        b, x, attributes = self._b, self._tensors[node.input[0]], attributes_of(node)
        constants = [self._constants[name] for name in node.input if name in self._constants]
        match node.op_type:
            case "Conv":
                usual = self._ranges[node.input[0]][2]
                y, self._rounded[node.output[0]] = self._convolve(
                    x, constants[0], constants[1], self._result(node), usual, **attributes
                )
                return y
            case "Add":
                y, other = self._result(node), self._tensors[node.input[1]]
                name = b("QLinearAdd", *x.operand(), *other.operand(), *y.operand()[1:], domain=RUNTIME_DOMAIN)
                return replace(y, name=name)
            case "PRelu":  # the larger of x and slope * x; `_result` has negated the channels where it is the smaller
                slopes = constants[0].reshape(-1, 1, 1, 1)
                sloped, _ = self._convolve(x, slopes, np.zeros(len(slopes)), x, group=len(slopes))
                name = b("Max", x.name, sloped.name)
            case "Relu":  # bytes without a sign have done it by saturating
                name = x.name
            case "AveragePool" | "GlobalAveragePool":
                name = b(f"QLinear{node.op_type}", *x.levels(), *x.levels()[1:], domain=RUNTIME_DOMAIN, **attributes)
            case "MaxPool":
                name = b("MaxPool", x.name, **attributes)
            case "Pad":
                name = b("Pad", x.name, constants[0], np.array(x.zero, np.uint8))
            case "Flatten":  # channels last, as onnxruntime holds them
                name = b("Flatten", b("Transpose", x.name, perm=[0, 2, 3, 1]))
            case other:
                raise NotImplementedError(f"{other} has no integer form here")
        return replace(x, name=name)

    def _result(self, node: onnx.NodeProto) -> _Bytes:
        """Channels have steps of their own where nothing but a PReLU and weights follow, and so can undo them."""
        least, most, _ = self._ranges[node.output[0]].astype(np.float32)
        below, above = np.maximum(-least, 0), np.maximum(most, 0)
        after = self._next.get(node.output[0], helper.make_node("Add", [], []))
        if after.op_type == "Relu":
            return _Bytes("", above.max(keepdims=True) / 255, 0)
        reach = np.maximum(below, above)
        if after.op_type != "PRelu":
            return _Bytes("", reach.max(keepdims=True) / 127, 128)
        slopes = self._constants[after.input[1]].ravel()
        reach = np.maximum(reach * np.maximum(abs(slopes), 1), _LEAST_RANGE * reach.max())
        return _Bytes("", np.where(slopes > 1, -reach, reach) / 127, 128)

    def _from_pixels(self, node: onnx.NodeProto) -> _Bytes:
        """The first convolution reads the chip's own bytes, so that they lose nothing.

        The fast kernels want channels in fours. With a stride of 2, each 2x2 pixels become twelve channels under a
        kernel of half the size; otherwise a fourth channel is added.
        """
        b, card, attributes = self._b, self._card, attributes_of(node)
        weights, bias = (self._constants[name] for name in node.input[1:])
        mean, zero = np.array(card.mean)[:, None, None], round(float(np.mean(card.mean)))
        pixels = b("Add", b.input("chip", [1, 3, *card.size[::-1]]), (mean - zero) / card.scale)
        bias = bias - (weights * (mean - zero) / card.scale).sum(axis=(1, 2, 3))
        x = _Bytes("", np.array([1 / card.scale], np.float32), zero)
        if attributes["strides"] == [2, 2]:
            side = (weights.shape[2] + 1) // 2
            even = np.pad(weights, [(0, 0), (0, 0), (0, 1), (0, 1)]).reshape(-1, 3, side, 2, side, 2)
            weights, attributes = even.transpose(0, 3, 5, 1, 2, 4).reshape(-1, 12, side, side), {}
            name = b("QuantizeLinear", b("SpaceToDepth", pixels, blocksize=2), *x.operand()[1:])
        else:
            weights = np.pad(weights, [(0, 0), (0, 1), (0, 0), (0, 0)])
            name = b("Pad", b("QuantizeLinear", pixels, *x.operand()[1:]), [0, 0, 0, 0, 0, 1, 0, 0])
        return self._convolve(replace(x, name=name), weights, bias, self._result(node), **attributes)[0]

    def _convolve(
        self, x: _Bytes, weights: Array, bias: Array, y: _Bytes, usual: Array | float = 0, **attributes: Any
    ) -> tuple[_Bytes, Rounded]:
        depthwise = attributes.get("group", 1) > 1
        by_input = (-1, 1, 1, 1) if depthwise else (1, -1, 1, 1)
        weights = weights * x.steps.reshape(by_input) / y.steps.reshape(-1, 1, 1, 1)
        steps = _weight_steps(weights, _LARGEST_DEPTHWISE_WEIGHT if depthwise else _LARGEST_WEIGHT)
        levels = round_kernels(weights / steps[:, None, None, None]).astype(np.int8)
        lost = (weights / steps[:, None, None, None] - levels) * (usual / x.steps).reshape(by_input)
        offsets = np.rint(bias / y.steps / steps + lost.sum(axis=(1, 2, 3))).astype(np.int32)
        operands = *x.levels(), levels, steps, np.zeros(len(levels), np.int8), *y.levels()[1:], offsets
        sum_steps = steps * y.steps
        rounded = Rounded(levels, x.steps.reshape(by_input), sum_steps.reshape(-1, 1, 1, 1), offsets * sum_steps)
        return replace(y, name=self._b("QLinearConv", *operands, **attributes)), rounded

    def _dense(self, node: onnx.NodeProto) -> str:
        b, x = self._b, self._tensors[node.input[0]]
        weights, *bias = (self._constants[name] for name in node.input[1:])
        by_channel = weights.T.reshape(weights.shape[1], len(x.steps), -1) * x.steps[:, None]
        weights = by_channel.swapaxes(1, 2).reshape(len(by_channel), -1)
        steps = _weight_steps(weights, _LARGEST_WEIGHT)
        levels = np.rint(weights.T / steps).astype(np.int8)
        self._rounded[node.output[0]] = Rounded(levels, x.steps, steps, bias[0] if bias else np.zeros_like(steps))
        sums = b("Mul", b.floats(b("MatMulInteger", x.name, levels, np.array(x.zero, np.uint8))), steps)
        return b("Add", sums, *bias) if bias else sums


def _weight_steps(weights: Array, largest: int) -> Array:
    """One for each filter. A filter of zeros gets one that keeps its bias within 32 bits."""
    steps: Array = np.maximum(abs(weights).reshape(len(weights), -1).max(axis=1) / largest, 1e-6)
    return steps.astype(np.float32)


def round_kernels(weights: Array) -> Array:
    """Rounds (filters, channels, height, width) so that each kernel keeps its sum, as neighbouring inputs are alike."""
    kernels = weights.reshape(*weights.shape[:2], -1)
    nearest = np.rint(kernels)
    lost = kernels - nearest
    owed = np.rint(lost.sum(axis=-1, keepdims=True))
    rank = (-lost * np.sign(owed)).argsort(kind="stable").argsort(kind="stable")
    return np.reshape(nearest + np.where(rank < abs(owed), np.sign(owed), 0), weights.shape)
