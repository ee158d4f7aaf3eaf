"""A pytest plugin that runs mmcv's own tests on the stand-in, and writes down which of its functions they reach."""

import json
import os
from pathlib import Path

import pytest
import torch

from support.stand_ins import count_mmcv_calls

calls = count_mmcv_calls(pytest.MonkeyPatch())


def is_repeat(item):
    """On CUDA this test ignores its dtype, and makes the same 50,000 calls in float64 for each."""
    return item.originalname == "test_gradient_numerical" and item.callspec.params["dtype"] != torch.float64


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if not is_repeat(item)]
    for item in items:
        # The one exception, which docs/stand-ins.md lists.
        if item.originalname == "test_ml_nms_rotated":
            item.add_marker(pytest.mark.xfail(reason="expects labels to be ignored", raises=ValueError, strict=True))


def pytest_runtest_setup():
    torch.manual_seed(0)


def pytest_sessionfinish():
    counts = {f"{function} on {device}": count for (function, device), count in sorted(calls.items())}
    Path(os.environ["CALL_COUNTS"]).write_text(json.dumps(counts, indent=1))
