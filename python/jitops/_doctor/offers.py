"""What jitops has in place of a broken extension."""

import re
from pathlib import PurePath

# Names for `jitops compat enable`, by a pattern for the extension's path, module name or symbols.
STAND_INS = {
    "mmcv": r"\bmmcv[./](_ext|ops|utils/ext_loader)\b",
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

# With these causes, an extension is broken for being compiled ahead of time.
_CURED_BY_COMPILING_LATE = ("own-code", "torch-version", "cxx-abi", "cuda-runtime", "gpu-arch")


def stand_in_for(text: str) -> str | None:
    return next((name for name, pattern in STAND_INS.items() if re.search(pattern, text)), None)


def _operator_for(*names: str) -> str | None:
    words = [name.lower().replace("_", "") for name in names]
    return next((name for word in words for name, pattern in OPERATORS.items() if re.search(pattern, word)), None)


def is_torchs_own(path: str) -> bool:
    return re.search(r"(^|/)(lib(torch|c10|caffe2|shm)(_\w+)?\.so|torch/(__init__\.py|_C\.))", path) is not None


def offer(cause: str, name: str, path: str, *, linking: bool) -> str:
    """A sentence for the end of a remedy, given the missing name and the file that needs it."""
    if is_torchs_own(path) or cause == "import-order":
        return ""
    # A missing function of torch's says nothing about what the extension computes.
    is_torchs = name.startswith(("at::", "c10::", "torch::"))
    operator = _operator_for("" if is_torchs else name, PurePath(path).name)
    if linking:
        return f"Or use jitops' `{operator}`: `find_package(jitops)`, and link `jitops::torch`." if operator else ""
    if stand_in := stand_in_for(f"{path} {name}"):
        # Code for the wrong GPU loads well, and a stand-in leaves such an extension alone unless told otherwise.
        command = f"jitops compat enable {'--replace ' if cause == 'gpu-arch' else ''}{stand_in}"
        for_new_code = f" New code can call `jitops.ops.{operator}`." if operator else ""
        return f"Or build nothing: `{command}` puts jitops in its place, under the same names.{for_new_code}"
    if operator:
        return f"Or build nothing, and call `jitops.ops.{operator}` instead."
    if path and "-packages/torch/" not in path and cause in _CURED_BY_COMPILING_LATE:
        return "If the kernels are yours, `jitops.load` runs a .cu file with no build, and `jitops.op` makes operators."
    return ""
