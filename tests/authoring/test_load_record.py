"""JITOPS_RECORD and `jitops prebuild`, with the kernels of jitops.load."""

import re
import shutil

import pytest

from support.environments import write_files
from support.machine import ROOT, nvrtc_path

# With every kind of byte that a record must escape, and a header that only newer GPUs read.
FILES = {
    "my kernels/fill.cu": """\
#include <step.h>
#if __CUDA_ARCH__ >= 800
#include "newer.h"
#else
#define EXTRA 0
#endif
// Déjà vu: 100% | a;b\r
template <class T, int BLOCK> __global__ void fill(T* y) { y[threadIdx.x] = BLOCK * STEP + START + EXTRA; }
template <int BLOCK> __global__ void idle(float* y) { *y = BLOCK; }
__global__ void newest(float* y) { *y = __reduce_add_sync(1, 1u); }
""",
    "my kernels/newer.h": "#define EXTRA 1\n",
    "include/step.h": "#define STEP 2\n",
    "mine.py": """\
import jitops
kernels = jitops.load("my kernels/fill.cu", include_dirs=["include"], defines={"START": 5})
""",
}

# These arrays claim to be on the mock driver's GPU.
RUN = """
    import numpy
    from jitops._frameworks.arrays import ArrayLibrary
    from mine import kernels
    ArrayLibrary.locate = lambda _, array: (array.ctypes.data, 0)
    ArrayLibrary.stream = lambda _, device: 0
    for dtype in ("i2", "f8", "i2"):
        kernels.fill.template(BLOCK=64)[1, 64](numpy.zeros(64, dtype))
"""
EMULATED = 'import numpy; from mine import kernels; kernels.{}[1, 1](numpy.zeros(1, "{}"))'
PREBUILD = ("prebuild", "--no-builtins", "--from", "calls.txt", "--arch")


@pytest.fixture
def author(machine):
    write_files(machine.folder, FILES)
    machine.variables |= {"JITOPS_NVRTC": nvrtc_path(13), "JITOPS_LOG": None}
    return machine


def record(machine, kernel, dtype="f4"):
    """A kernel is noted although it cannot run, which here spares compiling it."""
    failed = machine.python(EMULATED.format(kernel, dtype), 1, JITOPS_RECORD="calls.txt", JITOPS_COMPILE=0)
    assert "JITOPS_COMPILE is 0" in failed.stderr
    assert "warning" not in failed.stderr
    return (machine.folder / "calls.txt").read_text("ascii")


def built(machine):
    return sorted(f"{entry['kernel']} {entry['target']}" for entry in machine.entries())


def test_a_record_alone_serves_a_gpu_with_compiling_off(author, mock):
    record(author, "fill.template(BLOCK=64)", "i2")
    text = record(author, "fill.template(BLOCK=64)", "f8")
    assert record(author, "fill.template(BLOCK=64)", "i2") == text
    assert text.startswith("jitops-record 2\n")

    shutil.rmtree(author.folder / "my kernels")
    result = author.jitops(*PREBUILD, "7.5 9.0")
    assert "idle, newest: not launched in the recorded run" in result.stdout
    assert built(author) == [f"fill<64><{dtype}> sm_{arch}" for dtype in ("double", "int16") for arch in (75, 90)]

    write_files(author.folder, FILES)
    mock.python(RUN, JITOPS_COMPILE=0)
    assert sum(call.startswith("cuLaunchKernel") for call in mock.driver_calls()) == 3


def test_it_says_what_it_skipped_and_why(author):
    check = ("prebuild", "--no-builtins", "--arch", "7.5 8.0", "mine")
    result = author.jitops(*check)
    assert "sm_75: 0 kernels" in result.stdout
    assert "sm_80: 1 kernels" in result.stdout
    assert result.stdout.partition("Skipped:\n")[2].splitlines() == [
        "  the built-in operators' common kernels: --no-builtins was given",
        "  fill, idle: the template arguments are not known yet; record a run, and pass it with --from",
        "  newest: it did not compile for sm_75 (NVRTC 13.0); see the warnings",
    ]
    assert re.search(r"fill\.cu\(10\).*__reduce_add_sync", result.stderr)
    author.jitops(*check, "--strict", status=1)

    # A kernel that has been launched is needed.
    record(author, "newest")
    assert "error: some kernels did not compile" in author.jitops(*PREBUILD, "7.5 8.0", status=1).stderr
    (author.folder / "include" / "step.h").write_text("#define STEP 3\n")
    assert "step.h has changed since it was recorded" in author.jitops(*PREBUILD, "8.0").stderr


def test_a_record_of_format_1_takes_kernels_and_keeps_its_calls(author):
    heading, *calls = (ROOT / "tests" / "public" / "record-1.txt").read_text().splitlines(keepends=True)
    old = heading + next(call for call in calls if call.startswith("lane_interp "))
    (author.folder / "calls.txt").write_text(old)
    assert record(author, "idle.template(3)").startswith(old + "jitops-record 2\n@text ")
    author.jitops(*PREBUILD, "9.0")
    assert {name.partition("::")[0] for name in built(author)} == {"idle<3> sm_90", "lane_interp"}


def test_a_damaged_record_names_its_line(author):
    text = record(author, "idle.template(3)")
    last = f"line {len(text.splitlines())}: "
    source = next(line for line in text.splitlines(keepends=True) if line.startswith("@source"))
    damages = {
        text.replace("record 2", "record 1"): "line 2: no operator is named '@text'",
        text.replace("STEP%202", "STEP%209"): last + "the @text",
        text.replace("STEP%202", "STEP%"): last + "expected two hexadecimal digits",
        text.replace(source, "\n"): last + "the @source",
        text.replace("top_files=", "top_files=9"): "has no file 9",
        text.replace(" name=idle", ""): last + "@loaded lacks its name",
        text.replace("template=3", "template=3%3B"): last + "expected a C++ name",
        text.replace("@loaded", "@lauded"): last + "no line of a record starts with @lauded",
        text + "@sort key_bytes=3 value_bytes=0\n": "cannot sort keys of 3 bytes",
        # As a killed process leaves it, and the next one completes it.
        text.replace(source, source[:70] + "\n" + source): "idle<3>",
    }
    program = f"""
        from jitops._native import PrebuildPlan
        for text in {list(damages)!r}:
            with open("damaged.txt", "w") as file:
                file.write(text)
            try:
                print(*PrebuildPlan("9.0", b"damaged.txt", False).summary["kernels"])
            except ValueError as error:
                print(error)
    """
    for got, expected in zip(author.python(program).stdout.splitlines(), damages.values(), strict=True):
        assert expected in got
