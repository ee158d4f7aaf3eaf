"""Where there is no GPU, the tests of tests/extension that are marked `gpu` run under `jitops emulate`.

The first of a file starts one child process for all that were selected, and each then reports the outcome that it had
there. Their fixtures run only in the child. `@emulated.needs_real_gpu` keeps a test out of it.
"""

import functools
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import torch

from jitops._emulate import state
from support.machine import ROOT

is_emulated = state.posing is not None
needs_real_gpu = pytest.mark.skipif(is_emulated or not torch.cuda.is_available(), reason="needs a real GPU")

_REPORTS = "EMULATED_TEST_REPORTS"


def _runs_in_child(item):
    marks = list(item.iter_markers())
    is_wanted = item.path.is_relative_to(ROOT / "tests" / "extension") and any(mark.name == "gpu" for mark in marks)
    return is_wanted and needs_real_gpu.mark not in marks and not torch.cuda.is_available()


def _name_of(item):
    """xdist appends the group's name."""
    return re.sub(r"@[\w.-]+$", "", item.nodeid)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in filter(_runs_in_child, items):
        if item.get_closest_marker("xdist_group") is None:
            item.add_marker(pytest.mark.xdist_group(item.path.stem))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item, nextitem):
    if not _runs_in_child(item):
        return None
    reports, output = _run_file(item.session, item.path)
    hook = item.ihook
    hook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    own = [each for each in reports if each.nodeid == _name_of(item)]
    if not own or own[-1].when != "teardown":
        message = f"the process under `jitops emulate` ended before this test did:\n{output}"
        own = [pytest.TestReport(item.nodeid, item.location, {}, "failed", message, "call")]
    for report in own:
        report.nodeid = item.nodeid
        hook.pytest_runtest_logreport(report=report)
    # The test before this one left standing whatever the two share.
    item.session._setupstate.teardown_exact(nextitem)
    hook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


@functools.cache
def _run_file(session, path):
    config = session.config
    names = [_name_of(each) for each in session.items if each.path == path and _runs_in_child(each)]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "reports"
        file.touch()
        options = ["-q", "-p", "no:cacheprovider", f"--basetemp={folder}/temporary", f"--rootdir={config.rootpath}"]
        child = subprocess.run(
            [sys.executable, "-m", "jitops", "emulate", "-m", "pytest", *options, *names],
            env=os.environ | {_REPORTS: str(file), "PYTEST_ADDOPTS": ""},
            cwd=config.rootpath,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        lines = file.read_text().splitlines()
    reports = [config.hook.pytest_report_from_serializable(config=config, data=json.loads(line)) for line in lines]
    for report in reports:
        if report.skipped and isinstance(report.longrepr, list):
            report.longrepr = tuple(report.longrepr)
    return reports, f"{child.stdout[-8000:]}\nexit status {child.returncode}"


def pytest_runtest_logreport(report):
    if is_emulated and _REPORTS in os.environ:
        with Path(os.environ[_REPORTS]).open("a") as file:
            print(json.dumps(report._to_json() | {"$report_type": "TestReport"}, default=str), file=file)
