from jitops._frameworks import builtin_function
from jitops.ops._arguments import Array

__all__ = ["ms_deform_attn"]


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


_ATTEND = builtin_function("ms_deform_attn")
