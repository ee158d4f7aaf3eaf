from typing import Literal

from jitops._frameworks import builtin_function
from jitops.ops._arguments import Array, has_rank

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
    """Samples feature maps or volumes at the points of a grid, as `torch.nn.functional.grid_sample` does.

    Both arrays get gradients, and second derivatives.

    Args:
        input: `[N, C, H, W]` or `[N, C, D, H, W]`, with any strides.
        grid: `[N, height, width, 2]`, as (x, y), or `[N, depth, height, width, 3]`, as (x, y, z). -1 and 1 are the
            input's edges. It keeps its own precision, whatever the input's. NaN is read as -1.
        mode: How to interpolate. "nearest" rounds halves to even. "bicubic" is not for volumes.
        padding_mode: What lies outside the map.
        align_corners: Puts -1 and 1 at the centres of the outermost pixels, instead of their outer edges.
        channels_last: Puts the output's channels innermost, which is fastest for such an input. Not for volumes.

    Returns:
        `[N, C, height, width]` or `[N, C, depth, height, width]`, of the input's dtype.
    """
    if mode not in _MODES:
        raise ValueError(f"grid_sample: mode must be 'bilinear', 'nearest' or 'bicubic', got {mode!r}")
    if padding_mode not in _PADDINGS:
        raise ValueError(f"grid_sample: padding_mode must be 'zeros', 'border' or 'reflection', got {padding_mode!r}")
    if has_rank(input, 5):
        if channels_last:
            raise ValueError("grid_sample: channels_last needs an input of four dimensions, got five")
        volume: Array = _SAMPLE_VOLUMES(input, grid, _MODES[mode], _PADDINGS[padding_mode], align_corners)
        return volume
    output: Array = _SAMPLE(input, grid, _MODES[mode], _PADDINGS[padding_mode], align_corners, channels_last)
    return output


_SAMPLE = builtin_function("grid_sample")
_SAMPLE_VOLUMES = builtin_function("grid_sample_3d")
