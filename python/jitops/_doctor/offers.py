"""What jitops has in place of a broken extension."""

import re

# Names for `jitops compat enable`, by a pattern for the extension's path, module name or symbols.
STAND_INS = {
    "mmcv": r"\bmmcv[./](_ext|ops|utils/ext_loader)\b|(^| )mmcv(==[\w.]+)?/( |$)",
    "mmdet": r"\bmmdet[./]ops\b",
    "torchvision": r"\btorchvision(::|[./](_C|ops\b|extension\b))",
    "groundingdino": r"\bgroundingdino[./](_C\b|.*ms_deform_attn)",
    "MultiScaleDeformableAttention": r"\bMultiScaleDeformableAttention\b",
    "my_interp": r"\bmy_interp\b",
    "rotated_roi": r"\brotated_roi\b|\bRROIAlign(Forward|Backward)Lau",
}

# Functions of `jitops.ops`, by a pattern for a name in lower case without underscores. The first match wins.
OPERATORS = {
    "rroi_align": r"rroialign|\brotatedroi\b",
    "roi_align_rotated": r"roialignrotated|rotatedroialign",
    "ps_roi_align": r"psroialign",
    "ps_roi_pool": r"(?<!deform)(?<!deformable)psroipool",
    "roi_align": r"(?<!ri)roialign(?!3d)",
    "roi_pool": r"(?<!deform)(?<!ps)(?<!pr)roipool(?!3d)",
    "nms_rotated": r"nmsrotated|rotatednms",
    "nms": r"\b(batched|gpu|cpu)?nms(cuda|cpu|gpu|kernel|impl|forward|\b)",
    "box_iou_rotated": r"iourotated|rotatediou",
    "grid_sample": r"gridsample",
    "lane_interp": r"myinterp",
    "ms_deform_attn": r"msdeform|multiscaledeformableatt",
    "deform_conv2d": r"deform(able)?(conv|im2col|col2im)|\bdcnv2(?!.*pool)",
}

# Packages that jitops is known to build from PyPI, by the modules that fail.
ON_PYPI = {
    "causal_conv1d_cuda": "causal-conv1d",
    "chamferdist": "chamferdist",
    "inplace_abn": "inplace-abn",
    "selective_scan_cuda": "mamba-ssm",
    "spatial_correlation_sampler_backend": "spatial-correlation-sampler",
    "torch_cluster": "torch-cluster",
    "torch_scatter": "torch-scatter",
    "torch_sparse": "torch-sparse",
    "torch_spline_conv": "torch-spline-conv",
    "torchsort": "torchsort",
}


def stand_in_for(text: str) -> str | None:
    return next((name for name, pattern in STAND_INS.items() if re.search(pattern, text)), None)


def stand_ins_for(text: str) -> list[str]:
    if stand_in := stand_in_for(text):
        return [stand_in]
    # These have copies of one kernel, which prints its errors with no traceback.
    return ["MultiScaleDeformableAttention", "groundingdino", "mmcv"] if "ms_deformable_" in text else []


def operator_for(*names: str) -> str | None:
    words = [name.lower().replace("_", "") for name in names]
    return next((name for word in words for name, pattern in OPERATORS.items() if re.search(pattern, word)), None)


def is_torchs_own(path: str) -> bool:
    return re.search(r"(^|/)(lib(torch|c10|caffe2|shm)(_\w+)?\.so|torch/(__init__\.py|_C\.))", path) is not None
