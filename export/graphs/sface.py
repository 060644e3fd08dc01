"""Rewrites OpenCV Zoo's SFace as plain convolutions, PReLUs and one dense layer, in single precision."""

import numpy as np
import onnx
from onnx import numpy_helper

from edge.arrays import Array, Pack
from export.graphs.builder import Builder, attributes_of

SIDE = 112


def sface_graph(original: bytes) -> bytes:
    """(1, 3, 112, 112) RGB, less the card's mean and over its scale -> (1, 128).

    The caller has checked the file's SHA-256, so its layers are known.
    """
    graph, b = onnx.load_from_string(original).graph, Builder("sface")
    constants = _constants(graph)
    convolutions, norms, activations, (dense,) = (
        [node for node in graph.node if node.op_type == kind]
        for kind in ("Conv", "BatchNormalization", "PRelu", "Gemm")
    )
    *after_convolutions, before_dense, after_dense = (_gain_and_shift(node, constants) for node in norms)
    x = b.input("chip", [1, 3, SIDE, SIDE])
    for convolution, (gain, shift), activation in zip(convolutions, after_convolutions, activations, strict=True):
        weights = constants[convolution.input[1]] * gain[:, None, None, None]
        x = b("PRelu", b("Conv", x, weights, shift, **attributes_of(convolution)), constants[activation.input[1]])

    weights, bias = (constants[name] for name in dense.input[1:])
    gain, shift = (each.repeat(weights.shape[1] // len(each)) for each in before_dense)
    weights, bias = weights * gain, bias + weights @ shift
    gain, shift = after_dense
    return b.finish(b("Gemm", b("Flatten", x), (weights * gain[:, None]).T, bias * gain + shift), [1, len(bias)])


def _constants(graph: onnx.GraphProto) -> Pack:
    """The file stores its weights as blocks of bytes along their last axis, each with a scale of its own."""
    constants = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
    for node in graph.node:
        if node.op_type == "DequantizeLinear":
            levels, scales, zeros = (constants[name] for name in node.input)
            blocks = np.arange(levels.shape[-1]) // attributes_of(node)["block_size"]
            constants[node.output[0]] = (levels.astype(np.float32) - zeros[..., blocks]) * scales[..., blocks]
        elif node.op_type == "Reshape":
            constants[node.output[0]] = constants[node.input[0]].reshape(constants[node.input[1]])
    return constants


def _gain_and_shift(norm: onnx.NodeProto, constants: Pack) -> tuple[Array, Array]:
    gamma, beta, mean, variance = (constants[name] for name in norm.input[1:])
    gain = gamma / np.sqrt(variance + attributes_of(norm)["epsilon"])
    return gain, beta - mean * gain
