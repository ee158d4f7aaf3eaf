import re

import pytest
import torch
from PIL import Image
from skimage import data

from support.machine import ROOT

# The prebuild that the demo shows without a GPU has tests of its own.
DEMO = f"""
import sys
sys.path.insert(0, {str(ROOT / "examples")!r})
import demo
demo.show_prebuild = lambda: print("a prebuild")
demo.main()
"""


def run_demo(machine, *arguments, status=0):
    return machine.finish(machine.start(["-c", DEMO, *arguments]), status)


def test_it_finds_all_24_coins(machine):
    result = run_demo(machine)
    assert int(re.search(r"found (\d+) candidates", result.stdout)[1]) > 2000
    assert "Kept and cropped 24 of them" in result.stdout
    assert Image.open(machine.folder / "demo.png").width == 2 * data.coins().shape[1]
    if torch.cuda.is_available():
        assert "compiled: roi_align::PlanarForward" in result.stderr
    else:
        assert result.stdout.startswith("No GPU: running on the CPU")
        assert result.stdout.endswith("a prebuild\n")


def test_a_photograph_of_ones_own(machine):
    Image.fromarray(data.astronaut()).resize((201, 150)).save(machine.folder / "my photo.jpg")
    assert re.search(r"Kept and cropped [1-9]", run_demo(machine, "my photo.jpg").stdout)
    assert "Kept and cropped 0" in run_demo(machine, "my photo.jpg", "--min-score", "2").stdout


@pytest.mark.parametrize(
    ("arguments", "message"), [(["nothing.jpg"], "Cannot read"), (["--box", 0, 0, 900, 9], "inside")]
)
def test_bad_input(machine, arguments, message):
    assert message in run_demo(machine, *arguments, status=1).stderr


def test_the_readmes_example_runs():
    exec(re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1], names := {})
    assert names["crops"].shape == (len(names["keep"]), 256, 7, 7)
