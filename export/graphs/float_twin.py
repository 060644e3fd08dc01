"""A quantised network in single precision, for processors on which integers are slower.

It reads its weights out of the integer graph's file. So it adds little to a bundle, and the two differ only in the
rounding between layers, which lets them share a calibration and templates.
"""

from dataclasses import dataclass

import onnx
from onnx import numpy_helper
from onnx.external_data_helper import set_external_data

from edge.arrays import Array
from edge.bundle.reader import NETWORK
from export.graphs.builder import Builder, attributes_of


@dataclass(frozen=True)
class Rounded:
    """A layer's weights are levels * output_steps / input_steps."""

    levels: Array
    input_steps: Array
    output_steps: Array
    bias: Array


def float_twin(exact: onnx.GraphProto, rounded: dict[str, Rounded], integer_graph: bytes) -> bytes:
    """The exact graph with the `rounded` layers, which are listed by their outputs, and among them its last."""
    b, (chip,) = Builder(exact.name), exact.input
    b.graph.input.append(chip)
    constants = {each.name: each for each in exact.initializer}
    *layers, last = exact.node
    names, dense = {chip.name: chip.name}, rounded[last.output[0]]
    for node in layers:
        x = names[node.input[0]]
        if layer := rounded.get(node.output[0]):
            weights = b("Div", b("Mul", b.floats(b.constant(layer.levels)), layer.output_steps), layer.input_steps)
            y = b("Conv", x, weights, layer.bias, **attributes_of(node))
        elif node.op_type == "Flatten":  # channels last, as the dense layer's levels are
            y = b("Flatten", b("Div", b("Transpose", x, perm=[0, 2, 3, 1]), dense.input_steps))
        else:
            inputs = (names.get(name) or numpy_helper.to_array(constants[name]) for name in node.input)
            y = b(node.op_type, *inputs, **attributes_of(node))
        names[node.output[0]] = y
    sums = b("MatMul", names[last.input[0]], b.floats(b.constant(dense.levels)))
    output = b("Add", b("Mul", sums, dense.output_steps), dense.bias)
    return _borrowing(b.finish(output, [1, len(dense.bias)]), integer_graph)


def _borrowing(graph: bytes, integer_graph: bytes) -> bytes:
    """Its tensors of bytes become ONNX's external data."""
    model, offset = onnx.load_from_string(graph), 0
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.INT8:
            levels = tensor.raw_data
            offset = integer_graph.index(levels, offset)  # both graphs have their layers in the same order
            set_external_data(tensor, NETWORK, offset, len(levels))
            tensor.ClearField("raw_data")
    return bytes(model.SerializeToString())
