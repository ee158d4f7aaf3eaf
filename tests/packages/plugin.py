"""Settings of the process in which one package is checked."""

import torch

import jitops.compat
from jitops import _native
from packages import watch  # noqa: F401 - before any package registers its operators

# For packages that call torch's load() as they are imported.
jitops.compat.install("cpp_extension", replace=True)
torch.set_num_threads(2)


def pytest_runtest_setup():
    torch.manual_seed(0)


def pytest_terminal_summary(terminalreporter):
    terminalreporter.write_line(f"{_native.extension_launches()} kernel launches")
