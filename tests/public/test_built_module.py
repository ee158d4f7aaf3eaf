"""A module of format 1, as the first release built it. It uses the whole table, and must load unchanged for good."""

import hashlib
import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest
import torch

FOLDER = Path(__file__).with_name("built")
SHA256 = "3108f8be5e15c0c85e82c2cf6b8eb8edd0c52059efffc7e5ef6fcfe2bd3259c6"

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the module was built for x86-64")


def check(*launcher):
    assert hashlib.sha256((FOLDER / "frozen.abi3.so").read_bytes()).hexdigest() == SHA256
    # The suite's settings and plugins may change, so the checks get none of them.
    options = ["-q", "--noconftest", "-c", os.devnull, "--rootdir", FOLDER, "-p", "no:cacheprovider"]
    child = subprocess.run(
        [sys.executable, *launcher, "-m", "pytest", *options, FOLDER / "checks.py"],
        env=os.environ | {"PYTEST_ADDOPTS": "", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    print(child.stdout, child.stderr)
    assert child.returncode == 0


@pytest.mark.compiler
def test_emulated():
    check("-m", "jitops", "emulate")


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
def test_on_the_gpu():
    check()
