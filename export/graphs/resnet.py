"""Converts dlib's face ResNet, `dlib_face_recognition_resnet_model_v1.dat`, to ONNX without dlib."""

import math
from dataclasses import dataclass

import numpy as np

from edge.arrays import Array
from export.graphs.builder import Builder

SIDE = 150
_BLOCKS = 14


@dataclass
class _Reader:
    """Reads dlib's serialisation. The caller has checked the file's SHA-256, so its layout is known."""

    content: bytes
    at: int = 0

    def integer(self) -> int:
        """A byte with the length and the sign, then the digits."""
        length, negative = self.content[self.at] & 0x0F, self.content[self.at] & 0x80
        self.at += 1 + length
        value = int.from_bytes(self.content[self.at - length : self.at], "little")
        return -value if negative else value

    def parameters(self, layer: bytes, skip: int = 0) -> Array:
        """The tensor of the next layer of this kind, which follows `skip` integers."""
        self.at = self.content.index(bytes([1, len(layer)]) + layer, self.at) + 2 + len(layer)
        shape = [self.integer() for _ in range(skip + 5)][-4:]  # after the tensor's version
        values = np.frombuffer(self.content, "<f4", math.prod(shape), self.at)
        self.at += values.nbytes
        return values


def resnet_graph(original: bytes) -> bytes:
    """(1, 3, 150, 150) RGB, less the card's mean and over its scale -> (1, 128)."""
    b, reader = Builder("resnet"), _Reader(original)

    def convolve(x: str, channels: int, side: int) -> tuple[str, int, int]:
        """A convolution with the affine layer after it folded in; then its channels and side."""
        values = reader.parameters(b"con_4")
        filters, kernel, _, stride, _, pad = (reader.integer() for _ in range(6))
        gain, shift = reader.parameters(b"affine_").reshape(2, filters)
        weights = values[:-filters].reshape(filters, channels, kernel, kernel) * gain[:, None, None, None]
        y = b("Conv", x, weights, values[-filters:] * gain + shift, strides=[stride] * 2, pads=[pad] * 4)
        return y, filters, (side + 2 * pad - kernel) // stride + 1

    def padded(x: str, channels: int, side: int) -> str:
        """dlib adds tensors of different sizes as if zeros followed the smaller."""
        return b("Pad", x, [0, 0, 0, 0, 0, channels, side, side]) if channels or side else x

    x, channels, side = convolve(b.input("chip", [1, 3, SIDE, SIDE]), 3, SIDE)
    x, side = b("MaxPool", b("Relu", x), kernel_shape=[3, 3], strides=[2, 2]), (side - 3) // 2 + 1
    for _ in range(_BLOCKS):
        y, filters, inner = convolve(x, channels, side)
        y, *_ = convolve(b("Relu", y), filters, inner)
        if inner < side:
            x, side = b("AveragePool", x, kernel_shape=[2, 2], strides=[2, 2]), side // 2
        x, channels = b("Relu", b("Add", padded(y, 0, side - inner), padded(x, filters - channels, 0))), filters
    dense = reader.parameters(b"fc_2", skip=2).reshape(channels, -1)
    return b.finish(b("MatMul", b("Flatten", b("GlobalAveragePool", x)), dense), [1, dense.shape[1]])
