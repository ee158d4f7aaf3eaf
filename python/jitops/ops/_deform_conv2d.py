from collections.abc import Sequence

from jitops._frameworks import builtin_function
from jitops.ops._arguments import Array, pair

__all__ = ["deform_conv2d"]


def deform_conv2d(
    input: Array,
    offset: Array,
    weight: Array,
    bias: Array | None = None,
    stride: int | Sequence[int] = (1, 1),
    padding: int | Sequence[int] = (0, 0),
    dilation: int | Sequence[int] = (1, 1),
    mask: Array | None = None,
) -> Array:
    """Deformable convolution, as in torchvision: version 2 with a mask, and version 1 without.

    All five arrays get gradients, and may differ in dtype. The matrix product is the array library's own, in
    the input's dtype.

    Args:
        input: `[N, C, H, W]`, with any strides.
        offset: `[N, offset_groups * KH * KW * 2, height, width]`: how far each tap moves, in pixels, as (y, x).
        weight: `[out_channels, C // groups, KH, KW]`.
        bias: `[out_channels]`.
        stride: An int or (height, width), as are `padding` and `dilation`.
        mask: `[N, offset_groups * KH * KW, height, width]`: a factor for each tap, used as it is.

    Returns:
        `[N, out_channels, height, width]`, of the input's dtype.
    """
    output: Array = _CONVOLVE(
        input,
        offset,
        weight,
        bias,
        mask,
        *pair("deform_conv2d", "stride", stride),
        *pair("deform_conv2d", "padding", padding),
        *pair("deform_conv2d", "dilation", dilation),
    )
    return output


_CONVOLVE = builtin_function("deform_conv2d")
