import os
import stat
from pathlib import Path

import pytest

from support.machine import nvrtc_path

TWO_CALLS = "from support.c_api import pool; pool(); pool(2)"


def only_entry(mock):
    (entry,) = mock.entries()
    return Path(entry["path"])


def test_a_warm_cache_needs_no_nvrtc(mock):
    assert "compiled:" in mock.pool()
    warm = mock.pool(JITOPS_NVRTC="/no/such/file")
    assert warm == "jitops: cache hit: roi_align::Forward<float, float, false> for sm_90\n"


def test_the_identity_depends_on_no_path_or_time(mock):
    mock.pool()
    mock.pool(JITOPS_CACHE_DIR=mock.folder / "other")
    entry = only_entry(mock)
    assert (mock.folder / "other" / entry.parent.name / entry.name).read_bytes() == entry.read_bytes()


def test_one_file_for_each_target_and_compiler(mock):
    mock.pool(JITOPS_NVRTC=nvrtc_path(13))
    mock.pool(MOCK_CUDA=12000)
    mock.pool(MOCK_GPUS=80, JITOPS_NVRTC=nvrtc_path(12))
    (folder,) = mock.cache.iterdir()
    assert sorted(path.stem for path in folder.iterdir()) == ["sm_80.nvrtc12", "sm_90.nvrtc12", "sm_90.nvrtc13"]
    assert "hit: roi_align::Forward<float, float, false> for sm_80" in mock.pool(MOCK_GPUS=89)


def test_ptx_newer_than_the_driver_is_a_miss(mock):
    mock.pool(JITOPS_ARCH="compute_80", JITOPS_NVRTC=nvrtc_path(13))
    assert "cache hit" in mock.pool(JITOPS_COMPILE=0)
    assert "the cache has no" in mock.pool(status=1, JITOPS_COMPILE=0, MOCK_CUDA=12090)


DAMAGE = {
    "empty": lambda path: path.write_bytes(b""),
    "truncated": lambda path: path.write_bytes(path.read_bytes()[:-100]),
    "extended": lambda path: path.write_bytes(path.read_bytes() + b"\0"),
    "altered": lambda path: path.write_bytes(path.read_bytes().replace(b"ELF", b"ELG")),
    "another format": lambda path: path.write_bytes(path.read_bytes().replace(b"jitops-cache 1", b"jitops-cache 0")),
    "misnamed": lambda path: path.rename(path.with_name("sm_90.nvrtc11.kernel")),
    "writable by anyone": lambda path: path.chmod(0o666),
    "a pipe": lambda path: (path.unlink(), os.mkfifo(path)),
    "left by a killed writer": lambda path: path.rename(f"{path}.123.tmp"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_entry_is_rebuilt_and_never_loaded(mock, damage):
    mock.pool()
    DAMAGE[damage](only_entry(mock))
    messages = mock.pool()
    assert "compiled:" in messages
    assert "cache hit" not in messages
    assert "cache hit" in mock.pool()


def test_an_entry_under_another_kernels_identity_is_a_miss(mock):
    mock.python(TWO_CALLS)
    generic, tuned = (Path(entry["path"]) for entry in mock.entries())
    generic.write_bytes(tuned.read_bytes())
    assert "compiled:" in mock.pool()


@pytest.mark.parametrize("trouble", ["no home", "not a folder", "full disk"])
def test_a_cache_that_cannot_be_written_is_one_warning(mock, trouble):
    program, variables = TWO_CALLS, {}
    if trouble == "no home":
        variables = {"JITOPS_CACHE_DIR": None, "HOME": None, "XDG_CACHE_HOME": None}
    elif trouble == "not a folder":
        mock.cache.write_text("")
    else:
        program = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)); {program}"
    messages = mock.python(program, JITOPS_LOG=0, **variables).stderr
    assert messages.count("warning") == len(messages.splitlines()) == 1
    assert sum(call.startswith("cuLaunchKernel") for call in mock.driver_calls()) == 2
    assert not list(mock.folder.rglob("*.tmp"))


def test_the_cache_may_vanish_in_mid_run(mock):
    mock.python(
        f"import shutil; from support.c_api import pool; pool(); shutil.rmtree('{mock.cache}'); pool(); pool(2)"
    )
    assert "PlanarForward" in mock.entries()[0]["kernel"]


def test_later_folders_are_read_and_the_first_is_written(mock):
    team = mock.folder / "a team's ünusual folder"
    mock.pool(JITOPS_CACHE_DIR=team)
    assert "cache hit" in mock.python(TWO_CALLS, JITOPS_CACHE_DIR=f"{mock.cache}::{team}").stderr
    assert len(mock.entries()) == 1
    mock.jitops("cache", "clear", JITOPS_CACHE_DIR=f"{mock.cache}:{team}")
    assert (len(mock.entries()), len(mock.entries(JITOPS_CACHE_DIR=team))) == (0, 1)


def test_a_folder_that_anyone_may_write_is_ignored(mock):
    mock.pool()
    mock.cache.chmod(0o1777)
    messages = mock.pool()
    assert messages.count("warning") == 1
    assert "anyone may write" in messages
    assert "cache hit" not in messages


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder away")
def test_anothers_folder_is_trusted_only_when_named(mock):
    default = {"JITOPS_CACHE_DIR": None, "XDG_CACHE_HOME": mock.folder}
    mock.pool(**default)
    os.chown(mock.folder / "jitops", 12345, 12345)
    assert "belongs to another user" in mock.pool(status=1, JITOPS_COMPILE=0, **default)
    assert "cache hit" in mock.pool(JITOPS_CACHE_DIR=mock.folder / "jitops")


@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o077, 0o600), (0, 0o664)])
def test_the_umask_is_honoured(mock, umask, mode):
    mock.python(f"import os; os.umask({umask}); from support.c_api import pool; pool()")
    assert stat.S_IMODE(only_entry(mock).stat().st_mode) == mode


def test_the_least_recently_used_entry_goes_first(mock):
    for arch in ("80", "86"):
        mock.pool(MOCK_GPUS=arch, JITOPS_ARCH=arch)
    limit = int(2.5 * mock.entries()[0]["bytes"])
    mock.pool(MOCK_GPUS=80)
    mock.pool(MOCK_GPUS=89, JITOPS_ARCH=89, JITOPS_CACHE_LIMIT=f"{limit / 1024} KiB")
    assert [entry["target"] for entry in mock.entries()] == ["sm_80", "sm_89"]


def test_a_missing_variant_falls_back_with_one_warning(mock):
    mock.pool()
    program = "from support.c_api import pool; pool(2); pool(2); pool(3)"
    messages = mock.python(program, JITOPS_COMPILE=0, JITOPS_LOG=0).stderr
    assert messages.count("warning: falling back") == len(messages.splitlines()) == 1
    assert sum("jitops_roi_align_Forward" in call for call in mock.driver_calls()) == 4
