import importlib.machinery
import os
import re
import site
from pathlib import Path

import pytest
import torch
from PIL import Image
from skimage import data

from support.machine import ROOT

EXAMPLES = ROOT / "examples"
# One test shows the extension; the others leave it out.
SEARCH = f"""
import sys
sys.path.insert(0, {str(EXAMPLES)!r})
import demo
demo.show_extension = lambda: None
demo.main()
"""
FALLBACK = """
import sys, torch
torch.Tensor.cuda = torch.Tensor.clone
def voxel_pool(features, voxels, count):
    return sys.modules["__main__"].in_plain_torch(features, voxels)
"""


def run_search(machine, *arguments, status=0):
    return machine.finish(machine.start(["-c", SEARCH, *arguments]), status)


def legacy_files():
    return {path: path.read_bytes() for path in (EXAMPLES / "legacy_extension").rglob("*") if path.is_file()}


@pytest.mark.compiler
def test_it_checks_the_extension_then_finds_all_24_coins(machine):
    before = legacy_files()
    # The suite's cache has the precompiled header. A GPU must be seen to compile.
    cache = machine.cache if torch.cuda.is_available() else os.environ["JITOPS_CACHE_DIR"]
    result = machine.finish(machine.start([EXAMPLES / "demo.py"], JITOPS_CACHE_DIR=cache))
    steps = ["Built unedited", "in 4 kernel launches", "Results match", "Gradients match", "Template matching"]
    assert re.search(".*".join(steps), result.stdout, re.DOTALL)
    assert legacy_files() == before
    assert importlib.machinery.PathFinder.find_spec("voxel_pool", site.getsitepackages()) is None

    assert int(re.search(r"found (\d+) candidates", result.stdout)[1]) > 2000
    assert "Kept and cropped 24 of them" in result.stdout
    assert Image.open(machine.folder / "demo.png").width == 2 * data.coins().shape[1]
    if torch.cuda.is_available():
        assert "compiled: roi_align::PlanarForward" in result.stderr
    else:
        assert "$ jitops emulate" in result.stdout
        assert "No GPU: running on the CPU" in result.stdout


def test_the_extension_knows_nothing_of_jitops_and_needs_what_torch_has_removed():
    text = b"".join(legacy_files().values())
    assert b"jitops" not in text.lower()
    assert b"#include <THC/THC.h>" in text
    assert not Path(torch.__file__).with_name("include").joinpath("THC/THC.h").exists()


def test_right_results_without_a_launch_fail_the_check(machine):
    (machine.folder / "voxel_pool.py").write_text(FALLBACK)
    process = machine.start(
        [EXAMPLES / "check_voxel_pool.py"], PYTHONPATH=f"{machine.folder}:{os.getenv('PYTHONPATH', '')}"
    )
    assert "Expected 4 kernel launches, and counted 0" in machine.finish(process, status=1).stderr


def test_a_photograph_of_ones_own(machine):
    Image.fromarray(data.astronaut()).resize((201, 150)).save(machine.folder / "my photo.jpg")
    assert re.search(r"Kept and cropped [1-9]", run_search(machine, "my photo.jpg").stdout)
    assert "Kept and cropped 0" in run_search(machine, "my photo.jpg", "--min-score", "2").stdout


@pytest.mark.parametrize(
    ("arguments", "message"), [(["nothing.jpg"], "Cannot read"), (["--box", 0, 0, 900, 9], "inside")]
)
def test_bad_input(machine, arguments, message):
    assert message in run_search(machine, *arguments, status=1).stderr


def test_the_readmes_example_runs():
    exec(re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1], names := {})
    assert names["crops"].shape == (len(names["keep"]), 256, 7, 7)
