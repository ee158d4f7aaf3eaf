"""The cache and records after a fault, and settings as people type them."""

import json
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import jitops
from support.environments import write_files
from support.machine import nvrtc_path

EMULATE = "import jitops, numpy; jitops.op('f(x: T[N]) -> (y: T[N])', 'y(n) = 1;')(numpy.ones(1, 'f4'))"
# It marks its output as being for a processor that does not exist.
CROSS_COMPILER = """#!/bin/sh
c++ "$@" || exit
for last; do :; done
printf '\\377' | dd of="$last" bs=1 seek=18 conv=notrunc
"""
POOL = """
    import numpy, resource
    from jitops import ops
    resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))
    for size in (2, 3, 4):
        ops.roi_align(numpy.ones((1, 1, 4, 4), "f4"), numpy.zeros((1, 5), "f4"), size)
"""
HEADING = "jitops-record 1\n"
CALL = "roi_align input=float32[2,32,12,12][4608,144,12,1]@16 boxes=float32[6,5][5,1]@16"
CALL += " output_height={0} output_width={0}"
FIVE, SIX = (HEADING + CALL.format(size) + "\n" for size in (5, 6))


def planned(machine, text):
    (machine.folder / "calls.txt").write_text(text, "utf-8")
    program = """
        from jitops._native import PrebuildPlan
        print(PrebuildPlan("9.0", b"calls.txt", False).summary["kernels"])
    """
    result = machine.python(program, JITOPS_LOG=0)
    return [size for size in (5, 6) if f", {size}, {size}," in result.stdout], result.stderr


@pytest.mark.compiler
def test_only_what_has_loaded_enters_the_cache(machine):
    write_files(machine.folder, {"cross": CROSS_COMPILER})
    (machine.folder / "cross").chmod(0o755)
    assert "CXX may name a compiler for another machine" in machine.python(EMULATE, 1, CXX="./cross").stderr
    assert machine.entries() == []
    machine.python(EMULATE)
    (entry,) = machine.entries()
    assert Path(entry["path"]).name == f"emulator.{platform.machine()}.kernel"


def test_prebuilt_entries_leave_room_for_others(mock):
    (mock.folder / "calls.txt").write_text(FIVE)
    mock.jitops("prebuild", "--no-builtins", "--arch", "8.0", "--from", "calls.txt", JITOPS_NVRTC=nvrtc_path(13))
    mock.pool()
    (own,) = (entry for entry in mock.entries() if entry["target"] == "sm_90")
    Path(own["path"]).unlink()
    assert "evicted" not in mock.pool(JITOPS_CACHE_LIMIT=own["bytes"] + 100)
    assert "cache hit" in mock.pool()


@pytest.mark.parametrize("typed", ["~/a:~/b", '"{0}/a:{0}/b"', "'{0}/a':'{0}/b'\r", " $HOME/a : ${{HOME}}/b "])
def test_settings_as_no_shell_has_read_them(machine, typed):
    variables = {"HOME": machine.folder, "JITOPS_CACHE_DIR": typed.format(machine.folder), "JITOPS_CACHE_LIMIT": '"2K"'}
    report = json.loads(machine.jitops("cache", "info", "--json", JITOPS_LOG="'0'", **variables).stdout)
    assert [folder["path"] for folder in report["folders"]] == [f"{machine.folder}/a", f"{machine.folder}/b"]
    assert report["limit"] == 2048


@pytest.mark.parametrize("typed", ["~ana/cache", "$SCRATCH/cache", '"/half/quoted'])
def test_a_path_that_needs_a_shell_is_refused(machine, typed):
    assert "write the path in full" in machine.jitops("cache", "info", status=1, JITOPS_CACHE_DIR=typed).stderr


@pytest.mark.parametrize("limit", [6, 250])
def test_recording_goes_on_after_a_full_disk(machine, limit):
    variables = {"JITOPS_RECORD": "~/calls.txt", "HOME": machine.folder, "PYTHONDONTWRITEBYTECODE": 1}
    assert "not recording" in machine.python(POOL.format(limit=limit), **variables).stderr
    assert "cut short" in machine.python(POOL.format(limit=-1), **variables).stderr
    record = (machine.folder / "calls.txt").read_text()
    assert all(f"output_width={size} " in record for size in (2, 3, 4))
    assert planned(machine, record + FIVE)[0] == [5]


@pytest.mark.parametrize(
    ("text", "is_torn"),
    [
        ("\ufeff" + FIVE + "\ufeff" + SIX, False),
        (FIVE.rstrip() + "\ufeff" + SIX, False),
        (FIVE + SIX + "roi_align input=flo", True),
        (FIVE + "roi_al" + SIX, True),
        (FIVE + SIX + "jitops-record 2\n@kernel sour", True),
    ],
    ids=["marks", "no last line end", "torn", "torn and joined", "a torn kernel"],
)
def test_joined_and_torn_records(machine, text, is_torn):
    sizes, messages = planned(machine, text)
    assert (sizes, messages.count("skipping a line that was cut short")) == ([5, 6], is_torn)


@pytest.mark.parametrize("piped", ["-", "/dev/stdin"])
def test_every_record_is_built_also_from_a_pipe(machine, piped):
    (machine.folder / "five.txt").write_text(FIVE)
    command = ["prebuild", "--no-builtins", "--arch", "9.0", "--from", "five.txt", "--from", piped]
    program = f"""
        import os, sys
        from jitops._cli import main
        reader, writer = os.pipe()
        os.write(writer, {SIX.encode()}), os.close(writer), os.dup2(reader, 0)
        sys.exit(main({command}))
    """
    machine.python(program, JITOPS_NVRTC=nvrtc_path(13))
    kernels = " ".join(entry["kernel"] for entry in machine.entries())
    assert ", 5, 5," in kernels
    assert ", 6, 6," in kernels


def test_without_torch_or_nvrtc(machine):
    """A copy, since the runtime also looks for NVRTC beside itself."""
    shutil.copytree(Path(jitops.__file__).parent, machine.folder / "jitops", ignore=shutil.ignore_patterns("_headers"))
    program = """
import jitops._native, jitops.ops
assert not hasattr(jitops.ops, "RoIAlign")
if "problem" in jitops._native.report("machine")["nvrtc"]:
    jitops._native.PrebuildPlan("9.0", b"", False)
"""
    # A runtime built with sanitizers loads only if their library is preloaded.
    kept = {name: os.environ[name] for name in ("LD_PRELOAD", "ASAN_OPTIONS") if name in os.environ}
    result = subprocess.run([sys.executable, "-S", "-c", program], cwd=machine.folder, env=kept, capture_output=True)
    if result.returncode == 0:
        pytest.skip("the system has an NVRTC")
    assert b"no NVRTC was found; run pip install" in result.stderr
