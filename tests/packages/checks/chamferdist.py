import pytest
import torch
from chamferdist import _C, ChamferDistance

from packages.compare import FLOATS, assert_all_near, assert_equal, assert_matches, assert_near, with_gradients
from packages.watch import Watch

watch = Watch(_C)
LENGTHS = torch.tensor([300, 120]), torch.tensor([50, 31])
IS_QUERY = (torch.arange(300) < LENGTHS[0][:, None])[..., None]
IS_POINT = (torch.arange(50) < LENGTHS[1][:, None])[:, None]


def squared_distances(queries, points):
    return (queries[:, :, None] - points[:, None]).square().sum(-1)


def check_neighbours(device, dtype, version, dimensions, count):
    clouds = torch.randn(2, 300, dimensions, dtype=dtype), torch.randn(2, 50, dimensions, dtype=dtype)
    indices, distances = _C.knn_points_idx(*(each.to(device) for each in (*clouds, *LENGTHS)), count, version)
    everything = squared_distances(*(cloud.double() for cloud in clouds)).where(IS_POINT, torch.inf)
    expected = everything.topk(count, largest=False)
    distances, order = distances.cpu().sort()
    assert_near(distances, expected.values * IS_QUERY)
    assert_equal(indices.cpu().gather(2, order), expected.indices * IS_QUERY)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize(("version", "dimensions", "count"), [(0, 40, 5), (1, 17, 6), (2, 5, 9), (3, 3, 4)])
def test_each_kernel_finds_the_nearest(dtype, version, dimensions, count):
    check_neighbours("cuda", dtype, version, dimensions, count)


def test_its_cpu_code_finds_the_nearest():
    check_neighbours("cpu", torch.float32, -1, 3, 4)


@pytest.mark.parametrize("device", ["cuda", "cpu"])
def test_gradients(device):
    clouds, indices = (torch.randn(2, 300, 3), torch.randn(2, 50, 3)), torch.randint(31, (2, 300, 4))
    _, upstream, expected = with_gradients(lambda *pair: squared_distances(*pair).gather(2, indices) * IS_QUERY, clouds)
    arguments = (each.to(device) for each in (*clouds, *LENGTHS, indices, upstream))
    assert_all_near(_C.knn_points_backward(*arguments), expected)


def test_its_loss():
    def reference(source, target):
        return squared_distances(source, target).amin(2).sum(1).mean()

    assert_matches(ChamferDistance(), reference, [torch.randn(2, 40, 3), torch.randn(2, 30, 3)])


def test_the_limits_of_each_kernel():
    assert [_C.knn_check_version(version, 8, 5) for version in range(5)] == [True, True, True, False, False]
    assert [_C.knn_check_version(version, 9, 4) for version in range(5)] == [True, True, False, False, False]


def test_every_function_was_checked():
    watch.assert_complete(host_only=["knn_check_version"])
