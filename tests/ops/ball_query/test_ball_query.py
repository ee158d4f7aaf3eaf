import pytest
import torch

from jitops import ops
from support.backends import FLOAT_DTYPES, relaid
from support.cases import NAN
from support.clouds import lattice, spoiled, squared_distances


def expected(queries, points, k, radius, min_radius=0.0):
    distances, count = squared_distances(queries, points), points.shape[1]
    inside = (distances == 0) | ((distances >= min_radius**2) & (distances < radius**2))
    indices = torch.nn.functional.pad(torch.where(inside, torch.arange(count), count), (0, k), value=count)
    first = indices.sort().values[..., :k]
    return first.masked_fill(first == count, -1)


def check(place, queries, points, *arguments, **options):
    found = ops.ball_query(place(queries), place(points), *arguments, **options)
    assert torch.equal(found.cpu(), expected(queries, points, *arguments, **options))


def test_a_row_of_points(backend):
    points = backend([[[x, 0.0, 0.0] for x in (3, 2, 0, 1, -1, 0.5)]])
    origin = backend(torch.zeros(1, 1, 3))
    assert ops.ball_query(origin, points, 5, 2).tolist() == [[[2, 3, 4, 5, -1]]]
    assert ops.ball_query(origin, points, 2, 2).tolist() == [[[2, 3]]]
    assert ops.ball_query(origin, points, 5, 2, min_radius=1).tolist() == [[[2, 3, 4, -1, -1]]]
    assert ops.ball_query(origin, points, 2, 0).tolist() == [[[2, -1]]]


@pytest.mark.parametrize(("radius", "min_radius"), [(2, 0), (3, 2), (float("inf"), 0)])
@pytest.mark.parametrize(("queries", "count", "k"), [(5, 0, 2), (5, 20, 40), (53, 1100, 9), (53, 4200, 40)])
def test_scanned_and_sorted_clouds(backend, queries, count, k, radius, min_radius):
    check(backend, spoiled(lattice(2, queries)), spoiled(lattice(2, count)), k, radius, min_radius=min_radius)


@pytest.mark.parametrize("dtype", FLOAT_DTYPES)
def test_types_and_strides(device, dtype):
    for queries, count in ((9, 300), (5000 if device == "cuda" else 9, 4200)):
        clouds = lattice(1, queries, dtype=dtype), lattice(1, count, dtype=dtype)
        check(lambda points: relaid(points.to(device), "sliced"), *clouds, 20, 2)


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("k", [1, 32, 64, 100, 256, 1000, 1100])
@pytest.mark.parametrize(("queries", "count"), [(10, 5000), (3001, 1000), (3001, 35_000)])
def test_a_gpu_agrees_with_the_cpu(dtype, k, queries, count):
    clouds = [spoiled(torch.randn(2, size, 3, dtype=dtype)) for size in (queries, count)]
    assert torch.equal(ops.ball_query(*(each.cuda() for each in clouds), k, 0.5).cpu(), ops.ball_query(*clouds, k, 0.5))


@pytest.mark.parametrize("shape", [(0, 5, 3), (2, 0, 3), (2, 5, 0)])
def test_empty_results(backend, shape):
    batch, queries, k = shape
    assert ops.ball_query(backend(lattice(batch, queries)), backend(lattice(batch, 4)), k, 1).shape == shape


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"k": -1}, ValueError, "k must be between 0 and"),
        ({"radius": -1}, ValueError, "radius must not be negative or nan, got -1"),
        ({"radius": NAN}, ValueError, "radius must not be negative or nan, got nan"),
        ({"min_radius": 2}, ValueError, r"min_radius must be between 0 and radius \(1.*\), got 2"),
        ({"min_radius": NAN}, ValueError, "min_radius must be between"),
        ({"points": torch.ones(3, 5, 3)}, ValueError, "with B = 2 as in queries"),
        ({"points": torch.ones(2, 5, 3).double()}, TypeError, "same dtype as queries"),
    ],
)
def test_bad_arguments(change, error, message):
    with pytest.raises(error, match=message):
        ops.ball_query(**{"queries": torch.ones(2, 4, 3), "points": torch.ones(2, 5, 3), "k": 2, "radius": 1} | change)
