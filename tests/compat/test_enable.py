"""`jitops compat`, each time in a virtual environment of its own."""

import os
import socket
from pathlib import Path

import pytest

from support.environments import enter_virtual_environment, notices, write_files

IS_FOUND = "import importlib.util as util; print([bool(util.find_spec(name)) for name in ('my_interp', 'rotated_roi')])"


@pytest.fixture
def packages(machine):
    return enter_virtual_environment(machine)


def status(machine):
    return dict(line.split(None, 1) for line in machine.jitops("compat", "status").stdout.splitlines() if line)


def test_enable_adds_up_and_disable_undoes_it(machine, packages):
    before = set(packages.iterdir())
    assert machine.python(IS_FOUND).stdout == "[False, False]\n"
    machine.jitops("compat", "enable", "my_interp")
    assert machine.python(IS_FOUND).stdout == "[True, False]\n"

    machine.jitops("compat", "enable", "--replace", "rotated_roi")
    assert machine.python(IS_FOUND).stdout == "[True, True]\n"
    states = status(machine)
    assert [states[name].split()[0] for name in ("my_interp", "rotated_roi", "mmcv")] == ["stands", "replaces", "off"]

    for _ in range(2):
        assert machine.jitops("compat", "disable").stdout == "No stand-in is enabled.\n"
    assert set(packages.iterdir()) == before
    assert machine.python(IS_FOUND).stdout == "[False, False]\n"


def test_starting_python_imports_nothing_more(machine, packages):
    modules = "import sys; print(sorted(sys.modules))"
    before = machine.python(modules).stdout
    machine.jitops("compat", "enable", "--replace")
    assert machine.python(modules).stdout == before


def test_it_is_harmless_once_jitops_is_gone(machine, packages):
    machine.jitops("compat", "enable")
    (packages / "borrowed.pth").unlink()
    write_files(packages, {"rotated_roi.py": "", "jitops/__pycache__/left_by_pip": ""})
    process = machine.python(IS_FOUND + "; import rotated_roi", PYTHONPATH=None)
    assert (process.stdout, process.stderr) == ("[False, True]\n", "")


def test_install_and_enable_together_replace_once(machine, packages):
    write_files(packages, {"mmcv/__init__.py": "", "mmcv/ops/__init__.py": "", "mmcv/ops/nms.py": "batched_nms = len"})
    write_files(packages, {"my_interp.py": "run = None"})
    machine.jitops("compat", "enable", "--replace")
    process = machine.python(
        "import jitops.compat; jitops.compat.install(); import my_interp, mmcv.ops.nms;"
        " assert my_interp.run and mmcv.ops.nms.batched_nms.__wrapped__ is len",
        PYTHONPATH=os.pathsep.join([str(packages), os.environ.get("PYTHONPATH", "")]),
    )
    assert notices(process) == ["jitops: replacing the operators of my_interp"]


def test_problems_are_named(machine, packages):
    assert "no stand-in named 'mmvc'" in machine.jitops("compat", "enable", "mmvc", status=1).stderr
    file = packages / "jitops-compat.pth"
    file.write_text("# edited\n")
    assert "is damaged" in machine.jitops("compat", "status", status=1).stderr
    machine.jitops("compat", "disable")
    file.mkdir()
    assert f"cannot use {file}" in machine.jitops("compat", "enable", status=1).stderr


def test_eight_ranks_train_through_a_stand_in(machine, packages, device):
    machine.jitops("compat", "enable")
    assert not machine.cache.exists()
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node=8", "--master-addr=127.0.0.1", f"--master-port={port}"]
    script = Path(__file__).with_name("train_on_ranks.py")
    process = machine.finish(machine.start([*torchrun, script, device], GLOO_SOCKET_IFNAME="lo", OMP_NUM_THREADS=1))

    assert process.stderr.count("jitops: standing in for rotated_roi") == 8
    reports = {(machine.folder / f"rank{rank}.txt").read_text() for rank in range(8)}
    (report,) = reports  # every rank has the same losses and weights
    first, last, _ = map(float, report.split())
    assert last < first / 2
    if device == "cuda":
        assert machine.entries()
        machine.jitops("cache", "verify")
