"""Conveniences that several operators' Python forms share."""

from collections.abc import Sequence
from typing import Any, TypeVar

from jitops._frameworks import with_batch_column

Array = TypeVar("Array")


def pair(operator: str, name: str, value: int | Sequence[int]) -> tuple[int, int]:
    if not isinstance(value, (tuple, list)):
        return value, value  # type: ignore[return-value]  # the runtime checks that it is an integer
    if len(value) != 2:
        raise ValueError(f"{operator}: {name} must be an int or (height, width), got {value}")
    return value[0], value[1]


def one_box_array(operator: str, boxes: Any, like: Any) -> Any:
    return with_batch_column(operator, boxes, like) if isinstance(boxes, (list, tuple)) else boxes


def is_channels_last(tensor: Any) -> bool:
    """Whether a gradient should be laid out that way, to match this tensor."""
    return bool(tensor.stride(1) == 1 and tensor.shape[1] > 1)
