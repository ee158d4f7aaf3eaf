"""The three forms of deformable attention in transformers, as calls of `ops.ms_deform_attn`.

Each function here has the parameters of the one that it replaces, and returns None to leave a call to that one.
"""

import functools
import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from jitops import ops

Function = Callable[..., Any]
Shapes = Tensor | Sequence[Sequence[Any]]


def _function(
    value: Tensor, value_spatial_shapes: Shapes, sampling_locations: Tensor, attention_weights: Tensor
) -> Tensor | None:
    if not _are_ordinary(value, sampling_locations, attention_weights):
        return None
    levels = _levels(value, value_spatial_shapes, [1] * len(value_spatial_shapes))
    return levels and ops.ms_deform_attn(value, *levels, sampling_locations, attention_weights)


def _method(
    self: object,
    value: Tensor,
    value_spatial_shapes: Tensor,
    value_spatial_shapes_list: Shapes,
    level_start_index: Tensor,
    sampling_locations: Tensor,
    attention_weights: Tensor,
    im2col_step: int,
) -> Tensor | None:
    # The original reads only the list, so a caller may have left the tensors out.
    levels = (value_spatial_shapes, level_start_index)
    are_usable = all(
        torch.is_tensor(each) and (each.dtype, each.device) == (torch.int64, value.device) for each in levels
    )
    if are_usable and _are_ordinary(value, sampling_locations, attention_weights):
        return ops.ms_deform_attn(value, *levels, sampling_locations, attention_weights)
    return _function(value, value_spatial_shapes_list, sampling_locations, attention_weights)


def _function_v2(
    value: Tensor,
    value_spatial_shapes: Shapes,
    sampling_locations: Tensor,
    attention_weights: Tensor,
    num_points_list: list[int],
    method: str = "default",
) -> Tensor | None:
    """Levels may differ in their number of points. One that has twice as many is then listed twice."""
    if method != "default" or not _are_ordinary(value, sampling_locations, attention_weights, rank=4):
        return None
    points = math.gcd(*num_points_list)
    if points == 0 or len(num_points_list) != len(value_spatial_shapes):
        return None
    levels = _levels(value, value_spatial_shapes, [count // points for count in num_points_list])
    by_level = (sampling_locations.unflatten(3, (-1, points)), attention_weights.unflatten(3, (-1, points)))
    return levels and ops.ms_deform_attn(value, *levels, *by_level)


def _are_ordinary(value: Tensor, locations: Tensor, weights: Tensor, rank: int = 5) -> bool:
    if weights.ndim != rank or locations.shape != (*weights.shape, 2):
        return False
    return all(each.is_floating_point() and (each.is_cuda or each.is_cpu) for each in (value, locations, weights))


def _levels(value: Tensor, shapes: Shapes, repeats: list[int]) -> tuple[Tensor, Tensor] | None:
    """Each level's shape and first pixel, on the value's device, without waiting for it."""
    if isinstance(shapes, Tensor):
        if set(repeats) != {1}:
            return None
        shapes = shapes.to(value.device, torch.int64)
        areas = shapes.prod(1)
        return shapes, areas.cumsum(0) - areas
    rows, start = [], 0
    for (height, width), count in zip(shapes, repeats, strict=True):
        rows += [[height, width, start]] * count
        start = start + height * width
    if start != value.shape[1] or not rows:
        return None
    if torch.compiler.is_compiling():
        table = torch.tensor(rows, device=value.device)
    elif value.is_cuda and torch.cuda.is_current_stream_capturing():
        return None  # a replay would copy from host memory that is long gone
    else:
        table = torch.tensor(rows, device="cpu").to(value.device, non_blocking=True)
    return table[:, :2], table[:, 2]


def _parameters(function: Function) -> list[str]:
    return list(inspect.signature(function).parameters)


@dataclass(frozen=True)
class Form:
    ours: Function
    # Makes a call's arguments from (value, shapes, locations, weights).
    arrange: Callable[[Tensor, Tensor, Tensor, Tensor], tuple[Any, ...]]

    def recognises(self, theirs: Any) -> bool:
        """Whether it has our parameters, and gives our result for a small call with points on and off two levels."""
        try:
            arguments = self.arrange(*_probe())
            return _parameters(theirs) == _parameters(self.ours) and torch.allclose(
                theirs(*arguments), self.ours(*arguments), rtol=1e-9, atol=1e-9
            )
        except Exception:  # whatever it is, it is not what we know
            return False

    def replacing(self, theirs: Function) -> Function:
        ours = self.ours

        # TorchScript and ONNX files are read by runtimes that do not know our operator.
        @functools.wraps(theirs)
        def function(*arguments: Any, **keywords: Any) -> Any:
            is_recorded = torch.jit.is_tracing() or torch.onnx.is_in_onnx_export()  # type: ignore[attr-defined]
            result = None if is_recorded else ours(*arguments, **keywords)
            return theirs(*arguments, **keywords) if result is None else result

        return function


def _probe() -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """It draws no random numbers, since the program may have seeded them before this import."""

    def irregular(*shape: int) -> Tensor:
        return torch.arange(math.prod(shape), dtype=torch.float64, device="cpu").square().sin().view(shape)

    shapes = torch.tensor([[3, 4], [2, 1]], device="cpu")
    return irregular(2, 14, 2, 3), shapes, 0.5 + 0.7 * irregular(2, 5, 2, 2, 3, 2), irregular(2, 5, 2, 2, 3)


FUNCTION = Form(_function, lambda *arguments: arguments)
METHOD = Form(
    _method,
    lambda value, shapes, *points: (None, value, shapes, shapes.tolist(), shapes.new_tensor([0, 12]), *points, 64),
)
FUNCTION_V2 = Form(
    _function_v2,
    lambda value, shapes, *points: (value, shapes.tolist(), *(each.flatten(3, 4) for each in points), [2, 4]),
)


def is_kernel_wrapper(function: Any) -> bool:
    """Whether it is the autograd function through which older releases call their own kernel."""
    expected = "value value_spatial_shapes value_level_start_index sampling_locations attention_weights im2col_step"
    return hasattr(function, "forward") and _parameters(function.forward)[1:] == expected.split()
