import pytest
import torch

from jitops import ops
from support.backends import FLOAT_DTYPES, relaid
from support.cases import NAN
from support.clouds import lattice, spoiled, squared_distances


def expected(points, count):
    nearest = torch.where(points.isfinite().all(-1), torch.inf, 0).double()
    samples = [torch.zeros(len(points), dtype=torch.int64)]
    while len(samples) < count:
        last = points[torch.arange(len(points)), samples[-1]]
        nearest = nearest.fmin(squared_distances(last[:, None], points)[:, 0])
        samples.append(nearest.argmax(1))
    return torch.stack(samples, 1)


def check(place, points, count):
    assert torch.equal(ops.furthest_point_sample(place(points), count).cpu(), expected(points, count))


def test_a_row_of_points(backend):
    points = torch.tensor([[[x, 0.0, 0.0] for x in (0, 1, 4, 10, 6)]])
    assert ops.furthest_point_sample(backend(points), 7).tolist() == [[0, 3, 2, 4, 1, 0, 0]]


@pytest.mark.parametrize("count", [1, 100, 1000, 8300])
def test_ties_go_to_the_lower_index_and_points_that_are_not_finite_are_left(backend, count):
    check(backend, spoiled(lattice(2, count)), 20)


def test_a_first_point_that_is_not_finite_is_followed_by_the_first_that_is(backend):
    points = spoiled(lattice(1, 8300))
    points[0, 0, 1] = NAN
    assert ops.furthest_point_sample(backend(points), 2).tolist() == [[0, 2]]


def test_a_cloud_of_one_place_repeats_the_first_point(backend):
    assert ops.furthest_point_sample(backend(torch.ones(1, 8300, 3)), 3).tolist() == [[0, 0, 0]]


def test_a_cloud_with_several_buckets_for_each_thread(backend):
    check(backend, lattice(1, 33_000, side=40), 12)


def test_distances_are_fused_as_nvcc_fuses_them(backend):
    """Rounded after each product, the two distances tie. Fused, the second is greater."""
    x, y = 1 + 2.0**-12, 2.0**-13
    points = torch.tensor([[[0, 0, 0], [y, x, 0], [x, y, 0]]])
    assert points[0, 1].square().sum() == points[0, 2].square().sum()
    assert ops.furthest_point_sample(backend(points), 2).tolist() == [[0, 2]]


@pytest.mark.parametrize("dtype", FLOAT_DTYPES)
def test_types_and_strides(device, dtype):
    for count in (300, 8300):
        check(lambda points: relaid(points.to(device), "sliced"), lattice(2, count, dtype=dtype), 20)


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("count", [100, 250, 500, 1024, 2000, 4096, 8000, 16_384, 30_000, 40_000, 65_536, 200_000])
def test_a_gpu_agrees_with_the_cpu(dtype, count):
    points = spoiled(torch.randn(2, count, 3, dtype=dtype))
    assert torch.equal(ops.furthest_point_sample(points.cuda(), 300).cpu(), ops.furthest_point_sample(points, 300))


@pytest.mark.parametrize(("batch", "points", "count"), [(0, 5, 3), (2, 5, 0), (2, 0, 0), (0, 0, 3)])
def test_empty_results(backend, batch, points, count):
    assert ops.furthest_point_sample(backend(torch.ones(batch, points, 3)), count).shape == (batch, count)


@pytest.mark.parametrize(
    ("points", "count", "message"),
    [
        (torch.ones(2, 0, 3), 1, "cannot pick 1 of no points"),
        (torch.ones(2, 5, 3), -1, "count must be between 0 and"),
        (torch.ones(2, 5, 4), 1, r"points must have shape \[B, N, 3\]"),
        (torch.ones(1, 1, 3).expand(1, 2**30 + 1, 3), 1, "points may have at most 1073741824"),
    ],
)
def test_bad_arguments(points, count, message):
    with pytest.raises(ValueError, match=message):
        ops.furthest_point_sample(points, count)
