import pytest
import torch

from jitops import ops
from support.backends import FLOAT_DTYPES, assert_rounded_from, relaid
from support.clouds import lattice, spoiled, squared_distances

INF = float("inf")


def expected(queries, points, k):
    distances = squared_distances(queries, points).nan_to_num(INF, INF)
    distances, indices = (
        each[..., :k] for each in torch.nn.functional.pad(distances, (0, k), value=INF).sort(stable=True)
    )
    return distances, indices.masked_fill(distances == INF, -1)


def check(place, queries, points, k):
    placed = place(points)
    distances, indices = ops.knn(placed if queries is points else place(queries), placed, k)
    want_distances, want_indices = expected(queries, points, k)
    assert torch.equal(indices.cpu(), want_indices)
    assert torch.equal(distances.cpu(), want_distances.to(points.dtype))


def test_a_row_of_points(backend):
    points = backend([[[x, 0.0, 0.0] for x in (3, -1, 0, 1)]])
    distances, indices = ops.knn(backend(torch.zeros(1, 1, 3)), points, 5)
    assert (distances.tolist(), indices.tolist()) == ([[[0, 1, 1, 9, INF]]], [[[2, 1, 3, 0, -1]]])


@pytest.mark.parametrize(
    ("queries", "count", "k"), [(5, 0, 2), (5, 20, 32), (5, 200, 1), (14, 1100, 7), (14, 2500, 70), (14, 34_000, 3)]
)
def test_ties_go_to_the_lower_index_and_points_that_are_not_finite_are_left(backend, queries, count, k):
    side = 12 if count < 10_000 else 40
    check(backend, spoiled(lattice(2, queries, side=side + 3)), spoiled(lattice(2, count, side=side)), k)


def test_a_cloud_on_itself(backend):
    points = spoiled(lattice(1, 1030 if backend.name != "emulator" else 530))
    check(backend, points, points, 4)


def test_queries_that_only_start_where_the_points_do(backend):
    points = backend(lattice(1, 600))
    for queries in (points[:, :30], points[:, :1].expand(1, 30, 3)):
        assert torch.equal(ops.knn(queries, points, 4)[1].cpu(), expected(queries.cpu(), points.cpu(), 4)[1])


def test_more_neighbours_than_a_warp_holds(backend):
    check(backend, lattice(1, 2), lattice(1, 1200), 1100)


@pytest.mark.parametrize("dtype", FLOAT_DTYPES)
def test_types_and_strides(device, dtype):
    for queries, count in ((9, 100), (5000 if device == "cuda" else 9, 2100)):
        clouds = lattice(1, queries, dtype=dtype), lattice(1, count, dtype=dtype)
        check(lambda points: relaid(points.to(device), "sliced"), *clouds, 20)


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("k", [1, 32, 50, 99, 256, 1000])
@pytest.mark.parametrize(("queries", "count"), [(10, 5000), (3001, 100), (None, 3001), (1501, 35_000)])
def test_a_gpu_agrees_with_the_cpu(dtype, k, queries, count):
    points = spoiled(torch.randn(2, count, 3, dtype=dtype))
    own = points if queries is None else spoiled(torch.randn(2, queries, 3, dtype=dtype))
    placed = points.cuda()
    got = ops.knn(placed if queries is None else own.cuda(), placed, k)
    torch.testing.assert_close(got, ops.knn(own, points, k), rtol=0, atol=0, check_device=False)


def gradients(function, queries, points, grad):
    leaves = queries.detach().requires_grad_(), points.detach().requires_grad_()
    return torch.autograd.grad(function(*leaves, grad.shape[2])[0], leaves, grad)


def check_gradients(place, dtype):
    """There are fewer points than places, and some are not finite."""
    queries, points = (spoiled(lattice(2, count, dtype=dtype)) for count in (30, 9))
    grad = torch.randn(2, 30, 10).to(dtype)
    indices = expected(queries, points, 10)[1]

    def gathered(queries, points, _k):
        gaps = queries[:, :, None] - points[torch.arange(2)[:, None, None], indices]
        return (torch.where(indices[..., None] >= 0, gaps, 0).square().sum(-1),)

    wanted = gradients(gathered, queries.double(), points.double(), grad.double())
    for got, want in zip(gradients(ops.knn, place(queries), place(points), place(grad)), wanted, strict=True):
        assert_rounded_from(got, want)


def test_gradients(backend):
    check_gradients(backend, torch.float32)


@pytest.mark.parametrize("dtype", FLOAT_DTYPES)
def test_gradients_in_each_type(device, dtype):
    check_gradients(lambda tensor: relaid(tensor.to(device), "sliced"), dtype)


def test_derivatives_agree_with_differences(device):
    queries, points = (
        torch.rand(2, size, 3, dtype=torch.float64, device=device, requires_grad=True) for size in (3, 6)
    )
    for check_order in (torch.autograd.gradcheck, torch.autograd.gradgradcheck):
        assert check_order(lambda *clouds: ops.knn(*clouds, 4)[0], (queries, points), nondet_tol=1e-12)
        assert check_order(lambda cloud: ops.knn(cloud, cloud, 4)[0], (points,), nondet_tol=1e-12)


@pytest.mark.gpu
def test_only_the_gradient_of_the_queries_is_deterministic_on_a_gpu(deterministic):
    queries, points = (torch.rand(1, 9, 3, device="cuda", requires_grad=True) for _ in range(2))
    ops.knn(queries, points.detach(), 2)[0].sum().backward()
    with pytest.raises(RuntimeError, match="deterministic"):
        ops.knn(queries, points, 2)[0].sum().backward()


@pytest.mark.parametrize(("batch", "queries", "count", "k"), [(0, 5, 4, 3), (2, 0, 4, 3), (2, 5, 4, 0), (2, 5, 0, 3)])
def test_with_no_neighbours_the_gradients_are_zero(backend, batch, queries, count, k):
    clouds = backend(lattice(batch, queries)), backend(lattice(batch, count))
    for got, cloud in zip(gradients(ops.knn, *clouds, backend(torch.ones(batch, queries, k))), clouds, strict=True):
        assert torch.equal(got, torch.zeros_like(cloud))


def test_a_negative_k_is_refused():
    with pytest.raises(ValueError, match="k must be between 0 and"):
        ops.knn(lattice(1, 2), lattice(1, 2), -1)
