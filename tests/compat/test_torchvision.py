"""The stand-in for torchvision. Each test needs a process of its own, since torch cannot forget a schema."""

from pathlib import Path

import pytest
import torch

from support import vision
from support.environments import mismatched_torchvision, notices

RESCUE = """
import pytest, torch
with pytest.raises(RuntimeError, match="operator torchvision::nms does not exist"):
    import torchvision
from jitops import compat
compat.install()
from support import vision
"""


def assert_same_results(got, expected):
    assert {"nms", "roi_pool", "deform_conv2d"} <= got.keys()
    for name, tensors in got.items():
        tolerance = 1e-4 if name == "box_iou_rotated" else 1e-9  # that one's result is float32
        torch.testing.assert_close({name: tensors}, {name: expected[name]}, rtol=0, atol=tolerance)


def test_a_mismatched_torchvision_imports_and_its_mask_rcnn_runs(machine, device):
    mismatched_torchvision(machine.folder)
    program = f"""
model, images = vision.mask_rcnn({device!r})
torch.save([vision.operator_results({device!r}), vision.detections(model, images)], "results.pt")
vision.check_registrations({device!r})
import torchvision
boxes, scores = vision.scored_boxes({device!r})
assert torch.equal(torch.jit.script(torchvision.ops.nms)(boxes, scores, 0.5), torchvision.ops.nms(boxes, scores, 0.5))
"""
    (notice,) = notices(machine.python(RESCUE + program))
    assert "missing or failed to load" in notice
    results, detections = torch.load(machine.folder / "results.pt")
    assert_same_results(results, vision.operator_results("cpu"))
    vision.assert_same_detections(detections, vision.detections(*vision.mask_rcnn(device)))


def test_autograd_and_autocast_are_supplied_where_the_binary_held_them(machine):
    registrations = mismatched_torchvision(machine.folder) / "_autograd_registrations.py"
    if not registrations.exists():
        pytest.skip("this torchvision is of that generation, so the test above covers it")
    registrations.write_text("")
    machine.python(
        RESCUE + 'torch.save(vision.operator_results("cpu"), "results.pt"); vision.check_registrations("cpu")'
    )
    assert_same_results(torch.load(machine.folder / "results.pt"), vision.operator_results("cpu"))


def test_a_cpu_only_build_gets_a_cuda_side(machine, device):
    names = [name for name in torch._C._dispatch_get_all_op_names() if name.startswith("torchvision::")]
    schemas = [str(getattr(vision.RAW, name.partition("::")[2]).default._schema) for name in names]
    with (mismatched_torchvision(machine.folder) / "extension.py").open("a") as extension:
        extension.write(f"""
_library = torch.library.Library("torchvision", "FRAGMENT")
for schema in {schemas!r}:
    _library.define(schema.removeprefix("torchvision::"))
_library.impl("nms", lambda *_: torch.tensor([-7]), "CPU")
_has_ops, _check_cuda_version = lambda: True, lambda: -1
""")
    process = machine.python(f"""
        import sys, torch
        from jitops import compat, ops
        compat.install()
        from support import vision
        assert vision.RAW.nms(*vision.scored_boxes("cpu"), 0.5).tolist() == [-7]
        print("the CPU is served", file=sys.stderr)
        cuda = torch._C.DispatchKeySet(torch._C.DispatchKey.CUDA)  # reaches that kernel even with CPU tensors
        for threshold in (0.3, 0.5):
            arguments = (*vision.scored_boxes({device!r}), threshold)
            assert torch.equal(vision.RAW.nms.default.redispatch(cuda, *arguments), ops.nms(*arguments))
    """)
    (notice,) = notices(process)
    assert "built without CUDA" in notice
    assert process.stderr.index("the CPU is served") < process.stderr.index(notice)


def test_a_build_for_another_cuda_imports(machine, device):
    if vision.RAW._cuda_version() == -1:
        pytest.skip("this torchvision was built without CUDA")
    process = machine.python(f"""
        import torch, torch._dynamo
        from jitops import compat
        compat.install()
        real, torch.version.cuda = torch.version.cuda, "11.8"
        import torchvision.extension
        torch.version.cuda = real
        from support import vision
        torch.save(vision.operator_results({device!r}), "results.pt")
    """)
    (notice,) = notices(process)
    assert "another CUDA" in notice
    assert_same_results(torch.load(machine.folder / "results.pt"), vision.operator_results("cpu"))


def test_replacing(machine, device):
    process = machine.finish(machine.start([Path(__file__).with_name("replace_torchvision.py"), device]))
    assert notices(process) == ["jitops: replacing torchvision's operators"]
    assert "Overriding" not in process.stderr
    assert_same_results(torch.load(machine.folder / "results.pt"), vision.operator_results("cpu"))
