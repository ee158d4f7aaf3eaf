from collections.abc import Sequence
from typing import Any

from jitops._frameworks import Derivative, Operator
from jitops.ops._arguments import Array, is_channels_last, one_box_array, pair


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
    output: Array = _POOL(list(features), rois, *size, *settings, channels_last)
    return output


def _save_pool(features: list[Any], boxes: Any, _height: int, _width: int, *settings: Any) -> dict[str, Any]:
    sizes = [features[0].shape[0], *([level.shape[axis] for level in features] for axis in (2, 3))]
    return {"boxes": boxes, "rest": (*sizes, *settings[:-1], is_channels_last(features[0]))}


def _save_spread(grad: Any, boxes: Any, _batch: int, _heights: Any, _widths: Any, *settings: Any) -> dict[str, Any]:
    return {"boxes": boxes, "rest": (*grad.shape[2:], *settings[:-1], is_channels_last(grad))}


def _spread(grad: Any, boxes: Any, rest: Sequence[Any]) -> dict[str, Any]:
    return {"features": _SPREAD(grad, boxes, *rest)}


def _pool(grads: list[Any], boxes: Any, rest: Sequence[Any]) -> dict[str, Any]:
    return {"grad_output": _POOL(grads, boxes, *rest)}


_POOL = Operator("multiscale_roi_align", Derivative(_save_pool, _spread))
_SPREAD = Operator("multiscale_roi_align_backward", Derivative(_save_spread, _pool))
