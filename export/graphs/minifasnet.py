"""Converts Minivision's MiniFASNets, which tell a face from a picture of one, to one ONNX graph."""

from collections.abc import Sequence

import numpy as np

from edge.arrays import Array, Pack
from edge.vision.surroundings import SIDE
from export.graphs.builder import Builder, in_blocks
from export.graphs.torch_file import read_tensors

_EPSILON = 1e-5  # of PyTorch's batch normalisation
# A bottleneck that halves the picture, then so many residual ones.
_STAGES = (("conv_23", "conv_3", 4), ("conv_34", "conv_4", 6), ("conv_45", "conv_5", 2))


def minifasnet_graph(originals: Sequence[bytes]) -> bytes:
    """(networks, 80, 80, 3) BGR bytes, a crop for each network -> their logits (networks, 3)."""
    b = Builder("minifasnet")
    crops = b.floats(b("Transpose", b.input("crops", [len(originals), SIDE, SIDE, 3], np.uint8), perm=[0, 3, 1, 2]))
    logits = [
        _Network(b, read_tensors(each)).logits(b("Slice", crops, [i], [i + 1])) for i, each in enumerate(originals)
    ]
    return b.finish(b("Concat", *logits, axis=0), [len(originals), 3])


class _Network:
    def __init__(self, b: Builder, tensors: Pack) -> None:
        self._b, self._tensors = b, {name.removeprefix("module."): each for name, each in tensors.items()}

    def logits(self, x: str) -> str:
        x = self._block("conv2_dw", self._block("conv1", x, stride=2))
        for halving, residuals, count in _STAGES:
            x = self._bottleneck(halving, x, stride=2)
            for index in range(count):
                name = f"{residuals}.model.{index}"
                x = self._b("Add", self._excited(f"{name}.se_module", self._bottleneck(name, x)), x)
        x = self._b("Flatten", self._block("conv_6_dw", self._block("conv_6_sep", x)))
        gain, shift = self._gain_and_shift("bn")
        last = self._tensors["prob.weight"]
        return self._b("Gemm", x, (last * gain @ self._tensors["linear.weight"]).T, last @ shift)

    def _bottleneck(self, name: str, x: str, stride: int = 1) -> str:
        return self._block(f"{name}.project", self._block(f"{name}.conv_dw", self._block(f"{name}.conv", x), stride))

    def _excited(self, name: str, x: str) -> str:
        """Squeeze and excitation, where the block has it."""
        if f"{name}.fc1.weight" not in self._tensors:
            return x
        squeezed = self._b("Relu", self._convolve(f"{name}.fc1", f"{name}.bn1", self._b("GlobalAveragePool", x)))
        return self._b("Mul", x, self._b("Sigmoid", self._convolve(f"{name}.fc2", f"{name}.bn2", squeezed)))

    def _block(self, name: str, x: str, stride: int = 1) -> str:
        """A convolution, and a PReLU where it has one, in operators that stay in blocks.

        All slopes are below 1, so with y = (1 - slope) * x the PReLU of x is Relu(y) + y * slope / (1 - slope).
        """
        b, layers = self._b, (f"{name}.conv", f"{name}.bn")
        if (slopes := self._tensors.get(f"{name}.prelu.weight")) is None:
            return self._convolve(*layers, x, stride)
        y = self._convolve(*layers, x, stride, times=1 - slopes)
        leak = in_blocks(slopes / (1 - slopes), 0).reshape(-1, 1, 1, 1)
        return b("Add", b("Conv", y, leak, group=len(leak)), b("Relu", y))

    def _convolve(self, name: str, norm: str, x: str, stride: int = 1, times: Array | float = 1) -> str:
        gain, shift = (each * times for each in self._gain_and_shift(norm))
        weights = in_blocks(self._tensors[f"{name}.weight"] * gain[:, None, None, None], 0)
        _, inputs, kernel, _ = weights.shape
        weights, group = (in_blocks(weights, 1), 1) if kernel == 1 else (weights, len(weights) if inputs == 1 else 1)
        pads = [1 if kernel == 3 else 0] * 4
        return self._b("Conv", x, weights, in_blocks(shift, 0), group=group, strides=[stride] * 2, pads=pads)

    def _gain_and_shift(self, norm: str) -> tuple[Array, Array]:
        gamma, beta, mean, variance = (
            self._tensors[f"{norm}.{each}"] for each in ("weight", "bias", "running_mean", "running_var")
        )
        gain = gamma / np.sqrt(variance + _EPSILON)
        return gain, beta - mean * gain
