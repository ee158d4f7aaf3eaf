import pytest
import torch
import torch_scatter  # noqa: F401 - it registers the operators

from packages.compare import assert_equal, assert_near, with_gradients
from packages.watch import must_launch, watch_operators

ops = torch.ops.torch_scatter
REDUCTIONS = {"sum": "sum", "mul": "prod", "mean": "mean", "min": "amin", "max": "amax"}
SIZES = torch.tensor([3, 0, 34, 1, 2])  # of the groups: one is empty, and one is longer than a warp
GROUPS, STARTS = torch.repeat_interleave(SIZES), torch.cat([SIZES[:1] * 0, SIZES.cumsum(0)])
# Rows of one number and wider rows have different kernels.
CASES = [
    ("cuda", torch.float32, ()),
    ("cuda", torch.float32, (3,)),
    ("cuda", torch.float16, (3,)),
    ("cpu", torch.float64, (3,)),
]
each_case = pytest.mark.parametrize(("device", "dtype", "row"), CASES, ids=str)


def distinct_values(count, row, dtype):
    """Near one, so that a product stays in range, and distinct, so that one value is the least."""
    ranks = torch.rand(count, *row).argsort(0)
    return (1 + (ranks - count // 2) / 64).to(dtype)


def assert_with_gradient(device, function, reference, x, launches_backward):
    expected, upstream, (gradient,) = with_gradients(reference, [x])
    leaf = x.to(device).requires_grad_()
    with must_launch(device == "cuda"):
        result = function(leaf)
    actual = result[0] if isinstance(result, tuple) else result
    assert_near(actual, expected)
    with must_launch(device == "cuda" and launches_backward):
        assert_near(torch.autograd.grad(actual, leaf, upstream.to(device))[0], gradient)
    return result


@each_case
@pytest.mark.parametrize(
    ("layout", "name"),
    [(layout, name) for layout in ("any", "coo", "csr") for name in REDUCTIONS if name != "mul" or layout == "any"],
)
def test_reductions_are_torchs(device, dtype, row, layout, name):
    x, groups = distinct_values(40, row, dtype), GROUPS[torch.randperm(40)] if layout == "any" else GROUPS
    spread = groups.view(40, *[1] * len(row)).expand_as(x)

    def function(x):
        if layout == "any":
            return getattr(ops, f"scatter_{name}")(x, groups.to(device), 0, None, 5)
        rest = (groups.to(device), None, 5) if layout == "coo" else (STARTS.to(device), None)
        return getattr(ops, f"segment_{name}_{layout}")(x, *rest)

    def reference(x):
        return x.new_full((5, *row), int(name == "mul")).scatter_reduce(
            0, spread, x, REDUCTIONS[name], include_self=False
        )

    result = assert_with_gradient(device, function, reference, x, layout != "any" and name in ("sum", "mean"))
    if name in ("min", "max"):
        values, places = (each.detach().cpu() for each in result)
        assert (places[1] == 40).all()
        assert_equal(x.gather(0, places[SIZES > 0]), values[SIZES > 0])


@each_case
@pytest.mark.parametrize(("name", "groups"), [("gather_coo", GROUPS), ("gather_csr", STARTS)], ids=["coo", "csr"])
def test_gathering_is_indexing(device, dtype, row, name, groups):
    x = distinct_values(5, row, dtype)
    assert_with_gradient(device, lambda x: getattr(ops, name)(x, groups.to(device), None), lambda x: x[GROUPS], x, True)


def test_every_function_was_checked():
    watch_operators("torch_scatter").assert_complete(host_only={"cuda_version"})
