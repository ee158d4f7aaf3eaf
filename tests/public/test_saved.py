"""Files that the first release saved: pickled modules, an exported program and the file that enables stand-ins."""

import pickle
import shutil
from pathlib import Path

import pytest
import torch
from torchvision import ops as vision

from jitops import ops
from support.environments import enter_virtual_environment, notices, write_files
from support.surface import scale

HERE = Path(__file__).parent
ROIS = torch.tensor([[0, 0.5, 1, 6, 7], [0, 1, 1, 6, 7], [0, 4, 0, 7, 3]])


@pytest.fixture
def pickled(monkeypatch):
    # The operator's helper file has a relative path.
    monkeypatch.chdir(HERE)
    return pickle.loads((HERE / "modules.pickle").read_bytes())


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("RoIAlign", ((2, 3), 0.5, 3, True)),
        ("RoIPool", ((2, 3), 0.5)),
        ("PSRoIAlign", (2, 0.5, 3)),
        ("PSRoIPool", (2, 0.5)),
    ],
)
def test_pickled_poolers(pickled, name, settings):
    input = torch.randn(1, 4, 8, 8)
    assert type(pickled[name]) is getattr(ops, name)
    assert repr(pickled[name]) == repr(getattr(ops, name)(*settings))
    torch.testing.assert_close(pickled[name](input, ROIS), getattr(vision, name)(*settings)(input, ROIS))


@pytest.mark.parametrize("name", ["DeformConv2d", "DeformConv2d without a bias"])
def test_pickled_convolutions(pickled, name):
    peer = vision.DeformConv2d(4, 2, (2, 3), (2, 1), (1, 0), (1, 2), groups=2, bias=name == "DeformConv2d")
    peer.load_state_dict(pickled[name].state_dict())
    tensors = torch.randn(1, 4, 7, 9), torch.randn(1, 12, 4, 5), torch.rand(1, 6, 4, 5)
    assert type(pickled[name]) is ops.DeformConv2d
    assert repr(pickled[name]) == repr(peer)
    torch.testing.assert_close(pickled[name](*tensors), peer(*tensors))


def test_pickled_operators_with_helpers(pickled):
    stored = (HERE / "operator-names.txt").read_text().splitlines()
    assert len(pickled["operators"]) == 3
    for operator in pickled["operators"]:
        assert str(operator.torch_op._schema) in stored


@pytest.mark.compiler
@pytest.mark.skipif(torch.__version__ < "2.14", reason="torch 2.14 saved it")
def test_an_exported_program_runs_and_trains():
    def original(input, offset, weight, rois, scores, gains):
        features = vision.deform_conv2d(input, offset, weight, padding=1)
        crops = vision.roi_align(features, rois, 2, 0.5, 2, True)
        return crops.flatten(1) * gains + 0.25, vision.nms(rois[:, 1:], scores, 0.5)

    def results(model):
        output, keep = model(*leaves[:3], ROIS, torch.tensor([0.5, 0.9, 0.1]), leaves[3])
        return output, keep, *torch.autograd.grad(output.square().sum(), leaves)

    scale()
    program = torch.export.load(HERE / "program.pt2")
    called = {node.target.name() for node in program.graph.nodes if getattr(node.target, "namespace", "") == "jitops"}
    assert called == {f"jitops::{name}" for name in ("deform_conv2d", "roi_align", "nms", "scale_c409e10cbba81d43")}
    leaves = [torch.randn(shape, requires_grad=True) for shape in [(1, 2, 4, 4), (1, 18, 4, 4), (2, 2, 3, 3), (8,)]]
    torch.testing.assert_close(results(program.module()), results(original), rtol=1e-4, atol=1e-4)


@pytest.fixture
def enabled(machine):
    """After `jitops compat enable`, then `jitops compat enable --replace rotated_roi`."""
    packages = enter_virtual_environment(machine)
    shutil.copy(HERE / "jitops-compat.pth", packages)
    return packages


def test_an_old_pth_file_still_stands_in(machine, enabled):
    write_files(enabled, {"rotated_roi.py": "roi_align_rotated_forward = None", "MultiScaleDeformableAttention.py": ""})
    program = """
        import MultiScaleDeformableAttention, my_interp, rotated_roi
        assert my_interp.run and rotated_roi.roi_align_rotated_forward
        assert not hasattr(MultiScaleDeformableAttention, "ms_deform_attn_forward")
    """
    assert notices(machine.python(program)) == [
        "jitops: standing in for my_interp, which is not installed",
        "jitops: replacing the operators of rotated_roi",
    ]


def test_an_old_pth_file_is_read_extended_and_removed(machine, enabled):
    def states(*arguments):
        rows = machine.jitops("compat", *arguments).stdout.partition("\n\n")[0].splitlines()
        return {name: state for name, state, *_ in map(str.split, rows) if state != "off"}

    rescued = ["my_interp", "mmdet", "mmcv", "MultiScaleDeformableAttention", "groundingdino", "torchvision"]
    expected = dict.fromkeys(rescued, "stands") | {"rotated_roi": "replaces"}
    assert states("status") == expected
    assert states("enable", "--replace", "mmcv") == expected | {"mmcv": "replaces"}
    machine.jitops("compat", "disable")
    assert not (enabled / "jitops-compat.pth").exists()
