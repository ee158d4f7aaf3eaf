import inspect
import pickle

import pytest
import torch
import torchvision

from jitops import ops


@pytest.mark.parametrize(
    ("name", "arguments"),
    [("RoIAlign", (2, 0.5, 3, True)), ("RoIPool", ((2, 1), 0.5)), ("PSRoIAlign", (2, 0.5, 3)), ("PSRoIPool", (2, 0.5))],
)
def test_modules_match_torchvision(name, arguments):
    classes = [getattr(library, name) for library in (ops, torchvision.ops)]
    for method in ("__init__", "forward"):
        signatures = [inspect.signature(getattr(each, method)).parameters.values() for each in classes]
        ours, theirs = ([(each.name, each.default) for each in signature] for signature in signatures)
        assert ours == theirs

    ours, theirs = (each(*arguments) for each in classes)
    assert repr(pickle.loads(pickle.dumps(ours))) == repr(theirs)
    tensors = (torch.randn(1, 8, 9, 9), [torch.tensor([[1.0, 2, 13, 11]])])
    torch.testing.assert_close(ours(*tensors), theirs(*tensors))
    torch.compiler.reset()
    torch.testing.assert_close(torch.compile(ours, fullgraph=True, backend="eager")(*tensors), theirs(*tensors))


def test_only_the_modules_import_torch(machine):
    machine.python("""
        import sys
        from jitops import ops
        from jitops.ops import *
        assert not hasattr(ops, "Missing") and "torch" not in sys.modules
        from jitops.ops import RoIPool
        assert issubclass(RoIPool, sys.modules["torch"].nn.Module)
    """)
