import os
import shutil
from pathlib import Path

import pytest
import torch
from hypothesis import HealthCheck, settings

from jitops import _native
from support.backends import BACKENDS
from support.machine import Machine, build_mock_driver

# The runtime reads its variables at the first call. The user's own must not steer the tests.
for name in [name for name in os.environ if name.startswith("JITOPS_")]:
    del os.environ[name]
os.environ["JITOPS_CACHE_DIR"] = os.environ.get("TEST_CACHE_DIR", str(Path(__file__).parents[1] / "build/test-cache"))
torch.set_num_threads(2)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--attribute-path", action="store_true", help="read tensors as under a torch older than 2.10")


def pytest_configure(config):
    if config.getoption("--attribute-path"):
        torch.Tensor.__dlpack_c_exchange_api__ = None  # jitops looks for it at its first call


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not torch.cuda.is_available():
        pytest.skip("no GPU")
    if item.get_closest_marker("compiler") and not shutil.which("c++"):
        pytest.skip("no C++ compiler")
    if item.get_closest_marker("slow") and not os.environ.get("SLOW_TESTS"):
        pytest.skip("slow; run make slow")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """NVRTC compiles every user's kernel that the emulator does, so each such test checks both."""
    report = yield
    is_refused = report.when == "call" and "but a GPU would not" in report.capstderr
    if report.passed and is_refused and not item.get_closest_marker("nvrtc_refuses"):
        report.outcome, report.longrepr = "failed", report.capstderr
    return report


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


@pytest.fixture(params=[pytest.param(each, id=each.name, marks=each.marks) for each in BACKENDS])
def backend(request):
    """Every way of running an operator: the CPU, and tuned and generic kernels on a GPU and in the emulator."""
    _native.set_extra_flags(request.param.flags)
    yield request.param
    _native.set_extra_flags(0)


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    return request.param


@pytest.fixture
def gpu_or_compiler():
    if not torch.cuda.is_available() and not shutil.which("c++"):
        pytest.skip("no GPU and no C++ compiler")


@pytest.fixture
def deterministic():
    torch.use_deterministic_algorithms(True)
    yield
    torch.use_deterministic_algorithms(False)


@pytest.fixture
def machine(tmp_path):
    """Runs fresh processes, with an empty cache."""
    return Machine(tmp_path)


@pytest.fixture(scope="session")
def mock_driver(tmp_path_factory):
    if not shutil.which("c++"):
        pytest.skip("no C++ compiler")
    return build_mock_driver(tmp_path_factory.mktemp("driver"))


@pytest.fixture
def mock(machine, mock_driver):
    """The same, with one imaginary sm_90 GPU whose driver supports CUDA 13.0."""
    machine.variables |= {"LD_LIBRARY_PATH": str(mock_driver), "MOCK_LOG": str(machine.driver_log)}
    return machine
