"""NumPy's arrays. jitops never imports NumPy: whoever has an array has done so already."""

import functools
import sys
from collections.abc import Sequence
from typing import Any

from jitops import _native
from jitops._frameworks.dtypes import DTYPES


def framework_of(operator: str, array: object) -> _native.Framework:
    numpy = sys.modules.get("numpy")
    if numpy is None or not isinstance(array, numpy.ndarray):
        raise TypeError(f"{operator}: expected torch tensors or NumPy arrays, got {type(array).__name__}")
    return _numpy_framework(numpy)


def is_like(array: object, like: object) -> bool:
    numpy = sys.modules.get("numpy")
    return numpy is not None and isinstance(array, numpy.ndarray) and isinstance(like, numpy.ndarray)


def with_batch_column(boxes: Sequence[Any], like: Any) -> Any:
    framework_of("boxes", like)
    numpy = sys.modules["numpy"]
    # At least float32, since float16 cannot count images past 2048.
    rows = [numpy.concatenate([numpy.full((len(own), 1), image, "float32"), own], 1) for image, own in enumerate(boxes)]
    return numpy.concatenate(rows) if rows else numpy.empty((0, 5), "float32")


@functools.cache
def _numpy_framework(numpy: Any) -> _native.Framework:
    def locate(array: Any) -> tuple[int, int]:
        return array.__array_interface__["data"][0], -1

    def empty(_like: Any, shape: tuple[int, ...], strides: tuple[int, ...], dtype: Any) -> Any:
        return numpy.ndarray(shape, dtype, strides=None if 0 in shape else strides)

    dtypes = {numpy.dtype(name): numbers for name, numbers in DTYPES.items() if name != "bfloat16"}
    return _native.Arrays(numpy.ndarray, dtypes, locate, empty, None)
