"""A small way to write ONNX graphs as expressions."""

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from edge.arrays import Array

# Newer defaults of the onnx package are refused by the onnxruntime releases that a door may have.
OPSET = 17
IR_VERSION = 8
RUNTIME_DOMAIN = "com.microsoft"  # of onnxruntime's own operators
_CHANNEL_BLOCK = 16  # onnxruntime's fast convolutions want channels in such blocks


class Builder:
    def __init__(self, name: str) -> None:
        self.graph = helper.make_graph([], name, [], [])

    def input(self, name: str, shape: list[int | str], dtype: type = np.float32) -> str:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self.graph.input.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def constant(self, value: Array | float | list[int]) -> str:
        """Lists are shapes and axes. Half precision stays small on disk, and is widened at loading."""
        array = np.asarray(value, np.int64 if isinstance(value, list) else None)
        if array.dtype == np.float64:
            array = array.astype(np.float32)
        name = f"constant{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(array, name))
        return self.floats(name) if array.dtype == np.float16 else name

    def floats(self, value: str) -> str:
        return self("Cast", value, to=onnx.TensorProto.FLOAT)

    def __call__(self, op: str, *inputs: str | Array | float | list[int], **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        output = f"{op}{len(self.graph.node)}"
        self.graph.node.append(helper.make_node(op, names, [output], **attributes))
        return output

    def finish(self, output: str, shape: list[int | str], opset: int = OPSET) -> bytes:
        self.graph.output.append(helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, shape))
        opsets = [helper.make_opsetid("", opset)]
        if any(node.domain == RUNTIME_DOMAIN for node in self.graph.node):
            opsets.append(helper.make_opsetid(RUNTIME_DOMAIN, 1))
        model = helper.make_model(self.graph, opset_imports=opsets, ir_version=IR_VERSION)
        onnx.checker.check_model(model)
        return bytes(model.SerializeToString())


def attributes_of(node: onnx.NodeProto) -> dict[str, Any]:
    return {each.name: helper.get_attribute_value(each) for each in node.attribute}


def in_blocks(array: Array, axis: int) -> Array:
    """With channels of zeros added."""
    return np.pad(
        array, [(0, -size % _CHANNEL_BLOCK if index == axis else 0) for index, size in enumerate(array.shape)]
    )
