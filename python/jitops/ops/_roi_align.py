from collections.abc import Sequence
from typing import Literal

from jitops._frameworks import builtin_function
from jitops.ops._arguments import Array, one_box_array, pair

__all__ = ["multiscale_roi_align", "roi_align"]


def roi_align(
    input: Array,
    boxes: Array | Sequence[Array],
    output_size: int | Sequence[int],
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    aligned: bool = False,
    *,
    pool_mode: Literal["avg", "max"] = "avg",
    channels_last: bool = False,
) -> Array:
    """Crops boxes from feature maps and resamples each to one size, as torchvision's `roi_align` does.

    Args:
        input: `[N, C, H, W]`, with any strides. It gets a gradient, and a second derivative.
        boxes: `[K, 5]`, as (image, x1, y1, x2, y2); or a list with one `[L, 4]` array per image. Boxes keep
            their own precision, whatever the input's, and get no gradient.
        output_size: The number of bins, as one int or (height, width).
        spatial_scale: Multiplies the boxes' coordinates to give the input's.
        sampling_ratio: Samples per bin along each axis. If not positive, the bin's size rounded up.
        aligned: Shifts boxes by half a pixel, so that pixel i covers [i, i + 1). Otherwise boxes are not
            shifted, and are at least one pixel wide and high.
        pool_mode: A bin is the mean of its samples, or with "max" the largest.
        channels_last: Lays the output out with channels innermost, which is fastest for such an input.

    Returns:
        `[K, C, height, width]`, of the input's dtype.
    """
    if pool_mode not in ("avg", "max"):
        raise ValueError(f"roi_align: pool_mode must be 'avg' or 'max', got {pool_mode!r}")
    height, width = pair("roi_align", "output_size", output_size)
    rois = one_box_array("roi_align", boxes, input)
    max_of = input if pool_mode == "max" else None
    output: Array = _POOL(input, rois, height, width, spatial_scale, sampling_ratio, aligned, channels_last, max_of)
    return output


def multiscale_roi_align(
    features: Sequence[Array],
    boxes: Array | Sequence[Array],
    output_size: int | Sequence[int],
    spatial_scales: Sequence[float],
    sampling_ratio: int = -1,
    aligned: bool = False,
    *,
    canonical_scale: float = 224,
    canonical_level: int = 4,
    channels_last: bool = False,
) -> Array:
    """`roi_align` on a feature pyramid, as in torchvision's `MultiScaleRoIAlign`, with no wait for the GPU.

    Each box is pooled from one level: `floor(canonical_level + log2(sqrt(area) / canonical_scale))`, where
    the level with scale 2 ** -k is number k, clamped to the levels given.

    Args:
        features: Up to eight `[N, C, H, W]` maps, finest first, each half the size of the one before.
        spatial_scales: Each map's scale.
        canonical_scale: A box with this side belongs to `canonical_level`.

    The other arguments, and the result, are `roi_align`'s.
    """
    if not isinstance(features, (list, tuple)):
        raise TypeError(f"multiscale_roi_align: features must be a list, got {type(features).__name__}")
    if not features:
        raise ValueError("multiscale_roi_align: features must not be empty")
    size = pair("multiscale_roi_align", "output_size", output_size)
    rois = one_box_array("multiscale_roi_align", boxes, features[0])
    settings = (spatial_scales, sampling_ratio, aligned, canonical_scale, canonical_level)
    output: Array = _POOL_LEVELS(list(features), rois, *size, *settings, channels_last)
    return output


_POOL = builtin_function("roi_align")
_POOL_LEVELS = builtin_function("multiscale_roi_align")
