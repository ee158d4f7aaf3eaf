"""The table in docs/operators.md says what each operator does."""

import contextlib
import io
import re

import pytest
import torch

from jitops import ops
from support.cases import all_cases
from support.machine import ROOT

ROWS = re.findall(r"^\| \[`(\w+)`\]\S+ \| (.*) \|$", (ROOT / "docs" / "operators.md").read_text(), re.MULTILINE)
COLUMNS = ("gradients", "determinism", "graphs", "onnx")
TABLE = {name: dict(zip(COLUMNS, cells.split(" | "), strict=True)) for name, cells in ROWS}
ORDERS = {"None": 0, "First": 1, "Second": 2, "Any order": 3}

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
each_operator = pytest.mark.parametrize("name", ops.__all__)


def case_of(name, device="cpu"):
    # Only the aligned form of box_iou_rotated has a gradient.
    return all_cases(device)["box_iou_rotated options" if name == "box_iou_rotated" else name]


def first_result(case):
    result = case(*case.tensors)
    return result if torch.is_tensor(result) else result[0]


def gradients(output, case, **options):
    return torch.autograd.grad(output.sin().sum(), [each for each in case.tensors if each.requires_grad], **options)


def both_passes(case):
    output = first_result(case)
    return [output.detach(), *(gradients(output, case) if output.requires_grad else ())]


class Call(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *args, **kwargs):
        return self.function(*args, **kwargs)


def float32_tensors(case):
    return tuple(each.detach().float() if each.is_floating_point() else each for each in case.tensors)


def test_every_operator_has_a_row():
    assert sorted(TABLE) == ops.__all__


@each_operator
def test_gradients(name):
    case, order = case_of(name), 0
    output = first_result(case)
    with contextlib.suppress(NotImplementedError):
        while output.requires_grad and order < ORDERS["Any order"]:
            output = torch.cat([each.flatten() for each in gradients(output, case, create_graph=True)])
            order += 1
    assert order == ORDERS[TABLE[name]["gradients"].partition(",")[0]]


@each_operator
def test_torch_export(name):
    case = case_of(name)
    args, kwargs = case.arguments_with(*float32_tensors(case))
    exported = torch.export.export(Call(case.function), args, kwargs).module()
    torch.testing.assert_close(exported(*args, **kwargs), case.function(*args, **kwargs))


@each_operator
def test_onnx(name):
    case = case_of(name)
    refusal = pytest.raises(Exception, match="has no ONNX export")
    with refusal if TABLE[name]["onnx"] == "No" else contextlib.nullcontext():
        torch.onnx.export(Call(case), float32_tensors(case), io.BytesIO(), dynamo=False, opset_version=18)


@pytest.mark.gpu
@pytest.mark.usefixtures("deterministic")
@each_operator
def test_determinism(name):
    case = case_of(name, "cuda")
    if TABLE[name]["determinism"].startswith("Except"):
        with pytest.raises(RuntimeError, match="deterministic"):
            both_passes(case)
    else:
        torch.testing.assert_close(both_passes(case), both_passes(case), rtol=0, atol=0)


@pytest.mark.gpu
@each_operator
def test_graphs(name):
    expected, case, graph = both_passes(case_of(name, "cuda")), case_of(name, "cuda"), torch.cuda.CUDAGraph()
    if TABLE[name]["graphs"] == "No":
        with torch.cuda.graph(graph), pytest.raises(ValueError, match="a CUDA graph cannot capture"):
            first_result(case)
        return
    with torch.cuda.graph(graph):
        captured = both_passes(case)
    graph.replay()
    torch.testing.assert_close(captured, expected)
