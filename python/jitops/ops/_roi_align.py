from collections.abc import Sequence
from typing import Any, Literal

from jitops._frameworks import Derivative, Operator
from jitops.ops._arguments import Array, is_channels_last, one_box_array, pair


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


# Pooling and its backward pass are linear, and each is the other's derivative.


def _save(tensor: Any, boxes: Any, *rest: Any) -> dict[str, Any]:
    *_, spatial_scale, sampling_ratio, aligned, _, max_of = rest
    settings = (spatial_scale, sampling_ratio, aligned, is_channels_last(tensor))
    return {"boxes": boxes, "shape": tensor.shape, "settings": settings, "max_of": max_of}


def _spread(grad: Any, boxes: Any, shape: Sequence[int], settings: Sequence[Any], max_of: Any) -> dict[str, Any]:
    return {"input": _SPREAD(grad, boxes, shape[0], *shape[2:], *settings, max_of)}


def _pool(grad: Any, boxes: Any, shape: Sequence[int], settings: Sequence[Any], max_of: Any) -> dict[str, Any]:
    return {"grad_output": _POOL(grad, boxes, *shape[2:], *settings, max_of)}


_POOL = Operator("roi_align", Derivative(_save, _spread))
_SPREAD = Operator("roi_align_backward", Derivative(_save, _pool))
