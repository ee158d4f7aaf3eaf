import itertools
import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from jitops import ops
from support import reference
from support.backends import FLOAT_DTYPES, assert_rounded_from, relaid, without_generic
from support.pooling import LAYOUTS

NAN, INF = math.nan, math.inf


def by_definition(points, locations, direction):
    key, value = 1 - direction, direction
    output = torch.full((*points.shape[:2], len(locations), 2), -1, dtype=torch.float64)
    output[..., key] = locations
    for image, lane, query in itertools.product(*map(range, output.shape[:3])):
        location = locations[query].item()
        for start, end in itertools.pairwise(points[image, lane].tolist()):
            if min(start + end) >= 0 and (start[key] - location) * (end[key] - location) <= 0:
                share = abs(end[key] - location) / (abs(end[key] - start[key]) or 1)
                output[image, lane, query, value] = (1 - share) * end[value] + share * start[value]
    return output


def check(backend, dtype, shape, queries, direction, layout="contiguous"):
    """Small whole numbers give missing points, flat segments and locations on a segment's end."""
    points, locations = torch.randint(-1, 9, (*shape, 2)).to(dtype), torch.randint(-2, 20, (queries,)) / 2
    output = ops.lane_interp(relaid(backend(points), layout), relaid(backend(locations), "sliced"), direction)
    assert output.dtype == dtype
    assert output.is_contiguous()
    assert_rounded_from(output, by_definition(points, locations, direction))


@without_generic
@reference.cases("lane_interp")
def test_reference(backend, case):
    output = ops.lane_interp(backend(case.points), backend(case.locations), **case.params)
    expected = case.output.masked_fill(case.defect_mask, 35) if hasattr(case, "defect_mask") else case.output
    reference.assert_matches(output, expected, case)


@without_generic
@given(
    seed=st.integers(0, 2**31),
    shape=st.tuples(st.integers(1, 3), st.integers(1, 4), st.integers(0, 9)),
    queries=st.integers(1, 9),
    direction=st.integers(0, 1),
    layout=st.sampled_from(LAYOUTS),
)
def test_agrees_with_the_definition(backend, seed, shape, queries, direction, layout):
    torch.manual_seed(seed)
    check(backend, torch.float32, shape, queries, direction, layout)


@without_generic
@pytest.mark.parametrize("dtype", FLOAT_DTYPES, ids=str)
def test_dtypes(backend, dtype):
    check(backend, dtype, (2, 4, 6), 40, 0)


@without_generic
@pytest.mark.parametrize("shape", [(0, 4, 5, 3), (2, 0, 5, 3), (2, 4, 0, 3), (2, 4, 5, 0)])
def test_empty_inputs(backend, shape):
    check(backend, torch.float32, shape[:3], shape[3], 1)


@without_generic
def test_extreme_numbers(backend):
    lanes = [[[1e-30, 1], [2e-30, 1]], [[0, 0], [3e38, 6]], [[0, NAN], [1, 1]], [[NAN, 1], [1, 1]]]
    output = ops.lane_interp(backend([lanes]), backend([0, 1.5e38, NAN, INF]), 1)
    expected = [[-1, -1, -1, -1], [0, 3, -1, -1], [NAN, -1, -1, -1], [-1, -1, -1, -1]]
    torch.testing.assert_close(output[0, ..., 1].cpu(), torch.tensor(expected), equal_nan=True)


def test_locations_keep_their_own_precision(device):
    points = torch.tensor([[[[4000, 0], [4002, 2]]]], dtype=torch.float16, device=device)
    for dtype, step in ((torch.float32, 0.25), (torch.float64, 2**-14)):
        assert ops.lane_interp(points, torch.tensor([4000 + step], dtype=dtype, device=device), 1)[0, 0, 0, 1] == step


def test_bad_arguments():
    points, locations = torch.ones(1, 2, 3, 2), torch.ones(4)
    for error, message, arguments in [
        (ValueError, "direction must", (points, locations, 2)),
        (ValueError, "direction must", (points, locations, -1)),
        (ValueError, "points must have shape", (points.transpose(2, 3), locations, 0)),
        (ValueError, "locations must have", (points, locations[None], 0)),
        (TypeError, "locations must", (points, locations.long(), 0)),
    ]:
        with pytest.raises(error, match=f"lane_interp: {message}"):
            ops.lane_interp(*arguments)


def test_numpy():
    points, locations = torch.rand(2, 3, 5, 2), torch.rand(4)
    assert (
        ops.lane_interp(points.numpy(), locations.numpy(), 0) == ops.lane_interp(points, locations, 0).numpy()
    ).all()


def test_opcheck(device):
    arguments = (torch.rand(2, 3, 5, 2, device=device), torch.rand(4, device=device), 0)
    torch.library.opcheck(torch.ops.jitops.lane_interp, arguments)


def test_no_gradient_whether_eager_or_compiled(device):
    torch.compiler.reset()
    compiled = torch.compile(ops.lane_interp, fullgraph=True, dynamic=True, backend="aot_eager")
    for count in (5, 9):
        points = torch.rand(3, 4, count, 2, device=device, requires_grad=True)
        locations = torch.rand(count + 1, device=device, requires_grad=True)
        outputs = [function(points, locations, 1) for function in (compiled, ops.lane_interp)]
        assert torch.equal(*outputs)
        assert not any(output.requires_grad for output in outputs)


def test_one_launch(mock):
    mock.python("""
        from support.c_api import call, imaginary
        call("lane_interp", [imaginary(2, 4, 35, 2), imaginary(18), 0], imaginary(2, 4, 18, 2))
    """)
    assert sum("launch" in line.lower() for line in mock.driver_calls()) == 1


@pytest.mark.gpu
@pytest.mark.xdist_group("huge")
def test_over_2_to_the_31_elements_in_a_batch_over_65535():
    points = torch.zeros(70_000, 4, 2, 2, dtype=torch.float16, device="cuda")
    points[-1, -1, 1] = torch.tensor([4096, 2048])
    output = ops.lane_interp(points, torch.arange(4000.0, device="cuda"), 1)
    assert output.numel() > 2**31
    assert torch.equal(output[-1, -1].cpu(), (torch.arange(4000)[:, None] * torch.tensor([1, 0.5])).half())
    del output
    torch.cuda.empty_cache()
