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


@pytest.mark.parametrize("strides", [(4, 8, 16, 32), (32, 32, 64), (32, 32), (16,)], ids=str)
def test_the_multiscale_module_matches_torchvision(strides):
    maps = {str(level): torch.randn(2, 3, -(-300 // step), -(-410 // step)) for level, step in enumerate(strides)}
    corners = torch.rand(2, 30, 2) * 100
    boxes = list(torch.cat([corners, corners + 2 ** (torch.rand(2, 30, 1) * 10)], 2))
    arguments = ({"unused": torch.ones(1)} | maps, boxes, [(280, 410), (300, 350)])
    ours, theirs = (each.MultiScaleRoIAlign(list(maps), 3, 2, canonical_scale=200) for each in (ops, torchvision.ops))
    torch.compiler.reset()
    torch.testing.assert_close(torch.compile(ours, fullgraph=True, backend="eager")(*arguments), theirs(*arguments))
    torch.testing.assert_close(ours(*arguments), theirs(*arguments))
    assert repr(pickle.loads(pickle.dumps(ours))) == repr(theirs)


@pytest.mark.parametrize(
    ("names", "image_shapes", "message"),
    [
        (["other"], [(8, 8)], "x has none of the maps"),
        (["coarse"], [], "image_shapes must not be empty"),
        (["coarse", "fine"], [(8, 8)], "x must start with the finest map"),
    ],
)
def test_the_multiscale_module_names_what_is_wrong(names, image_shapes, message):
    maps = {"coarse": torch.ones(1, 1, 2, 2), "fine": torch.ones(1, 1, 4, 4)}
    with pytest.raises(ValueError, match=f"^MultiScaleRoIAlign: {message}"):
        ops.MultiScaleRoIAlign(names, 2, 2)(maps, [torch.ones(1, 4)], image_shapes)
