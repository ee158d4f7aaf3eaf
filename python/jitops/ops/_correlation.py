from collections.abc import Sequence

from jitops._frameworks import builtin_function
from jitops.ops._arguments import Array, pair

__all__ = ["correlation"]


def correlation(
    input1: Array,
    input2: Array,
    kernel_size: int | Sequence[int] = 1,
    max_displacement: int = 1,
    stride: int | Sequence[int] = 1,
    padding: int | Sequence[int] = 0,
    dilation: int | Sequence[int] = 1,
    dilation_patch: int | Sequence[int] = 1,
) -> Array:
    """The cost volume of optical flow, as in mmcv: each window of `input1` times displaced windows of `input2`.

    Both arrays get gradients, of any order.

    Args:
        input1: `[N, C, H, W]`, with any strides.
        input2: The same shape and dtype.
        kernel_size: Of a window. An int or (height, width), as are all that follow but `max_displacement`.
        max_displacement: Along each axis there are `D = 2 * max_displacement + 1` displacements.
        stride: Between windows.
        padding: Zeros around both inputs.
        dilation: Between the pixels of a window.
        dilation_patch: The pixels between displacements.

    Returns:
        `[N, D, D, height, width]`: sums over the window and the channels, with the vertical displacement first.
    """
    output: Array = _CORRELATE(
        input1,
        input2,
        max_displacement,
        *pair("correlation", "kernel_size", kernel_size),
        *pair("correlation", "stride", stride),
        *pair("correlation", "padding", padding),
        *pair("correlation", "dilation", dilation),
        *pair("correlation", "dilation_patch", dilation_patch),
    )
    return output


_CORRELATE = builtin_function("correlation")
