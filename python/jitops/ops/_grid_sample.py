from typing import Literal

from jitops._frameworks import Operator
from jitops.ops._arguments import Array

__all__ = ["grid_sample"]

_MODES = {"bilinear": 0, "nearest": 1, "bicubic": 2}
_PADDINGS = {"zeros": 0, "border": 1, "reflection": 2}


def grid_sample(
    input: Array,
    grid: Array,
    mode: Literal["bilinear", "nearest", "bicubic"] = "bilinear",
    padding_mode: Literal["zeros", "border", "reflection"] = "zeros",
    align_corners: bool = False,
    *,
    channels_last: bool = False,
) -> Array:
    """Samples feature maps at the points of a grid, as `torch.nn.functional.grid_sample` does in two dimensions.

    Both arrays get gradients, and second derivatives.

    Args:
        input: `[N, C, H, W]`, with any strides.
        grid: `[N, height, width, 2]`, as (x, y), where -1 and 1 are the map's edges. It keeps its own
            precision, whatever the input's. NaN is read as -1.
        mode: How to interpolate. "nearest" rounds halves to even.
        padding_mode: What lies outside the map.
        align_corners: Puts -1 and 1 at the centres of the outermost pixels, instead of their outer edges.
        channels_last: Lays the output out with channels innermost, which is fastest for such an input.

    Returns:
        `[N, C, height, width]`, of the input's dtype.
    """
    if mode not in _MODES:
        raise ValueError(f"grid_sample: mode must be 'bilinear', 'nearest' or 'bicubic', got {mode!r}")
    if padding_mode not in _PADDINGS:
        raise ValueError(f"grid_sample: padding_mode must be 'zeros', 'border' or 'reflection', got {padding_mode!r}")
    output: Array = _SAMPLE(input, grid, _MODES[mode], _PADDINGS[padding_mode], align_corners, channels_last)
    return output


_SAMPLE = Operator("grid_sample")
