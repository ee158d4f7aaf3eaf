from collections.abc import Sequence

from jitops._frameworks import builtin_function
from jitops.ops._arguments import Array, one_box_array, pair

__all__ = ["rroi_align"]


def rroi_align(
    input: Array,
    boxes: Array | Sequence[Array],
    output_size: int | Sequence[int],
    spatial_scale: float = 1.0,
    *,
    channels_last: bool = False,
) -> Array:
    """Crops rotated boxes and keeps their aspect ratio, as the `rotated_roi` extension of text spotters does.

    Bins are squares with one sample each. Columns past a box's end are 0, and a box too long for the output
    is cut off. The input's first row and first column count as 0, as in the original.

    Args:
        input: `[N, C, H, W]`, with any strides. It gets a gradient, and a second derivative.
        boxes: `[K, 6]`, as (image, cx, cy, height, width, angle); or a list with one `[L, 5]` array per image.
            The angle is in degrees, counter-clockwise on screen. Boxes keep their own precision, and get no gradient.
        output_size: The number of bins, as one int or (height, width).
        spatial_scale: Multiplies the boxes' coordinates to give the input's.
        channels_last: Lays the output out with channels innermost.

    Returns:
        `[K, C, height, width]`, of the input's dtype.
    """
    height, width = pair("rroi_align", "output_size", output_size)
    rois = one_box_array("rroi_align", boxes, input, columns=5)
    output: Array = _POOL(input, rois, height, width, spatial_scale, channels_last)
    return output


_POOL = builtin_function("rroi_align")
