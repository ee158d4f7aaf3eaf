"""What a release has promised, later ones keep. The other files of this folder may grow, but never change."""

import pickle
from pathlib import Path

import pytest
import torch

from jitops import ops
from support.machine import nvrtc_path
from support.surface import keeps, scale

HERE = Path(__file__).parent


def test_the_interface_only_grows(machine):
    # In a process of its own, since other tests define operators.
    present = machine.python("from support.surface import present; print(*present(), sep='\\n')").stdout.splitlines()
    promised = [line for line in (HERE / "surface.txt").read_text().splitlines() if not line.startswith("#")]
    broken = [old for old in promised if not any(keeps(new, old) for new in present)]
    assert not broken, "\n".join(["Users count on these:", *broken])
    added = [new for new in present if new not in promised]
    assert not added, "\n".join(["Make these private, or promise them by appending them to surface.txt:", *added])


@pytest.mark.parametrize(
    ("present", "is_kept"),
    [
        ("f(x: T[N, C], a=1, *, k=0) -> (y)", True),
        ("f(x: T[N, C], a=1, b=2, c: T[N, C]?, *, j=(1, 2), k=0) -> (y)", True),
        ("f(x: T[N, C], b=2, a=1, *, k=0) -> (y)", False),
        ("f(x: T[N, C], a=2, *, k=0) -> (y)", False),
        ("f(x: T[N, C], a=1, *, k=0, needed) -> (y)", False),
        ("f(x: T[N, C], *, a=1, k=0) -> (y)", False),
        ("f(x: T[N, C], a=1) -> (y)", False),
        ("f(x: T[N, C], a=1, *, k=0) -> (y, z)", False),
        ("g(x: T[N, C], a=1, *, k=0) -> (y)", False),
    ],
)
def test_what_counts_as_a_break(present, is_kept):
    assert keeps(present, "f(x: T[N, C], a=1, *, k=0) -> (y)") == is_kept


def test_a_record_of_format_1_is_read_whole(machine):
    """It has calls of every operator of the first release, the stand-ins' too, and of a user's."""
    record = HERE / "record-1.txt"
    program = f"""
        from jitops._native import PrebuildPlan
        from support.surface import scale

        def kernels(path):
            return set(PrebuildPlan("9.0", path, False).summary["kernels"])

        scale()
        heading, *calls = open({str(record)!r})
        whole = kernels({bytes(record)})
        parts = set()
        for call in calls:
            with open("one.txt", "w") as file:
                file.write(heading + call)
            own = kernels(b"one.txt")
            assert call.startswith("scale_") or own > kernels(b""), call
            parts |= own
        assert parts == whole
        assert "scale_backward<float, 1>" in whole - kernels(b"")
    """
    assert "warning" not in machine.python(program, JITOPS_NVRTC=nvrtc_path(13)).stderr


def test_a_stored_pickle_loads():
    function, module, operator = pickle.loads((HERE / "model.pickle").read_bytes())
    assert function is ops.nms
    assert module(torch.ones(1, 1, 4, 4), [torch.tensor([[0.0, 0, 4, 4]])]).tolist() == [[[[1, 1], [1, 1]]]]
    assert operator.torch_op is scale().torch_op


def test_pickles_hold_public_paths():
    for name in (*ops.__all__, *ops._MODULES):
        assert pickle.dumps(getattr(ops, name), 0).startswith(f"cjitops.ops\n{name}\n".encode())
