import math
import re

import numpy as np
import pytest
import torch

from jitops import ops

INPUT, ROIS = torch.zeros(2, 3, 8, 8), torch.zeros(12, 5)
BOXES, SCORES = torch.zeros(12, 4), torch.zeros(12)

ROI_ALIGN = [
    ({"boxes": BOXES}, ValueError, "boxes must have shape [K, 5], got [12, 4]; add a batch column or pass a list"),
    ({"input": INPUT[0]}, ValueError, "input must have shape [N, C, H, W], got [3, 8, 8]"),
    ({"input": torch.zeros([1] * 9)}, ValueError, "input has too many dimensions: 9"),
    ({"input": INPUT.int()}, TypeError, "input must be float16, bfloat16, float32 or float64, got int32"),
    ({"input": INPUT.cfloat()}, TypeError, "input has the unsupported dtype torch.complex64"),
    ({"input": INPUT.to_sparse()}, TypeError, "input must be a dense tensor, got torch.sparse_coo"),
    ({"input": [[1.0]]}, TypeError, "expected torch tensors"),
    ({"boxes": np.zeros((1, 5))}, TypeError, "boxes must be a torch.Tensor, got numpy.ndarray"),
    ({"boxes": None}, TypeError, "boxes must be a tensor, got nothing"),
    ({"boxes": [ROIS]}, ValueError, "boxes[0] must have shape [L, 4], got [12, 5]"),
    ({"boxes": [[0, 0, 1, 1]]}, TypeError, "boxes[0] must be"),
    ({"output_size": 0}, ValueError, "output_size must be between 1 and 16384, got (0, 0)"),
    ({"output_size": (7, 2**40)}, ValueError, "output_size must be between 1 and 16384"),
    ({"output_size": 2**70}, ValueError, "output_height does not fit in 64 bits"),
    ({"output_size": 7.0}, TypeError, "output_height must be an int, got float"),
    ({"output_size": (7, 7, 7)}, ValueError, "output_size must be an int or (height, width)"),
    (
        {"output_size": 16384, "input": INPUT[:, :1].expand(2, 2**20, 8, 8)},
        ValueError,
        "output would have an impossible",
    ),
    ({"input": INPUT[..., :1].expand(2, 3, 8, 2**31)}, ValueError, "input's height and width may be at most"),
    ({"sampling_ratio": 10**9}, ValueError, "sampling_ratio may be at most 1024"),
    ({"spatial_scale": math.nan}, ValueError, "spatial_scale must be finite, got nan"),
    ({"spatial_scale": "1"}, TypeError, "spatial_scale must be a float, got str"),
    ({"aligned": "False"}, TypeError, "aligned must be a bool, got str"),
    ({"pool_mode": "mean"}, ValueError, "pool_mode must be 'avg' or 'max', got 'mean'"),
]

NMS = [
    ({"scores": SCORES[1:]}, ValueError, "scores must have shape [N] with N = 12 as in boxes, got [11]"),
    ({"boxes": ROIS}, ValueError, "boxes must have shape [N, 4], got [12, 5]"),
    ({"scores": SCORES.long()}, TypeError, "scores must be float16, bfloat16, float32 or float64, got int64"),
    ({"iou_threshold": math.nan}, ValueError, "iou_threshold must be a number"),
    ({"iou_threshold": None}, TypeError, "iou_threshold must be a float, got nothing"),
    ({"offset": 2}, ValueError, "offset must be between 0 and 1, got 2"),
    ({"boxes": BOXES[:1].expand(2**31, 4), "scores": SCORES[:1].expand(2**31)}, ValueError, "boxes may have at most"),
]


@pytest.mark.parametrize(("changes", "error", "message"), ROI_ALIGN, ids=[case[2][:40] for case in ROI_ALIGN])
@pytest.mark.parametrize("requires_grad", [False, True])
def test_roi_align(changes, error, message, requires_grad):
    arguments = {"input": INPUT.clone().requires_grad_(requires_grad), "boxes": ROIS, "output_size": 7} | changes
    with pytest.raises(error, match="^" + re.escape(f"roi_align: {message}")):
        ops.roi_align(**arguments)


@pytest.mark.parametrize(("changes", "error", "message"), NMS, ids=[case[2][:40] for case in NMS])
def test_nms(changes, error, message):
    with pytest.raises(error, match="^" + re.escape(f"nms: {message}")):
        ops.nms(**{"boxes": BOXES, "scores": SCORES, "iou_threshold": 0.5} | changes)


@pytest.mark.parametrize("other", ["meta", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("requires_grad", [False, True])
def test_mixed_devices(other, requires_grad):
    with pytest.raises(
        ValueError, match=rf"roi_align: boxes must be on the same device as input \({other}.*\), got cpu"
    ):
        ops.roi_align(INPUT.to(other).requires_grad_(requires_grad), ROIS, 7)
