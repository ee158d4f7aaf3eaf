"""What scripts read from the commands: exit statuses, and the keys and types of JSON. Keys may be added."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from jitops import _native
from support.environments import enter_virtual_environment
from support.machine import nvrtc_path

HERE = Path(__file__).parent
LOG = "ImportError: /app/_ext.so: undefined symbol: _ZN2at15UndefinedTensor10_singletonE\n"


def keys_of(value, path):
    """One line for each key, such as `doctor.driver.gpus[].name: str`."""
    yield f"{path}: {type(value).__name__}"
    if isinstance(value, dict):
        for key, item in value.items():
            yield from keys_of(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from keys_of(item, f"{path}[]")


def present_keys(mock):
    def keys(label, *arguments, **variables):
        return keys_of(json.loads(mock.jitops(*arguments, "--json", **variables).stdout), label)

    mock.pool()
    (mock.folder / "error.log").write_text(LOG)
    (mock.folder / "open").mkdir()
    (mock.folder / "open").chmod(0o777)
    return {
        *keys("info", "cache", "info"),
        *keys("info", "cache", "info", JITOPS_CACHE_DIR=mock.folder / "open"),
        *keys("list", "cache", "list"),
        *keys("doctor", "doctor", MOCK_GPUS="90,61", JITOPS_NVRTC=nvrtc_path(13)),
        *keys("doctor", "doctor", MOCK_FAIL="cuInit=100", JITOPS_NVRTC="/no/such/file"),
        *keys("diagnosis", "doctor", "error.log"),
        *keys("diagnosis", "doctor", _native.__file__),
    }


def test_json_keeps_its_keys(mock):
    assert set((HERE / "json-keys.txt").read_text().splitlines()) - present_keys(mock) == set()


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("--version", 0),
        ("--help", 0),
        ("", 2),
        ("no-such-command", 2),
        ("config --cmake-dir", 0),
        ("config", 2),
        ("cache", 0),
        ("cache list", 0),
        ("cache verify", 0),
        ("cache clear", 0),
        ("cache list --js", 2),
        ("doctor", 0),
        ("doctor error.log", 0),
        ("doctor unknown.log", 0),
        ("doctor no-such-file", 1),
        ("prebuild --no-builtins --arch 9.0", 0),
        ("prebuild --arch 3.5", 1),
        ("prebuild --arch 9.0 --from no-such-file", 1),
        ("prebuild --arch 9.0 no_such_module", 1),
        ("prebuild -j many", 2),
    ],
)
def test_exit_statuses(machine, command, status):
    (machine.folder / "error.log").write_text(LOG)
    (machine.folder / "unknown.log").write_text("Something went wrong.\n")
    process = machine.jitops(*command.split(), status=status)
    assert ("error: " in process.stderr) == (status != 0)


def test_exit_statuses_of_compat(machine):
    enter_virtual_environment(machine)
    for command, status in [("status", 0), ("enable", 0), ("disable", 0), ("enable no_such_name", 1), ("", 2)]:
        machine.jitops("compat", *command.split(), status=status)


def test_verify_fails_on_a_damaged_entry_until_it_is_cleared(mock):
    mock.pool()
    Path(mock.entries()[0]["path"]).write_bytes(b"damaged")
    for action, status in [("verify", 1), ("list", 0), ("clear", 0), ("verify", 0)]:
        mock.jitops("cache", action, status=status)


def test_an_interrupt_gives_130(machine):
    (machine.folder / "interrupted.py").write_text("import signal; signal.raise_signal(signal.SIGINT)")
    program = """
        import runpy, signal, sys
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits SIG_IGN
        sys.argv[1:] = ["prebuild", "interrupted"]
        runpy.run_module("jitops", run_name="__main__")
    """
    machine.python(program, status=130)


def test_a_closed_pipe_gives_141():
    reader, writer = os.pipe()
    os.close(reader)
    process = subprocess.run([sys.executable, "-m", "jitops", "cache"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (process.returncode, process.stderr) == (141, b"")
