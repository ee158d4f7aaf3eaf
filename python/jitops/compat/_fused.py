"""Fused forms of functions that loop in Python. Each hands the calls that it does not cover to the original."""

import functools
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor

from jitops import ops
from jitops.compat._errors import as_stand_in_error

Function = Callable[..., Any]

_MOST_LEVELS = 8
_PLAIN_NMS_KEYS = {"type", "iou_threshold", "class_agnostic", "split_thr", "max_num", "score_threshold"}
_is_exporting = getattr(torch.compiler, "is_exporting", torch.compiler.is_compiling)  # new in torch 2.7


def _fusion(fused: Function) -> Callable[[Function], Function]:
    """`fused` has the original's parameters, and returns None to decline a call."""

    def replacing(original: Function) -> Function:
        # Scripted, traced and exported models must hold only operators that their consumers know.
        @functools.wraps(original)
        def function(*arguments: Any, **keywords: Any) -> Any:
            is_recorded = torch.jit.is_tracing() or _is_exporting()  # type: ignore[attr-defined]
            result = None if is_recorded else fused(*arguments, **keywords)
            return original(*arguments, **keywords) if result is None else result

        vars(function)["__prepare_scriptable__"] = lambda: original
        return function

    return replacing


def _call(function: Callable[..., Tensor], *arguments: Any, **keywords: Any) -> Tensor:
    try:
        return function(*arguments, **keywords)
    except (ValueError, TypeError) as error:
        raise as_stand_in_error(error) from None


def _are_ordinary(*values: Any) -> bool:
    return all(
        isinstance(each, Tensor) and each.is_floating_point() and (each.is_cuda or each.is_cpu) for each in values
    )


@_fusion
def torchvision_batched_nms(boxes: Tensor, scores: Tensor, idxs: Tensor, iou_threshold: float) -> Tensor | None:
    return _batched_nms(boxes, scores, idxs, iou_threshold)


def _batched_nms(boxes: Tensor, scores: Tensor, idxs: Tensor, iou_threshold: float) -> Tensor | None:
    if not _are_ordinary(boxes, scores) or boxes.shape[1:] != (4,) or idxs.shape != scores.shape:
        return None
    return _call(ops.batched_nms, boxes, scores, idxs.to(boxes.device), float(iou_threshold))


@_fusion
def mmcv_batched_nms(
    boxes: Tensor, scores: Tensor, idxs: Tensor, nms_cfg: dict[str, Any] | None, class_agnostic: bool = False
) -> tuple[Tensor, Tensor] | None:
    if not nms_cfg or "iou_threshold" not in nms_cfg or not set(nms_cfg) <= _PLAIN_NMS_KEYS:
        return None
    if nms_cfg.get("type", "nms") != "nms" or nms_cfg.get("class_agnostic", class_agnostic):
        return None
    keep = _batched_nms(boxes, scores, idxs, nms_cfg["iou_threshold"])
    if keep is None:
        return None
    # A box suppresses only worse ones, so filtering by score afterwards is the same as before.
    if (least := nms_cfg.get("score_threshold", 0)) > 0:
        keep = keep[scores[keep] > least]
    if (most := nms_cfg.get("max_num", -1)) > 0:
        keep = keep[:most]
    return torch.cat([boxes[keep], scores[keep, None]], 1), keep


@_fusion
def torchvision_multiscale_roi_align(
    x_filtered: list[Tensor],
    boxes: list[Tensor],
    output_size: list[int],
    sampling_ratio: int,
    scales: list[float] | None,
    mapper: Any,
) -> Tensor | None:
    if scales is None or mapper is None or not 1 < len(x_filtered) == len(scales) <= _MOST_LEVELS:
        return None
    if not _are_ordinary(*x_filtered, *boxes) or len({(level.dtype, *level.shape[:2]) for level in x_filtered}) > 1:
        return None
    if scales[0] != 2.0**-mapper.k_min or any(finer != 2 * coarser for finer, coarser in pairwise(scales)):
        return None
    canonical = {"canonical_scale": mapper.s0, "canonical_level": mapper.lvl0}
    return _call(ops.multiscale_roi_align, x_filtered, boxes, output_size, scales, sampling_ratio, **canonical)
