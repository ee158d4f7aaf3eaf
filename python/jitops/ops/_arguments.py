"""Conveniences that several operators' Python forms share."""

from collections.abc import Sequence
from typing import Any, TypeVar

from jitops._frameworks import library_of

Array = TypeVar("Array")


def pair(operator: str, name: str, value: int | Sequence[int]) -> tuple[int, int]:
    if not isinstance(value, (tuple, list)):
        return value, value  # type: ignore[return-value]  # the runtime checks that it is an integer
    if len(value) != 2:
        raise ValueError(f"{operator}: {name} must be an int or (height, width), got {value}")
    return value[0], value[1]


def one_box_array(operator: str, boxes: Any, like: Any, columns: int = 4) -> Any:
    """Joins a list with one array of boxes per image into one array, whose first column names the image."""
    if not isinstance(boxes, (list, tuple)):
        return boxes
    library = library_of(operator, like)
    for image, own in enumerate(boxes):
        if not isinstance(own, library.TENSOR_TYPES):
            raise TypeError(f"{operator}: boxes[{image}] must be a {type(like).__name__}, got {type(own).__name__}")
        if own.ndim != 2 or own.shape[1] != columns:
            raise ValueError(f"{operator}: boxes[{image}] must have shape [L, {columns}], got {list(own.shape)}")
        if library.device_of(own) != library.device_of(like):
            raise ValueError(f"{operator}: boxes[{image}] must be on {like.device}, got {own.device}")
    return library.with_batch_column(boxes, like, columns)
