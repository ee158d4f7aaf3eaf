import pytest
import torch

from jitops import ops
from support.backends import FLOAT_DTYPES, relaid, without_generic
from support.cases import NAN
from support.clouds import spoiled

SIZE, RANGE = (0.16, 0.25, 2.0), (0.0, -1.0, -3.0, 1.6, 1.0, 1.0)


def expected(points, voxel_size, point_range, max_points, max_voxels):
    real = torch.promote_types(points.dtype, torch.float32)
    size, (low, high) = torch.tensor(voxel_size, dtype=real), torch.tensor(point_range, dtype=real).view(2, 3)
    cells = ((points[:, :3].to(real) - low) / size).floor()
    members = {}
    for index in ((cells >= 0) & (cells < ((high - low) / size).round())).all(1).nonzero()[:, 0].tolist():
        members.setdefault(tuple(cells[index].long().tolist()[::-1]), []).append(index)
    kept = {cell: indices[:max_points] for cell, indices in list(members.items())[:max_voxels]}
    voxels = points.new_zeros(len(kept), max_points, points.shape[1])
    for voxel, indices in zip(voxels, kept.values(), strict=True):
        voxel[: len(indices)] = points[indices]
    return voxels, torch.tensor(list(kept)).long().view(-1, 3), torch.tensor([*map(len, kept.values())]).long()


def cloud(count, dtype=torch.float32):
    """Around the range and a little beyond it, in steps of 0.02, so that many points lie on the edges of cells."""
    return spoiled(((torch.randn(count, 5) * 0.6 + 0.3) * 50).round() / 50).to(dtype)


def check(place, points, *arguments):
    got = ops.voxelize(place(points), *arguments)
    torch.testing.assert_close(got, expected(points, *arguments), rtol=0, atol=0, check_device=False)


@without_generic
def test_a_few_points(backend):
    points = [[2.5, 0, 1, 10], [0, 0, 0, 11], [3, 0, 0, 12], [2, 0.5, 1.5, 13], [2, 0, 1, 14], [1, 0, 0, 15]]
    voxels, cells, counts = ops.voxelize(backend(points), (1, 1, 1), (0, 0, 0, 3, 1, 2), 2, 2)
    assert voxels.tolist() == [[points[0], points[3]], [points[1], [0, 0, 0, 0]]]
    assert (cells.tolist(), counts.tolist()) == ([[1, 0, 2], [0, 0, 0]], [2, 1])


@without_generic
@pytest.mark.parametrize(
    ("count", "max_points", "max_voxels"), [(0, 3, 5), (1, 1, 1), (50, 3, 0), (2500, 5, 1000), (2500, 40, 110)]
)
def test_voxels_come_in_order_of_their_first_points(backend, count, max_points, max_voxels):
    check(backend, cloud(count), SIZE, RANGE, max_points, max_voxels)


@without_generic
def test_a_lattice_far_larger_than_memory(backend):
    check(backend, cloud(1500), (1e-5, 1e-5, 1e-5), (-9, -9, -9, 9, 9, 9), 2, 10**12)


@without_generic
@pytest.mark.parametrize("value", [0.5, 9.0, NAN])
def test_a_cloud_in_one_place(backend, value):
    points = torch.cat([torch.full((1100, 3), value), torch.arange(1100.0)[:, None]], 1)
    check(backend, points, SIZE, RANGE, 20, 5)


@pytest.mark.parametrize("dtype", FLOAT_DTYPES)
def test_types_and_strides(device, dtype):
    check(lambda points: relaid(points.to(device), "sliced"), cloud(500, dtype), SIZE, RANGE, 4, 90)


@pytest.mark.gpu
@pytest.mark.parametrize(("side", "max_points", "max_voxels"), [(0.03, 10, 120_000), (0.5, 100, 900), (9, 2000, 9)])
def test_a_gpu_agrees_with_the_cpu(side, max_points, max_voxels):
    points, arguments = spoiled(torch.randn(300_000, 4)), ((side,) * 3, (-4, -4, -4, 5, 5, 5), max_points, max_voxels)
    got = ops.voxelize(points.cuda(), *arguments)
    torch.testing.assert_close(got, ops.voxelize(points, *arguments), rtol=0, atol=0, check_device=False)


def test_compiled_code_knows_that_the_results_have_one_length():
    def mean_points(points):
        voxels, cells, counts = ops.voxelize(points, SIZE, RANGE, 4, 90)
        return torch.cat([voxels.sum(1) / counts[:, None], cells], 1)

    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        compiled = torch.compile(mean_points, backend="aot_eager", fullgraph=True, dynamic=True)
        for points in (cloud(50), cloud(500)):
            assert torch.equal(compiled(points), mean_points(points))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"points": torch.ones(5, 2)}, "points must have at least 3 columns, got 2"),
        ({"voxel_size": (1, 1)}, "voxel_size must have 3 numbers"),
        ({"point_range": (0, 0, 0, 1)}, "point_range must have 6 numbers"),
        ({"voxel_size": (1, 0, 1)}, "voxel_size must be positive and finite, got 0.* for y"),
        ({"voxel_size": (NAN, 1, 1)}, "voxel_size must be positive and finite, got nan for x"),
        ({"voxel_size": (1, 1, 1e-7)}, "point_range must span between 1 and 2097152 voxels along z"),
        ({"point_range": (2, 0, 0, 1, 9, 9)}, "point_range must span between 1 and 2097152 voxels along x"),
        ({"max_points": 0}, "max_points must be between 1 and"),
        ({"max_voxels": -1}, "max_voxels must be between 0 and"),
    ],
)
def test_bad_arguments(change, message):
    good = {"points": torch.ones(5, 3), "voxel_size": SIZE, "point_range": RANGE, "max_points": 2, "max_voxels": 2}
    with pytest.raises(ValueError, match=message):
        ops.voxelize(**good | change)
