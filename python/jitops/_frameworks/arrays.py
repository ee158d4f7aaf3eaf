"""NumPy's and CuPy's arrays. jitops imports neither: whoever has an array has done so already."""

import functools
import math
import sys
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

from jitops import _native
from jitops._frameworks.dtypes import DTYPES


class ArrayLibrary:
    def __init__(self, module: Any) -> None:
        self.module = module
        self.TENSOR_TYPES = (module.ndarray,)
        dtypes = {module.dtype(name): numbers for name, numbers in DTYPES.items() if name != "bfloat16"}
        self.framework = _native.Arrays(module.ndarray, dtypes, self)

    def locate(self, array: Any) -> tuple[int, int]:
        """Its address, and its CUDA device or -1."""
        return array.__array_interface__["data"][0], -1

    def empty(self, like: Any, shape: tuple[int, ...], strides: tuple[int, ...], dtype: Any) -> Any:
        return self.module.ndarray(shape, dtype, strides=None if 0 in shape else strides)

    def stream(self, device: int) -> int:
        return 0

    def borrow(self, address: int, device: int, shape: tuple[int, ...], strides: tuple[int, ...], dtype: Any) -> Any:
        interface = {"version": 3, "data": (address, False), "shape": shape, "strides": strides, "typestr": dtype.str}
        return self.module.asarray(SimpleNamespace(__array_interface__=interface))

    def multiply(self, a: Any, b: Any, product: Any, accumulate: bool) -> None:
        if accumulate:
            product += a @ b
        else:
            self.module.matmul(a, b, out=product)

    def with_batch_column(self, boxes: Sequence[Any], like: Any, columns: int) -> Any:
        # At least float32, since float16 cannot count images past 2048.
        join, full = self.module.concatenate, self.module.full
        rows = [join([full((len(own), 1), image, "float32"), own], 1) for image, own in enumerate(boxes)]
        return join(rows) if rows else self.module.empty((0, 1 + columns), "float32")

    def device_of(self, array: Any) -> int:
        return self.locate(array)[1]

    def detached(self, array: Any) -> Any:
        return array

    def as_int64(self, labels: Any) -> Any:
        if labels.dtype.kind == "f":
            return (labels.astype("float64") + 0.0).view("int64")  # adding turns -0 into 0
        return labels.astype("int64", copy=False) if labels.dtype.kind in "biu" else labels


class CuPy(ArrayLibrary):
    def locate(self, array: Any) -> tuple[int, int]:
        return array.data.ptr, array.device.id

    def empty(self, like: Any, shape: tuple[int, ...], strides: tuple[int, ...], dtype: Any) -> Any:
        with like.device:
            memory = self.module.cuda.alloc(math.prod(shape) * dtype.itemsize)
            return self.module.ndarray(shape, dtype, memory, None if 0 in shape else strides)

    def stream(self, device: int) -> int:
        cuda = self.module.cuda
        # CuPy 12 tells only the current device's stream.
        if cuda.runtime.getDevice() == device:
            return int(cuda.get_current_stream().ptr)
        with cuda.Device(device):
            return int(cuda.get_current_stream().ptr)

    def borrow(self, address: int, device: int, shape: tuple[int, ...], strides: tuple[int, ...], dtype: Any) -> Any:
        cuda = self.module.cuda
        memory = cuda.MemoryPointer(cuda.UnownedMemory(address, 0, None, device), 0)
        return self.module.ndarray(shape, dtype, memory, strides)

    def multiply(self, a: Any, b: Any, product: Any, accumulate: bool) -> None:
        with product.device:
            super().multiply(a, b, product, accumulate)

    def with_batch_column(self, boxes: Sequence[Any], like: Any, columns: int) -> Any:
        with like.device:
            return super().with_batch_column(boxes, like, columns)

    def as_int64(self, labels: Any) -> Any:
        with labels.device:
            return super().as_int64(labels)


_LIBRARIES = {"numpy": ArrayLibrary, "cupy": CuPy}


def library_of(operator: str, array: object) -> ArrayLibrary:
    for name in _LIBRARIES:
        module = sys.modules.get(name)
        if module is not None and isinstance(array, module.ndarray):
            return _library_named(name)
    raise TypeError(f"{operator}: expected torch tensors, or NumPy or CuPy arrays, got {type(array).__name__}")


@functools.cache
def _library_named(name: str) -> ArrayLibrary:
    return _LIBRARIES[name](sys.modules[name])
