"""mmcv's own tests. They are not in its source distribution: set MMCV_SOURCE to a checkout of mmcv 2.1.0."""

import json
import os
import shutil
from pathlib import Path

import pytest

from jitops.compat._modules import mmcv_ext

ON_THE_CPU = {"softnms", "get_compiler_version", "get_compiling_cuda_version"}


def run_suite(machine, *options):
    """Returns the numbers of calls, since many of those tests pass without making any."""
    source, counts = Path(os.environ["MMCV_SOURCE"]).resolve(), machine.folder / "counts.json"
    # A copy of the tests alone, so that the checkout's own package and settings are not found.
    shutil.copytree(source / "tests", machine.folder / "tests")
    files = ["tests/test_ops", "--ignore=tests/test_ops/test_onnx.py"]
    command = ["-m", "pytest", "-q", "-rxf", "--disable-warnings", "-p", "support.mmcv_suite", *options, *files]
    print(machine.finish(machine.start(command, CALL_COUNTS=counts, JITOPS_LOG=None)).stdout, counts.read_text())
    return json.loads(counts.read_text())


@pytest.mark.gpu
@pytest.mark.skipif("MMCV_SOURCE" not in os.environ, reason="MMCV_SOURCE is not set")
def test_mmcvs_own_tests_pass_and_reach_every_function(machine):
    expected = {f"{name} on {'cpu' if name in ON_THE_CPU else 'cuda'}" for name in mmcv_ext.__all__}
    assert expected - set(run_suite(machine)) == set()
