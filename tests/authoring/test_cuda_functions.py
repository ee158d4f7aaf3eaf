"""Every function of CUDA's that the shims or the emulator define gives its documented result, and NVRTC takes it."""

import re
import site
import subprocess
from pathlib import Path

import pytest

import jitops
from authoring.cuda_functions import FAMILIES, NEWEST
from authoring.cuda_functions.function import faults, kernel_source
from support.machine import ROOT, nvrtc_path

CUDA_HEADERS = [
    *(f"cuda_nvcc/include/crt/{name}.h" for name in ("math_functions", "device_functions")),
    *(f"cuda_runtime/include/{name}.h" for name in ("cuda_fp16", "cuda_bf16", "sm_32_intrinsics", "sm_61_intrinsics")),
]

# What those headers have for other platforms' C libraries, for profilers and for nvcc itself.
NOT_MATHS = re.compile(
    r"_[A-Za-z]\w+|__[A-Z_0-9]+|__(isnan|isinf|signbit|finite|isfinite)[dfl]?|__(cuda|nv_aligned|pm|prof|libcpp|cmath|pow_)\w+"
)


def write_kernel(folder, name, functions):
    path = folder / f"{name}.cu"
    path.write_text(kernel_source(name, functions))
    return path


def prebuild(machine, families, arch, nvrtc):
    paths = [str(write_kernel(machine.folder, *family)) for family in families.items()]
    (machine.folder / "mine.py").write_text(f"import jitops; kept = list(map(jitops.load, {paths}))")
    machine.jitops("prebuild", "--strict", "--no-builtins", "--arch", arch, "mine", JITOPS_NVRTC=nvrtc_path(nvrtc))
    return {entry["kernel"] for entry in machine.entries()}


@pytest.mark.parametrize("family", FAMILIES)
def test_results(device, tmp_path, family):
    """The emulator also has the installed NVRTC compile the kernel, and conftest.py fails a test if that refuses."""
    kernels = jitops.load(write_kernel(tmp_path, family, FAMILIES[family]))
    assert faults(kernels[family], FAMILIES[family], device) == []


def test_the_oldest_nvrtc_compiles_them_for_the_oldest_gpu(machine):
    """The transcendental functions are NVRTC's own, and slow to compile; `make oldest` has them."""
    families = {name: functions for name, functions in FAMILIES.items() if name != "transcendental"}
    assert prebuild(machine, families, "6.0", "12.0") == set(families)


@pytest.mark.compiler
@pytest.mark.nvrtc_refuses
def test_those_of_the_newest_gpus(machine):
    assert prebuild(machine, {"newest": NEWEST}, "10.0", 13) == {"newest"}
    assert faults(jitops.load(machine.folder / "newest.cu").newest, NEWEST, "cpu") == []


def names_in_tests():
    texts = [path.read_text() for path in Path(__file__).parent.glob("shims_*.cu")]
    listed = {each.name for functions in (*FAMILIES.values(), NEWEST) for each in functions}
    return listed | set(re.findall(r"\w+", "".join(texts)))


def free_functions(text):
    """The names that preprocessed C++ declares outside classes, functions and our own namespace."""
    scopes, found = [], set()
    for token in re.finditer(r"namespace ([\w:]*) *\{|[{}()]|(\w+) ?(?=\()", re.sub(r'"[^"\n]*"', "", text)):
        if token[2]:
            found |= set() if {None, "jitops"} & {*scopes} else {token[2]}
        elif token[0] in "})":
            scopes.pop()
        else:
            scopes.append(None if token[1] is None else token[1].partition("::")[0])
    return found - {"alignas", "requires", "new", "__attribute__", "__is_constructible", "F"}


@pytest.mark.compiler
def test_no_function_of_the_shims_is_left_out():
    files = re.findall(r'Rule\{"([^"]+)"', (ROOT / "runtime/frontend/device_shims.cpp").read_text())
    source = "".join(f'#include "{file}"\n' for file in ["emulator/builtins.cuh", "shims/cuda.cuh", *files])
    command = ["c++", "-std=c++20", "-E", "-P", "-I", ROOT / "kernels_src", "-xc++", "-"]
    defined = free_functions(subprocess.check_output(command, input=source, text=True))
    assert {"__hadd2", "erfinvf", "gpuAtomicAdd", "make_tuple"} <= defined
    # Macros give CUDA's names to those that start with jitops_.
    assert {name.replace("jitops_", "__") for name in defined} - {"__barrier"} - names_in_tests() == set()


@pytest.mark.parametrize("header", CUDA_HEADERS)
def test_no_function_of_cudas_maths_headers_is_left_out(header):
    paths = [path for folder in site.getsitepackages() for path in Path(folder, "nvidia").glob(header)]
    if not paths:
        pytest.skip("CUDA 12's headers are not installed")
    text = re.sub(r"(?s)/\*.*?\*/|//[^\n]*", "", paths[0].read_text())
    declared = set(re.findall(r"(?m)^[^#\n]*(?:__device__|_DECL__)[^\n(]*?[ *](\w+) *\(", text))
    assert len(declared) >= 3
    assert {name for name in declared - names_in_tests() if not NOT_MATHS.fullmatch(name)} == set()
