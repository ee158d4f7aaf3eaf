"""`mmcv._ext`: the functions that detectors use. Any other is built from mmcv's own sources when first called."""

from jitops.compat._modules.compiling_info import get_compiler_version, get_compiling_cuda_version
from jitops.compat._modules.mmcv_ext.boxes import (
    box_iou_rotated,
    diff_iou_rotated_sort_vertices_forward,
    nms,
    nms_rotated,
    softnms,
)
from jitops.compat._modules.mmcv_ext.clouds import (
    ball_query_forward,
    furthest_point_sampling_forward,
    hard_voxelize_forward,
    knn_forward,
)
from jitops.compat._modules.mmcv_ext.correlation import correlation_backward, correlation_forward
from jitops.compat._modules.mmcv_ext.deformable import (
    deform_conv_backward_input,
    deform_conv_backward_parameters,
    deform_conv_forward,
    modulated_deform_conv_backward,
    modulated_deform_conv_forward,
    ms_deform_attn_backward,
)
from jitops.compat._modules.mmcv_ext.focal_loss import sigmoid_focal_loss_backward, sigmoid_focal_loss_forward
from jitops.compat._modules.mmcv_ext.on_demand import built_on_demand
from jitops.compat._modules.mmcv_ext.pooling import (
    roi_align_backward,
    roi_align_forward,
    roi_align_rotated_backward,
    roi_align_rotated_forward,
    roi_pool_backward,
    roi_pool_forward,
)
from jitops.compat._modules.ms_deform_attn import ms_deform_attn_forward

__all__ = [
    "ball_query_forward",
    "box_iou_rotated",
    "correlation_backward",
    "correlation_forward",
    "deform_conv_backward_input",
    "deform_conv_backward_parameters",
    "deform_conv_forward",
    "diff_iou_rotated_sort_vertices_forward",
    "furthest_point_sampling_forward",
    "get_compiler_version",
    "get_compiling_cuda_version",
    "hard_voxelize_forward",
    "knn_forward",
    "modulated_deform_conv_backward",
    "modulated_deform_conv_forward",
    "ms_deform_attn_backward",
    "ms_deform_attn_forward",
    "nms",
    "nms_rotated",
    "roi_align_backward",
    "roi_align_forward",
    "roi_align_rotated_backward",
    "roi_align_rotated_forward",
    "roi_pool_backward",
    "roi_pool_forward",
    "sigmoid_focal_loss_backward",
    "sigmoid_focal_loss_forward",
    "softnms",
]
__getattr__ = built_on_demand
