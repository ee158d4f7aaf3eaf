from collections.abc import Sequence

from jitops._frameworks import builtin_function
from jitops.ops._arguments import Array, one_box_array, pair

__all__ = ["roi_pool"]


def roi_pool(
    input: Array, boxes: Array | Sequence[Array], output_size: int | Sequence[int], spatial_scale: float = 1.0
) -> Array:
    """Takes the largest pixel in each bin of each box, as torchvision's `roi_pool` does.

    Args:
        input: `[N, C, H, W]`, with any strides. The first of a bin's largest pixels gets its gradient.
            There is no second derivative.
        boxes: `[K, 5]`, as (image, x1, y1, x2, y2), both corners included; or a list with one `[L, 4]` array
            per image.
        output_size: The number of bins, as one int or (height, width).
        spatial_scale: Multiplies the boxes' coordinates to give the input's, which are then rounded.

    Returns:
        `[K, C, height, width]`, of the input's dtype. A bin outside the input is 0.
    """
    height, width = pair("roi_pool", "output_size", output_size)
    output: Array = _POOL(input, one_box_array("roi_pool", boxes, input), height, width, spatial_scale)
    return output


_POOL = builtin_function("roi_pool")
