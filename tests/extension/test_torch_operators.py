"""The way from the names in the shims to the installed torch."""

import re
from pathlib import Path

import pytest
import torch

import jitops
from jitops._extension import operators, services, shortcuts

SHIMS = Path(jitops.__file__).parent / "_headers" / "shims" / "torch"
NAMES = sorted({name for path in SHIMS.rglob("*.h") for name in re.findall(r'"(aten::[^"]+)"', path.read_text())})
SHORTCUTS = sorted({*shortcuts.METHODS, *shortcuts.ADAPTERS})


def test_every_operator_of_the_shims_is_in_this_torch():
    assert len(NAMES) > 1500
    missing = []
    for name in NAMES:
        try:
            services.find(name)
            services.mutates(name)
        except NotImplementedError as error:
            missing.append(str(error))
    assert missing == []


def test_every_shortcut_is_for_a_name_that_the_shims_use():
    assert {f"aten::{name}" for name in SHORTCUTS} - set(NAMES) == set()


def arguments_for(name):
    """Values that differ from the defaults and from each other, so that one in the wrong place shows."""
    overload, *names = name.split()
    square = torch.tensor([[1.0, 7.0], [4.0, 2.0]])
    values = {"self": square.t(), "other": 4.0 if overload.endswith(".Scalar") else square + 1, "alpha": 2, "beta": 3}
    values |= {"mat": square, "mat1": square, "mat2": square - 3, "vec": square[0], "src": square * 5}
    values |= {"dim": 1, "dim0": 0, "dim1": 1, "start_dim": 0, "end_dim": 1, "start": 1, "length": 1, "index": 0}
    values |= {"dims": [1, 0], "size": [2, 2], "shape": [4], "repeats": [2, 3], "chunks": 2, "value": 6}
    values |= {"tensors": [square, -square], "fill_value": 6, "keepdim": True, "descending": True, "copy": True}
    values |= {"dtype": torch.double, "layout": None, "device": torch.device("cpu"), "pin_memory": None}
    values |= {"memory_format": torch.contiguous_format, "non_blocking": False, "implicit": False}
    values |= {
        "addmv_": {"self": square[1].clone()},
        "bmm": {"self": square[None], "mat2": -square[None]},
        "fill_.Tensor": {"value": torch.tensor(6)},
        "index_select": {"index": torch.tensor([1])},
        "item": {"self": square[1, 0]},
        "sum.dim_IntList": {"dim": [1]},
    }.get(overload, {})
    return [values[each] for each in names]


@pytest.mark.parametrize("name", SHORTCUTS)
def test_a_shortcut_does_what_its_operator_does(name):
    given, reference = arguments_for(name), arguments_for(name)
    actual = services.find(f"aten::{name}")(*given)
    expected = operators.by_schema(f"aten::{name}")(*reference)
    torch.testing.assert_close([actual, given[0]], [expected, reference[0]], rtol=0, atol=0, check_stride=True)


def test_arguments_may_be_left_out_or_reordered():
    assert services.find("aten::sub.Tensor self alpha other")(torch.tensor(9), 2, torch.tensor(3)) == 3
    assert services.find("aten::clamp self max")(torch.tensor(9), 4) == 4


def test_operators_that_torch_dropped_still_work():
    matrix = torch.tensor([[4.0, 2.0], [2.0, 5.0]])
    assert services.find("aten::cholesky self upper")(matrix, True).tolist() == [[2, 1], [0, 2]]
    q, r = torch.empty(0), torch.empty(0)
    services.find("aten::qr.Q self some Q R")(matrix[:, :1], False, q, r)
    assert q.shape == (2, 2)
    torch.testing.assert_close(q @ r, matrix[:, :1])


def test_which_calls_may_change_a_tensor():
    changing = ["aten::t_ self", "aten::add.out self other out", "aten::__ior__.Tensor self other", "set_attribute_"]
    changing += ["aten::qr.Q self some Q R"]
    assert [
        name for name in [*changing, "aten::t self", "aten::qr self some", "get_item"] if services.mutates(name)
    ] == changing


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("aten::absent self", "has no operator aten::absent"),
        ("aten::relu self absent", "has no argument named absent"),
        ("absent", "needs a newer jitops"),
    ],
)
def test_an_unknown_name_is_refused(name, message):
    with pytest.raises(NotImplementedError, match=message):
        services.find(name)
