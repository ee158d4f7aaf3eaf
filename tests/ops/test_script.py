"""torch.jit.script of the functions and modules."""

import io

import pytest
import torch

from jitops import ops
from support.cases import Given, all_cases

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")


def reloaded(scripted):
    file = io.BytesIO()
    torch.jit.save(scripted, file)
    return torch.jit.load(io.BytesIO(file.getvalue()))


def with_gradients(output, tensors):
    outputs = output if isinstance(output, (tuple, list)) else [output]
    losses = [each.square().sum() for each in outputs if each.requires_grad]
    leaves = [each for each in tensors if each.requires_grad]
    try:
        return *outputs, *(torch.autograd.grad(losses, leaves, allow_unused=True) if losses else ())
    except NotImplementedError:
        return *outputs, None


@pytest.mark.parametrize("name", all_cases())
def test_every_operator_scripts(name, device):
    case = all_cases(device)[name]
    if any(isinstance(each, list) and not each for each in case.args):
        pytest.skip("TorchScript cannot tell the type of an empty list from Python")
    function = torch.jit.script(case.function)
    assert "jitops::" in str(function.inlined_graph)
    scripted, eager = (each(*case.args, **case.kwargs) for each in (function, case.function))
    torch.testing.assert_close(with_gradients(scripted, case.tensors), with_gradients(eager, case.tensors))


def detect(features: torch.Tensor, rows: torch.Tensor, size: int):
    keep = ops.batched_nms(rows[:, :4], rows[:, 4], rows[:, 5], 0.3)
    crops = ops.roi_align(features, [rows[keep, :4]], size, aligned=True, pool_mode="max")
    return keep, crops, ops.roi_pool(features, torch.nn.functional.pad(rows[:, :4], (1, 0)), (size, 1))


def test_callers_script_with_each_form_of_argument():
    given = Given("cpu")
    rows = torch.cat([given.boxes, given.uniform(40, 1), given.uniform(40, 1, scale=3).floor() / 4], 1)
    torch.testing.assert_close(torch.jit.script(detect)(given.maps, rows, 2), detect(given.maps, rows, 2))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([torch.ones(1, 4)], 2, 1.0, 2, False, "mean"), "pool_mode must be 'avg' or 'max', got mean"),
        (([torch.ones(1, 4)], [1, 2, 3]), r"output_size must be an int or \(height, width\), got \[1, 2, 3\]"),
        (([torch.ones(1, 5)], 2), r"boxes\[0\] must have shape \[L, 4\], got \[1, 5\]"),
        ((torch.ones(1, 4), 2), "boxes must have shape"),
    ],
)
def test_scripted_functions_name_what_is_wrong(arguments, message):
    with pytest.raises((torch.jit.Error, RuntimeError), match=f"roi_align: {message}"):
        torch.jit.script(ops.roi_align)(torch.ones(1, 1, 4, 4), *arguments)


def module_calls():
    given = Given("cpu")
    maps, rois, listed = given.maps.float(), given.rois(given.boxes), [given.boxes[:3], given.boxes[3:]]
    pyramid = {"a": maps, "unused": maps, "b": maps[:, :, ::2, ::2]}
    return [
        (ops.RoIAlign((3, 2), 1, 2, True), maps, rois),
        (ops.RoIAlign(2, 0.5, -1), maps, listed),
        (ops.RoIPool([2, 3], 1), maps, listed),
        (ops.PSRoIAlign(2, 0.5, 2), maps, rois),
        (ops.PSRoIPool(2, 0.5), maps, rois),
        (ops.DeformConv2d(12, 4, 1, bias=False), maps, maps[:, :2]),
        (ops.DeformConv2d(12, 4, (1, 3), padding=(0, 1), groups=2), maps, maps[:, :6], maps[:, :3]),
        (ops.MultiScaleRoIAlign(["a", "b"], 2, 2, canonical_scale=6, canonical_level=1), pyramid, listed, [(13, 11)]),
    ]


@pytest.mark.parametrize("name", ops._MODULES)
def test_every_module_scripts(name):
    calls = [call for call in module_calls() if type(call[0]).__name__ == name]
    assert calls
    for module, *arguments in calls:
        torch.testing.assert_close(reloaded(torch.jit.script(module))(*arguments), module(*arguments))
