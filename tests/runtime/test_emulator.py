import re
import shutil
import subprocess

import pytest

from support.machine import ROOT

pytestmark = pytest.mark.compiler

PRELUDE = """
    import numpy as np
    from jitops import _native, ops
    _native.set_extra_flags(_native.EMULATE)
"""
POOL = PRELUDE + "    ops.roi_align(np.ones((1, 8, 8, 8), 'f4'), np.array([[0, 1, 1, 8, 8]], 'f4'), 2)"


def under_sanitizer():
    libraries = [
        subprocess.check_output(["c++", f"-print-file-name={name}"], text=True).strip()
        for name in ("libasan.so", "libstdc++.so")
    ]
    if not libraries[0].startswith("/"):
        pytest.skip("the compiler has no AddressSanitizer")
    return {"LD_PRELOAD": " ".join(libraries), "ASAN_OPTIONS": "detect_leaks=0"}


def test_it_runs_the_tuned_kernel_and_caches_it(machine):
    log = machine.python(POOL + "\n" + POOL).stderr
    assert "compiled: roi_align::PlanarForward" in log
    assert log.count("roi_align: chose planar among teams, transposed, planar, generic\n") == 1
    assert "cache hit: roi_align::PlanarForward" in machine.python(POOL, CXX="no-such-compiler").stderr


def test_it_says_when_it_has_no_compiler(machine):
    assert "the emulator needs a C++20 compiler" in machine.python(POOL, status=1, CXX="no-such-compiler").stderr


def test_cxx_is_read_as_a_shell_reads_it(machine):
    compiler = machine.folder / "my tools" / "c++"
    compiler.parent.mkdir()
    compiler.symlink_to(shutil.which("c++"))
    assert "compiled: roi_align" in machine.python(POOL, CXX=f'"{compiler}" -DUNUSED="a b"').stderr


def test_a_compile_error_shows_the_log_and_is_not_cached(machine):
    messages = machine.python(POOL, status=1, CXX="c++ -DkWarpSize=@").stderr
    assert "could not compile roi_align::PlanarForward" in messages
    assert "basics.cuh" in messages
    assert machine.entries() == []


@pytest.mark.slow
def test_kernels_are_clean_under_address_sanitizer_and_within_their_tensors(machine):
    exercise = [ROOT / "tests" / "exercise.py", "emulator"]
    log = machine.finish(machine.start(exercise, JITOPS_DEBUG=1, **under_sanitizer())).stderr
    sources = "".join(path.read_text() for path in (ROOT / "runtime" / "ops").rglob("*.cpp"))
    kernels = set(re.findall(r'constinit \w*Kernel[^{]+\{\s*"[^"]+",\s+"([\w:]+)"', sources))
    # Only a C caller can lack a matrix product.
    assert set(re.findall(r"compiled: ([\w:]+)", log)) == kernels - {"deformable::Multiply"}


def test_address_sanitizer_would_notice_a_wild_read(machine):
    program = f"""{PRELUDE}
    lying = np.lib.stride_tricks.as_strided(np.ones(1000, "f4"), (1, 1, 8, 128), (0, 0, 512, 4))
    ops.roi_align(lying, np.array([[0, 100, 6, 127, 8]], "f4"), 2)
    """
    assert "heap-buffer-overflow" in machine.python(program, status=1, **under_sanitizer()).stderr
