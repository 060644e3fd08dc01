"""The one array type. Comments beside each use give its shape."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Pack = dict[str, Array]
"""Named arrays, stored as one `.npz` file."""
