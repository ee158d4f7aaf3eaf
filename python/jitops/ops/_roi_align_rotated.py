from collections.abc import Sequence

from jitops._frameworks import builtin_function
from jitops.ops._arguments import Array, one_box_array, pair

__all__ = ["roi_align_rotated"]


def roi_align_rotated(
    input: Array,
    boxes: Array | Sequence[Array],
    output_size: int | Sequence[int],
    spatial_scale: float = 1.0,
    sampling_ratio: int = 0,
    aligned: bool = True,
    clockwise: bool = False,
    *,
    channels_last: bool = False,
) -> Array:
    """`roi_align` for rotated boxes, as mmcv's `roi_align_rotated` does it.

    Args:
        input: `[N, C, H, W]`, with any strides. It gets a gradient, and a second derivative.
        boxes: `[K, 6]`, as (image, cx, cy, width, height, radians); or a list with one `[L, 5]` array per image.
            Boxes keep their own precision, and get no gradient.
        output_size: The number of bins, as one int or (height, width).
        spatial_scale: Multiplies the boxes' centres and sides to give the input's.
        sampling_ratio: Samples per bin along each axis. If not positive, the bin's size rounded up.
        aligned: Shifts boxes by half a pixel. Otherwise they are not shifted, and are at least one pixel wide and high.
        clockwise: Whether a positive angle turns clockwise on screen. The default is not `box_iou_rotated`'s.
        channels_last: Lays the output out with channels innermost, which is fastest for such an input.

    Returns:
        `[K, C, height, width]`, of the input's dtype.
    """
    height, width = pair("roi_align_rotated", "output_size", output_size)
    rois = one_box_array("roi_align_rotated", boxes, input, columns=5)
    output: Array = _POOL(input, rois, height, width, spatial_scale, sampling_ratio, aligned, clockwise, channels_last)
    return output


_POOL = builtin_function("roi_align_rotated")
