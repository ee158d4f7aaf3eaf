from collections.abc import Sequence

from jitops._frameworks import builtin_function
from jitops.ops._arguments import Array, one_box_array, pair

__all__ = ["ps_roi_align", "ps_roi_pool"]


def ps_roi_align(
    input: Array,
    boxes: Array | Sequence[Array],
    output_size: int | Sequence[int],
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
) -> Array:
    """An aligned `roi_align` in which each bin reads channels of its own, as torchvision's `ps_roi_align`.

    Args:
        input: `[N, C * height * width, H, W]`, with any strides. It gets a gradient, and a second derivative.
        boxes: `[K, 5]`, as (image, x1, y1, x2, y2); or a list with one `[L, 4]` array per image.
        output_size: The number of bins, as one int or (height, width).
        spatial_scale: Multiplies the boxes' coordinates to give the input's.
        sampling_ratio: Samples per bin along each axis. If not positive, the bin's size rounded up.

    Returns:
        `[K, C, height, width]`, in which (c, p, q) comes from channel `(c * height + p) * width + q`.
    """
    height, width = pair("ps_roi_align", "output_size", output_size)
    rois = one_box_array("ps_roi_align", boxes, input)
    output: Array = _ALIGN(input, rois, height, width, spatial_scale, sampling_ratio, False)
    return output


def ps_roi_pool(
    input: Array, boxes: Array | Sequence[Array], output_size: int | Sequence[int], spatial_scale: float = 1.0
) -> Array:
    """Averages whole pixels, each bin in channels of its own, as torchvision's `ps_roi_pool` does.

    As there, the input's last row and last column are never read.

    Args:
        input: `[N, C * height * width, H, W]`, with any strides. It gets a gradient, and a second derivative.
        boxes: `[K, 5]`, as (image, x1, y1, x2, y2); or a list with one `[L, 4]` array per image.
        output_size: The number of bins, as one int or (height, width).
        spatial_scale: Multiplies the boxes' coordinates to give the input's, which are then rounded.

    Returns:
        `[K, C, height, width]`, in which (c, p, q) comes from channel `(c * height + p) * width + q`.
    """
    height, width = pair("ps_roi_pool", "output_size", output_size)
    output: Array = _POOL(input, one_box_array("ps_roi_pool", boxes, input), height, width, spatial_scale, False)
    return output


_ALIGN = builtin_function("ps_roi_align")
_POOL = builtin_function("ps_roi_pool")
