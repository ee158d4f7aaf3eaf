"""The stand-in's functions for point clouds, against mmcv's own kernels. Without a GPU, the emulator runs those."""

import importlib

import pytest
import torch

from benchmarks import mmcv_peers
from benchmarks.clouds import ellipsoids
from benchmarks.contest import all_contests
from benchmarks.operators.voxelize import pillars
from support.stand_ins import mmcv_ops

pytestmark = pytest.mark.compiler


@pytest.fixture(scope="module")
def mmcv():
    return mmcv_ops()


@pytest.fixture(scope="module")
def ext(mmcv):
    return importlib.import_module("mmcv._ext")


def scale(device):
    return 1 if device == "cpu" else 100


def test_voxels(mmcv, device):
    arguments = pillars(500 * scale(device)) | {"voxel_size": (1.28, 1.28, 4.0), "max_points": 3, "max_voxels": 60}
    points = arguments.pop("points").to(device)
    voxels, cells, counts = mmcv.Voxelization(*arguments.values())(points)
    assert torch.equal(voxels, all_contests()["voxelize"].peers[mmcv_peers.NAME](points, **arguments))
    first_cells = ((voxels[:, 0, :3].cpu() - torch.tensor([0, -39.68, -3])) / torch.tensor([1.28, 1.28, 4])).int()
    torch.testing.assert_close(cells.cpu(), first_cells.flip(1))
    torch.testing.assert_close(counts, voxels.any(2).sum(1).int())


def test_furthest_points(ext, device):
    """mmcv's wrapper makes CUDA tensors, whatever it is given."""
    points = ellipsoids(2, 100 * scale(device)).to(device)
    samples = points.new_empty(2, 120, dtype=torch.int32)
    ext.furthest_point_sampling_forward(
        points, points.new_empty(points.shape[:2]), samples, b=2, n=points.shape[1], m=120
    )
    assert torch.equal(samples, all_contests()["furthest_point_sample"].peers[mmcv_peers.NAME](points, 120))


@pytest.mark.parametrize("min_radius", [0.0, 0.2])
def test_ball_query(mmcv, device, min_radius):
    """Some queries are points of the cloud, and some have empty balls."""
    points = ellipsoids(2, 100 * scale(device)).to(device)
    queries = torch.cat([points[:, :20], points[:, :20] * 1.1, points[:, :2] + 9], 1)
    want = points.new_zeros(2, 42, 4, dtype=torch.int32)
    launch = mmcv_peers.kernels_of("ball_query").ball_query_forward_cuda_kernel[(1, 2), 64]
    launch(2, points.shape[1], 42, min_radius, 0.3, 4, queries, points, want)
    torch.testing.assert_close(mmcv.ball_query(min_radius, 0.3, 4, points, queries), want)


@pytest.mark.parametrize("count", [5, 100])
def test_knn(ext, device, count):
    """mmcv's wrapper refuses CPU tensors."""
    queries, points = (
        ellipsoids(2, 30).to(device),
        ellipsoids(2, count * (scale(device) if count > 5 else 1)).to(device),
    )
    got, want = ((points.new_zeros(2, 30, 8, dtype=torch.int32), points.new_zeros(2, 30, 8)) for _ in range(2))
    ext.knn_forward(points, queries, *got, b=2, n=points.shape[1], m=30, nsample=8)
    mmcv_peers.kernels_of("knn").knn_forward_cuda_kernel[(1, 2), 32](2, points.shape[1], 30, 8, points, queries, *want)
    torch.testing.assert_close(got, want, rtol=0 if device == "cuda" else 1e-6, atol=0)


@pytest.mark.gpu
def test_the_wrappers_that_need_a_gpu(mmcv):
    points = torch.tensor([[[x, 0.0, 0.0] for x in (0, 1, 4, 10, 6.5)]], device="cuda")
    assert mmcv.furthest_point_sample(points, 3).tolist() == [[0, 3, 2]]
    assert mmcv.knn(2, points).tolist() == [[[0, 1, 2, 3, 4], [1, 0, 4, 4, 2]]]
