"""torchvision's own test_ops.py, unedited. No wheel has it: set TORCHVISION_TESTS to its sources' `test` folder."""

import os
from pathlib import Path
from xml.etree import ElementTree

import pytest

RUN = """
import sys, pytest
from jitops import compat
if {replace}:
    compat.install("torchvision", replace=True)
pytest.main(sys.argv[1:])
"""


def start(machine, replace):
    folder = Path(os.environ["TORCHVISION_TESTS"]).resolve()
    options = ["-q", "-p", "no:cacheprovider", "--tb=line", f"--junitxml={replace}.xml", f"--rootdir={folder}"]
    return machine.start(["-c", RUN.format(replace=replace), folder / "test_ops.py", *options], JITOPS_LOG=None)


def passed(report):
    cases = ElementTree.parse(report).iter("testcase")
    return {f"{case.get('classname')}::{case.get('name')}" for case in cases if len(case) == 0}


@pytest.mark.timeout(1800)
@pytest.mark.skipif("TORCHVISION_TESTS" not in os.environ, reason="TORCHVISION_TESTS is not set")
def test_what_passes_without_jitops_passes_with_it(machine):
    runs = [start(machine, replace) for replace in (False, True)]
    _, replaced = map(machine.finish, runs)
    print(replaced.stdout)
    before, after = (passed(machine.folder / f"{replace}.xml") for replace in (False, True))
    assert any("TestNMS" in name for name in before)
    assert sorted(before - after) == []
