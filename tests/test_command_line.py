import json
import re
import shutil
from pathlib import Path

import pytest

from support.cubins import resources_of
from support.machine import ROOT, Machine, nvrtc_path

RECORD = """jitops-record 1
roi_align input=float32[1,8,16,16][2048,256,16,1]@16 boxes=float32[3,5][5,1]@16 output_height=5 output_width=5
"""


@pytest.fixture(scope="module")
def prebuilt(tmp_path_factory):
    """Every kernel, for the oldest target and with the oldest NVRTC, in a process that has no CUDA headers."""
    machine = Machine(tmp_path_factory.mktemp("prebuilt"))
    (machine.folder / "calls.txt").write_text(RECORD)
    result = machine.jitops(
        "prebuild", "--from", "calls.txt", TORCH_CUDA_ARCH_LIST="5.0;6.0", JITOPS_NVRTC=nvrtc_path("12.0")
    )
    return machine, result


@pytest.mark.xdist_group("prebuilt")
def test_prebuild_for_the_oldest_target(prebuilt):
    machine, result = prebuilt
    entries = machine.entries()
    assert f"Compiled {len(entries)} kernels and found 0" in result.stdout
    assert "for driver 525 or newer" in result.stdout
    assert "skipping sm_50" in result.stderr
    assert all(entry["prebuilt"] and entry["target"] == "sm_60" and Path(entry["path"]).is_file() for entry in entries)
    again = machine.jitops("prebuild", "--arch", "6.0", "--from", "calls.txt", "-j", "1")
    assert f"Compiled 0 kernels and found {len(entries)}" in again.stdout


@pytest.mark.xdist_group("prebuilt")
def test_prebuild_has_every_tuned_kernel(prebuilt):
    declared = re.compile(r'Kernel\b[^;{]*\{"[\w/]+\.cuh",\s*"([\w:]+)"\}')
    kernels = {name for path in (ROOT / "runtime/ops").rglob("*.cpp") for name in declared.findall(path.read_text())}
    assert "deformable::DirectConvolution" in kernels
    assert kernels - {entry["kernel"].partition("<")[0] for entry in prebuilt[0].entries()} == set()


@pytest.mark.xdist_group("prebuilt")
def test_registers_are_saved_only_for_blocks_that_fit_in_shared_memory(prebuilt):
    """An SM of sm_60, like a T4's, has 64 KiB of shared memory and 65,536 registers."""
    kernels = {entry["kernel"]: resources_of(entry["path"]) for entry in prebuilt[0].entries()}
    capped = {name: each for name, each in kernels.items() if each.most_registers < 255}
    assert capped
    blocks = {name: 65536 // (each.most_registers * each.threads) for name, each in capped.items()}
    assert [name for name, each in capped.items() if blocks[name] * each.shared_bytes > 65536] == []


@pytest.mark.xdist_group("prebuilt")
def test_a_prebuilt_cache_answers_every_call_and_is_never_evicted(prebuilt, mock):
    shutil.copytree(prebuilt[0].cache, mock.cache)
    before = mock.entries()
    program = "from support.c_api import *; pool(7); pool(5); suppress(); spread_into_strided()"
    messages = mock.python(program, MOCK_GPUS=61, JITOPS_COMPILE=0).stderr
    assert "cache hit" in messages
    assert [line for line in messages.splitlines() if "cache hit" not in line and ": chose " not in line] == []
    assert "falling back" in mock.pool("3", MOCK_GPUS=61, JITOPS_COMPILE=0)
    assert "evicted" in mock.pool("3", MOCK_GPUS=61, JITOPS_CACHE_LIMIT=1)
    assert mock.entries() == before


@pytest.mark.slow
def test_every_kernel_compiles_for_the_newest_target(machine):
    newest = {"JITOPS_NVRTC": nvrtc_path(13)}
    target = json.loads(machine.jitops("doctor", "--json", **newest).stdout)["nvrtc"]["libraries"][0]["newest_target"]
    assert "for driver 580 or newer" in machine.jitops("prebuild", "--arch", target, **newest).stdout
    assert {entry["target"] for entry in machine.entries()} == {target}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "there is no GPU here to take a target from; name one, as in --arch 9.0"),
        (["--arch", "9.0; rm -rf"], "--arch must list targets such as 8.6, sm_86, compute_80 or 8.0+PTX, got 'rm'"),
        (["--arch", "3.5"], "jitops needs sm_60 or newer, got sm_35"),
        (["--arch", "9.9"], "no installed NVRTC knows sm_99"),
        (["--arch", "9.0", "--from", "nothing.txt"], "cannot read the record nothing.txt"),
        (["--arch", "9.0", "-j", "0"], "-j must be at least 1"),
    ],
)
def test_prebuild_refuses(machine, arguments, message):
    assert (
        f"jitops: error: {message}" in machine.jitops("prebuild", *arguments, status=1, CUDA_VISIBLE_DEVICES="").stderr
    )


def test_prebuild_fails_if_it_cannot_write(machine):
    machine.cache.write_text("")
    assert "error: cannot write to the cache" in machine.jitops("prebuild", "--arch", "9.0", status=1).stderr


def test_cache_commands(mock):
    assert mock.entries() == []
    mock.python("from support.c_api import pool; pool(); pool(2)")
    (folder,) = json.loads(mock.jitops("cache", "info", "--json").stdout)["folders"]
    assert (folder["path"], folder["entries"], folder["prebuilt"]) == (str(mock.cache), 2, 0)
    assert "roi_align::Forward<float, float, false>" in mock.jitops("cache", "list").stdout
    assert mock.jitops("cache", "verify").stdout == "2 intact, 0 unusable\n"

    damaged = Path(mock.entries()[0]["path"])
    damaged.write_bytes(b"rubbish")
    assert f"unusable: {damaged}" in mock.jitops("cache", "verify", status=1).stdout
    strangers = [mock.cache / "notes.kernel", damaged.with_name("notes.txt")]
    for path in strangers:
        path.write_text("mine")
    assert mock.jitops("cache", "clear").stdout == "Removed 2 files.\n"
    assert sorted(path for path in mock.cache.rglob("*") if path.is_file()) == sorted(strangers)


def test_doctor_reports_each_gpu(mock):
    report = mock.jitops("doctor", MOCK_GPUS="90,61", JITOPS_NVRTC=nvrtc_path(13)).stdout
    for expected in ("CUDA 13.0", "cuda:0 Mock GPU 0, sm_90", "target sm_90, with NVRTC 13.", str(mock.cache)):
        assert expected in report
    assert "no NVRTC can compile sm_61 for Mock GPU 1" in report
    assert "pip install --upgrade nvidia-cuda-nvrtc-cu12" in report


def test_doctor_gives_remedies(mock):
    mock.cache.write_text("")
    report = mock.jitops("doctor", MOCK_FAIL="cuInit=100", JITOPS_NVRTC="/no/such/file").stdout
    for expected in ("check nvidia-smi", "JITOPS_NVRTC must name", "set JITOPS_CACHE_DIR"):
        assert expected in report
