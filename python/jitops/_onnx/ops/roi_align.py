"""roi_align and its multiscale form, as RoiAlign. kernels_src has the geometry that these follow."""

import math
from typing import NamedTuple

from jitops._onnx.graph import INT64, ExportError, Graph, Value, working_dtype

__all__ = ["multiscale_roi_align", "roi_align"]

_OUTSIDE = -8.0  # a box with these corners pools zeros from any map


class _Pooling(NamedTuple):
    height: int
    width: int
    sampling_ratio: int
    aligned: bool


def roi_align(
    g: Graph,
    input: Value,
    boxes: Value,
    output_height: int,
    output_width: int,
    spatial_scale: float,
    sampling_ratio: int,
    aligned: bool,
    max_of: Value | None,
) -> Value:
    if max_of and max_of.node is not input.node:
        raise ExportError("a derivative of max pooling has no ONNX export")
    pooling = _Pooling(output_height, output_width, sampling_ratio, aligned)
    dtype = working_dtype(input, boxes)
    rois = boxes.to(dtype)
    corners = _on_map(g, rois[:, 1:], spatial_scale, pooling)
    pool = _maximum if max_of else _average
    return pool(g, input.to(dtype), rois[:, 0].to(INT64), corners, pooling).to(input.dtype)


def multiscale_roi_align(
    g: Graph,
    features: list[Value],
    boxes: Value,
    output_height: int,
    output_width: int,
    spatial_scales: list[float],
    sampling_ratio: int,
    aligned: bool,
    canonical_scale: float,
    canonical_level: int,
) -> Value:
    if len(features) == 1:
        settings = (output_height, output_width, spatial_scales[0], sampling_ratio, aligned)
        return roi_align(g, features[0], boxes, *settings, None)
    pooling = _Pooling(output_height, output_width, sampling_ratio, aligned)
    dtype = working_dtype(*features, boxes)
    rois = boxes.to(dtype)
    images = rois[:, 0].to(INT64)
    areas = (rois[:, 3] - rois[:, 1]) * (rois[:, 4] - rois[:, 2])
    corners = g.Where((areas >= 0.0)[:, None], rois[:, 1:], math.nan)

    # A box's level is the number of thresholds that its area reaches, which needs no logarithm.
    octaves = round(-math.log2(spatial_scales[0])) - canonical_level - 1e-6
    thresholds = [(canonical_scale * 2 ** (octaves + level)) ** 2 for level in range(1, len(features))]
    levels = g.ReduceSum((areas[:, None] >= thresholds).to(INT64), [1], keepdims=0)

    chosen = [g.NonZero(g.Equal(levels, level))[0] for level in range(len(features))]
    pooled = [
        _average(g, level.to(dtype), images[rows], _on_map(g, corners[rows], scale, pooling), pooling)
        for level, scale, rows in zip(features, spatial_scales, chosen, strict=True)
    ]
    order = g.Concat(*chosen, axis=0)
    places = g.ScatterElements(order, order, g.arange(boxes.size(0)))
    output: Value = g.Concat(*pooled, axis=0)[places]
    return output.to(features[0].dtype)


def _on_map(g: Graph, corners: Value, scale: float, pooling: _Pooling) -> Value:
    """Scales the boxes. Those with no samples, for which RoiAlign is not defined, move outside the map."""
    scaled = corners * float(scale)
    sides = scaled[:, 2:] - scaled[:, :2]
    least = 0.0 if pooling.aligned and pooling.sampling_ratio <= 0 else -math.inf
    has_samples = (sides > least) & (sides < math.inf)
    moved: Value = g.Where(has_samples[:, :1] & has_samples[:, 1:], scaled, _OUTSIDE)
    return moved


def _average(g: Graph, input: Value, images: Value, corners: Value, pooling: _Pooling) -> Value:
    output: Value = g.RoiAlign(
        input,
        corners,
        images,
        coordinate_transformation_mode="half_pixel" if pooling.aligned else "output_half_pixel",
        output_height=pooling.height,
        output_width=pooling.width,
        sampling_ratio=max(pooling.sampling_ratio, 0),
    )
    return output


def _maximum(g: Graph, input: Value, images: Value, corners: Value, pooling: _Pooling) -> Value:
    """RoiAlign's own "max" takes the largest weighted corner of a sample, which is another function.

    The same sample of every bin is what a shifted copy of the box pools with one sample a bin. So each box is
    repeated once for each sample, and a box with fewer samples than others repeats its last.
    """
    starts, sides = corners[:, None, :2], corners[:, None, 2:] - corners[:, None, :2]
    if not pooling.aligned:
        starts, sides = starts + 0.5, g.Max(sides, 1.0)
    bins = sides / [float(pooling.width), float(pooling.height)]
    if pooling.sampling_ratio > 0:
        counts = g.constant([[[float(pooling.sampling_ratio)] * 2]], input.dtype)
    else:
        counts = g.Max(g.Ceil(bins), 1.0)
    across, totals = counts[:, :, :1], counts[:, :, :1] * counts[:, :, 1:]
    most = g.Concat(totals[:, 0, 0], [1.0], axis=0).amax(0)[None]

    numbers = g.Min(g.arange(most)[None, :, None], totals - 1.0)
    rows = g.Floor(numbers / across)
    samples = g.Concat(numbers - rows * across, rows, axis=2)
    shifted = starts + ((samples + 0.5) / counts - 0.5) * bins

    count, copies = images.size(0), most.to(INT64)
    all_corners = g.Concat(shifted, shifted + sides, axis=2).reshape(count * copies, 4)
    all_images = g.Expand(images[:, None], g.Concat(count, copies, axis=0)).reshape(count * copies)
    pooled = _average(g, input, all_images, all_corners, pooling._replace(sampling_ratio=1, aligned=True))
    return pooled.reshape(count, copies, input.size(1), pooling.height, pooling.width).amax(1)
