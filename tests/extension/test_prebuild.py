"""JITOPS_RECORD and `jitops prebuild`, with the kernels of extensions."""

import os
from pathlib import Path

import pytest

from jitops.cpp_extension import load
from support.machine import nvrtc_path

FIXTURES = Path(__file__).parent / "fixtures"
ALGORITHMS = [str(FIXTURES / "algorithms" / name) for name in ("cub.cu", "thrust.cu")]
SHAPES = [str(FIXTURES / "kernels" / name) for name in ("shapes.cu", "other.cu")]

# It has a variable that host code reaches first, a large block, a scan whose kernels depend on its size, and a sort.
RUN = """
    import jitops._emulate
    jitops._emulate.start(gpus=1, launches_on_driver=True)
    import algorithms, shapes, torch
    shapes.across_files(torch.zeros(7, device="cuda"))
    shapes.greedy(torch.zeros(96, 1000, device="cuda"))
    algorithms.compose(torch.zeros({count}, 2, dtype=torch.int32, device="cuda"), 0)
    algorithms.sort_bytes(torch.zeros({count}, dtype=torch.int8, device="cuda"))
"""


def install(machine, name, sources):
    """Puts the built module where a process with an empty cache imports it."""
    (machine.folder / f"{name}.abi3.so").symlink_to(load(name, sources).__file__)
    machine.variables |= {"JITOPS_NVRTC": nvrtc_path(13), "JITOPS_LOG": None}


@pytest.mark.xdist_group("test_algorithms")
def test_a_record_serves_another_gpu_with_compiling_off(mock):
    install(mock, "algorithms", ALGORITHMS)
    install(mock, "shapes", SHAPES)
    mock.python(RUN.format(count=1), JITOPS_RECORD="calls.txt", JITOPS_CACHE_DIR=os.environ["JITOPS_CACHE_DIR"])

    command = ["prebuild", "--no-builtins", "--arch", "8.6", "--from", "calls.txt"]
    result = mock.jitops(*command, LD_LIBRARY_PATH=None, JITOPS_NVRTC=nvrtc_path("12.0"))
    assert "reverse, scale, special" in next(line for line in result.stdout.splitlines() if "not launched" in line)
    built = {entry["kernel"] for entry in mock.entries()}
    assert {"kept", "greedy", "greedy<64>", "radix_sort::Histogram<1>", "radix_sort::Pass<1, 0>"} <= built

    mock.driver_log.unlink()
    assert mock.python(RUN.format(count=5000), JITOPS_COMPILE=0, MOCK_GPUS=86).stderr == ""
    assert sum(call.startswith("cuLaunchKernel") for call in mock.driver_calls()) == 14


@pytest.mark.xdist_group("test_library")
def test_naming_a_module_builds_the_kernels_of_a_library_that_it_loads(machine):
    path = load("library", [str(FIXTURES / "library.cu")], is_python_module=False)
    (machine.folder / "mine.py").write_text(f"import torch; torch.ops.load_library({path!r})")
    machine.jitops("prebuild", "--no-builtins", "--strict", "--arch", "7.5 9.0", "mine", JITOPS_NVRTC=nvrtc_path(13))
    assert sorted((each["kernel"], each["target"]) for each in machine.entries()) == [
        ("add_to", "sm_75"),
        ("add_to", "sm_90"),
    ]
