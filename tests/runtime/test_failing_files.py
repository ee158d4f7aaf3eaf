"""A killed writer, a stale network file and a full disk."""

import os
import signal
import subprocess

import pytest

from support.machine import ROOT


@pytest.fixture
def failing(mock, tmp_path):
    library, source = tmp_path / "failing.so", ROOT / "tests" / "native" / "failing_files.cpp"
    subprocess.run(["c++", "-std=c++20", "-shared", "-fPIC", source, "-o", library], check=True)
    return lambda mode, **rest: mock.pool(
        LD_PRELOAD=f"{os.environ.get('LD_PRELOAD', '')} {library}", FAIL_FILES=mode, **rest
    )


def test_a_killed_writer_leaves_the_next_run_unaffected(mock, failing):
    failing("kill", status=-signal.SIGKILL)
    assert [path.suffix for path in mock.cache.rglob("*") if path.is_file()] == [".tmp"]
    assert "compiled:" in mock.pool()
    assert "cache hit:" in mock.pool()


def test_a_stale_file_is_a_miss(mock, failing):
    mock.pool()
    assert "compiled:" in failing("stale")


def test_a_full_disk_is_one_warning_and_leaves_nothing(mock, failing):
    messages = failing("full")
    assert messages.count("warning") == 1
    assert "No space left on device" in messages
    assert not [path for path in mock.cache.rglob("*") if path.is_file()]
