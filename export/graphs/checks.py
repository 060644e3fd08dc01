"""The test that each graph passes before it enters a bundle."""

import numpy as np

from edge.arrays import Array
from edge.errors import BundleError

TOLERANCE = 1e-4


def require_close(name: str, got: Array, expected: Array) -> None:
    """Relative to the largest expected value, since sums of logs can pass through zero."""
    error = np.abs(got - expected).max() / max(np.abs(expected).max(), 1)
    if not error <= TOLERANCE:  # NaN fails too
        raise BundleError(f"the graph of {name} differs from the trainer's arithmetic by {error:.1e}")
