from typing import Any

from jitops._frameworks import Derivative, Operator
from jitops.ops._arguments import Array

__all__ = ["ms_deform_attn"]

_INPUTS = ("value", "spatial_shapes", "level_start_index", "sampling_locations", "attention_weights")
_DIFFERENTIABLE = ("value", "sampling_locations", "attention_weights")


def ms_deform_attn(
    value: Array, spatial_shapes: Array, level_start_index: Array, sampling_locations: Array, attention_weights: Array
) -> Array:
    """Multi-scale deformable attention, as in Deformable DETR and mmcv. It never waits for the GPU.

    The three float arrays get gradients. Each keeps its own dtype.

    Args:
        value: `[N, pixels, heads, D]`: the levels one after another, each row by row.
        spatial_shapes: int64 `[levels, 2]`, as (height, width), on the same device.
        level_start_index: int64 `[levels]`, each level's first pixel.
        sampling_locations: `[N, queries, heads, levels, points, 2]`, as (x, y), where 0 and 1 are a level's edges.
        attention_weights: `[N, queries, heads, levels, points]`, used as they are.

    Returns:
        `[N, queries, heads * D]`, of the value's dtype.
    """
    output: Array = _ATTEND(value, spatial_shapes, level_start_index, sampling_locations, attention_weights)
    return output


def _save(*inputs: Any) -> dict[str, Any]:
    return dict(zip(_INPUTS, inputs, strict=True))


def _backward(grad: Any, wanted: set[str], **inputs: Any) -> dict[str, Any]:
    found = _SPREAD(grad, *(inputs[name] for name in _INPUTS), *(name in wanted for name in _DIFFERENTIABLE))
    return {name: gradient for name, gradient in zip(_DIFFERENTIABLE, found, strict=True) if name in wanted}


_ATTEND = Operator("ms_deform_attn", Derivative(_save, _backward))
_SPREAD = Operator("ms_deform_attn_backward")
