"""Settings of the process in which one package is checked."""

import torch

import jitops.compat

# For packages that call torch's load() as they are imported.
jitops.compat.install("cpp_extension", replace=True)
torch.set_num_threads(2)


def pytest_runtest_setup():
    torch.manual_seed(0)
