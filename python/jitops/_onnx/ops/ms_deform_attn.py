"""ms_deform_attn, as a GridSample for each level. The levels' sizes are read when the model runs."""

from jitops._onnx.graph import INT64, Graph, Value
from jitops._onnx.ops.grid_sample import bilinear_with_zeros, sampling_dtype

__all__ = ["ms_deform_attn"]


def ms_deform_attn(
    g: Graph,
    value: Value,
    spatial_shapes: Value,
    level_start_index: Value,
    sampling_locations: Value,
    attention_weights: Value,
) -> Value:
    levels = sampling_locations.fixed_size(3, "the number of levels")
    dtype = sampling_dtype(g, value, sampling_locations, attention_weights)
    batch, queries, heads, points = (sampling_locations.size(axis) for axis in (0, 1, 2, 4))
    images, channels = batch * heads, value.size(3)

    # Each head becomes an image of its own. With another number of levels, these reshapes fail.
    maps = value.to(dtype).permute(0, 2, 3, 1)
    locations = sampling_locations.to(dtype).permute(3, 0, 2, 1, 4, 5).reshape(levels, images, queries, points, 2)
    weights = attention_weights.to(dtype).permute(3, 0, 2, 1, 4).reshape(levels, images, 1, queries, points)
    shapes, starts = spatial_shapes.to(INT64), level_start_index.to(INT64)

    def attend(level: int) -> Value:
        start, height, width = starts[level : level + 1], shapes[level, :1], shapes[level, 1:]
        own = maps[:, :, :, start : start + height * width].reshape(images, channels, height, width)
        return bilinear_with_zeros(g, own, locations[level]) * weights[level]

    total: Value = g.ReduceSum(g.Sum(*map(attend, range(levels))), [3], keepdims=0)
    return total.reshape(batch, heads * channels, queries).permute(0, 2, 1).to(value.dtype)
