"""Conveniences that several operators' Python forms share."""

from collections.abc import Callable
from typing import Any, TypeVar

from jitops._frameworks import library_of

Array = TypeVar("Array")


def make_scriptable(function: Callable[..., Any]) -> None:
    """torch.jit.script asks a function what to compile in its place."""

    def twin() -> Callable[..., Any]:
        from jitops._frameworks.torch_script import twin_of

        return twin_of(function)

    vars(function)["__prepare_scriptable__"] = twin


def pair(operator: str, name: str, value: Any) -> tuple[int, int]:
    """From one int, or from two in a sequence or an array."""
    # Older dynamos cannot ask a symbolic int for its ndim.
    if isinstance(value, int) or not (isinstance(value, (tuple, list, range)) or has_rank(value, 1)):
        return value, value  # the runtime checks that it is an integer
    if len(value) != 2:
        raise ValueError(f"{operator}: {name} must be an int or (height, width), got {value}")
    return value[0], value[1]


def has_rank(value: Any, rank: int) -> bool:
    # torch 2.4's dynamo cannot trace getattr with a default on a tensor.
    try:
        return (value.ndim == rank) is True  # under torch.fx, a comparison gives a proxy
    except AttributeError:
        return False


def box_rows(boxes: Any) -> Any:
    """An array made from an empty list has no columns, which torchvision's batched_nms forgives."""
    return boxes.reshape(0, 4) if has_rank(boxes, 1) and len(boxes) == 0 else boxes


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
    return library.with_batch_column(list(boxes), like, columns)
