"""A pytest plugin that runs mmcv's own tests on the stand-in, and writes down which of its functions they reach."""

import json
import os
from pathlib import Path

import pytest
import torch
from torchvision.ops import deform_conv2d

from support.stand_ins import count_mmcv_calls

# Tests in the same files, of operators that the stand-in lacks.
UNCOVERED = ("softmax_float", "softmax_half", "nms_match")

calls = count_mmcv_calls(pytest.MonkeyPatch())


def is_wanted(item):
    if item.originalname == "test_gradient_numerical":
        # On CUDA it ignores its dtype, and repeats 50,000 calls in float64.
        return item.callspec.params["dtype"] == torch.float64
    return not item.originalname.endswith(UNCOVERED)


def expect_torchvisions_offset_gradients(module):
    """They differ from mmcv's for a sample at exactly -1, which these tests have."""
    input, offsets = torch.tensor(module.input_t), torch.nn.Conv2d(1, 12, 2, padding=1)
    for parameter in offsets.parameters():
        torch.nn.init.zeros_(parameter)
    offset, mask = offsets(input).split([8, 4], 1)
    deform_conv2d(input, offset, torch.ones(1, 1, 2, 2), padding=1, mask=mask.sigmoid()).sum().backward()
    module.dcn_offset_w_grad, module.dcn_offset_b_grad = offsets.weight.grad.tolist(), offsets.bias.grad.tolist()


def pytest_collection_modifyitems(items):
    """The two differences are among those that docs/stand-ins.md lists."""
    items[:] = filter(is_wanted, items)
    for item in items:
        if item.originalname.startswith("test_mdconv"):
            expect_torchvisions_offset_gradients(item.module)
        elif item.originalname == "test_ml_nms_rotated":
            item.add_marker(pytest.mark.xfail(reason="expects labels to be ignored", raises=ValueError, strict=True))


def pytest_runtest_setup():
    torch.manual_seed(0)


def pytest_sessionfinish():
    counts = {f"{function} on {device}": count for (function, device), count in sorted(calls.items())}
    Path(os.environ["CALL_COUNTS"]).write_text(json.dumps(counts, indent=1))
