"""A pytest plugin that runs mmcv's own tests on the stand-in, and writes down which of its functions they reach."""

import json
import os
from pathlib import Path

import pytest
import torch

from support.stand_ins import count_mmcv_calls

# Tests in the same files, of operators that the stand-in lacks.
UNCOVERED = ("softmax_float", "softmax_half", "nms_match")

# Tests that expect what docs/stand-ins.md lists as a difference. Each must fail.
DIFFERENCES = {}

calls = count_mmcv_calls(pytest.MonkeyPatch())


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if not item.originalname.endswith(UNCOVERED)]
    for item in items:
        if reason := DIFFERENCES.get(item.originalname):
            item.add_marker(pytest.mark.xfail(reason=reason, raises=AssertionError, strict=True))


def pytest_runtest_setup():
    torch.manual_seed(0)


def pytest_sessionfinish():
    counts = {f"{function} on {device}": count for (function, device), count in sorted(calls.items())}
    Path(os.environ["CALL_COUNTS"]).write_text(json.dumps(counts, indent=1))
