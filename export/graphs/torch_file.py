"""Reads the tensors of a file in PyTorch's older format, without PyTorch, and unpickles nothing else."""

import io
import pickle
import pickletools
from collections import OrderedDict
from typing import Any, NamedTuple

import numpy as np

from edge.arrays import Pack
from edge.errors import BundleError

_STORAGES = {"FloatStorage": "<f4", "LongStorage": "<i8"}
_HEADERS = 3  # a magic number, a version and the byte order


class _Storage(NamedTuple):
    key: str
    dtype: str


class _Tensor(NamedTuple):
    storage: _Storage
    offset: int
    shape: tuple[int, ...]


class _TensorsOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        match module, name:
            case "collections", "OrderedDict":
                return OrderedDict
            case "torch._utils", "_rebuild_tensor_v2":
                return lambda storage, offset, shape, *_: _Tensor(storage, offset, shape)
            case "torch", _ if name in _STORAGES:
                return _STORAGES[name]
        raise pickle.UnpicklingError(f"{module}.{name} is no tensor")

    def persistent_load(self, identity: Any) -> _Storage:
        _, dtype, key, *_ = identity
        return _Storage(key, dtype)


def read_tensors(content: bytes) -> Pack:
    """The caller has checked the file's SHA-256, so its tensors are known to be contiguous."""
    try:
        return _read(content)
    except Exception as error:  # pickle raises nearly anything
        raise BundleError("the weights are no PyTorch file of tensors") from error


def _load(file: io.BytesIO) -> Any:
    """The unpickler makes room for as many objects as the highest number that it is told to remember one by."""
    start = file.tell()
    if any(
        code.name.endswith("PUT") and int(number or 0) > file.tell() for code, number, _ in pickletools.genops(file)
    ):
        raise pickle.UnpicklingError("it numbers more objects than it has")
    file.seek(start)
    return _TensorsOnly(file).load()


def _read(content: bytes) -> Pack:
    file = io.BytesIO(content)
    *_, tensors, keys = (_load(file) for _ in range(_HEADERS + 2))
    dtypes, stored = dict(each.storage for each in tensors.values()), {}
    for key in keys:
        count, dtype = int.from_bytes(file.read(8), "little"), np.dtype(dtypes[key])
        stored[key] = np.frombuffer(file.read(count * dtype.itemsize), dtype)
    return {
        name: stored[each.storage.key][each.offset : each.offset + int(np.prod(each.shape))].reshape(each.shape)
        for name, each in tensors.items()
    }
