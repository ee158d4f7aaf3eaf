import pytest
import torch
import torch_cluster

from packages.compare import FLOATS, FLOATS_AND_HALF, assert_equal
from packages.watch import must_launch, watch_operators

CASES = [("cuda", dtype) for dtype in FLOATS_AND_HALF] + [("cpu", dtype) for dtype in FLOATS]
each_case = pytest.mark.parametrize(("device", "dtype"), CASES, ids=str)
each_device = pytest.mark.parametrize("device", ["cuda", "cpu"])


def cloud(*counts):
    """Points, and the example that each is of. They are whole numbers, so distances are exact even in halves."""
    return torch.randint(-8, 9, (sum(counts), 3)), torch.repeat_interleave(torch.tensor(counts))


def squared_distances(queries, query_examples, points, examples):
    return (queries[:, None] - points).square().sum(-1).double().where(query_examples[:, None] == examples, torch.inf)


def graph(nodes):
    """An undirected graph whose last node has no edge."""
    upper = (torch.rand(nodes, nodes) < 0.2).triu(1)
    upper[:, -1] = False
    return upper | upper.T


@each_case
def test_nearest_neighbours(device, dtype):
    (x, of_x), (y, of_y) = cloud(30, 21), cloud(4, 6)
    distances = squared_distances(y, of_y, x, of_x)
    points, examples = [x.to(device, dtype), y.to(device, dtype)], [of_x.to(device), of_y.to(device)]
    queries, found = torch_cluster.knn(*points, 5, *examples).cpu()
    assert_equal(queries, torch.arange(10).repeat_interleave(5))
    assert_equal(distances[queries, found].view(10, 5), distances.sort().values[:, :5])

    pairs = torch_cluster.radius(*points, 7.5, *examples)
    assert sorted(pairs.T.tolist()) == (distances < 7.5**2).nonzero().tolist()
    if device == "cuda":  # SciPy does it on the CPU
        nearest = torch_cluster.nearest(*points[::-1], *examples[::-1]).cpu()
        assert_equal(distances[range(10), nearest], distances.amin(1))


def test_nearest_neighbours_by_angle():
    x, y = torch.randn(40, 3).double(), torch.randn(6, 3).double()
    expected = torch.cosine_similarity(y[:, None], x, -1).topk(4).indices
    assert_equal(torch_cluster.knn(x.cuda(), y.cuda(), 4, cosine=True)[1], expected.flatten())


@each_case
@pytest.mark.parametrize("starts_anywhere", [False, True])
def test_each_sample_is_the_farthest_from_those_before(device, dtype, starts_anywhere):
    x, examples = cloud(20, 280)
    distances = squared_distances(x, examples, x, examples)
    samples = torch_cluster.fps(x.to(device, dtype), examples.to(device), 1 / 8, starts_anywhere).cpu()
    assert_equal(examples[samples], torch.tensor([0] * 3 + [1] * 35))
    assert starts_anywhere or samples[[0, 3]].tolist() == [0, 20]
    for run in samples.split([3, 35]):
        gaps = distances[run].cummin(0).values.nan_to_num(posinf=0)[:-1]
        assert_equal(gaps.gather(1, run[1:, None])[:, 0], gaps.amax(1))


@each_case
def test_voxels(device, dtype):
    x, size = cloud(50)[0], torch.tensor([2, 4, 8])
    for limits in ([], [torch.full([3], -8), torch.full([3], 15)]):
        start, end = limits or x.aminmax(dim=0)
        (across, down, deep), counts = ((x - start) // size).T, (end - start) // size + 1
        actual = torch_cluster.grid_cluster(*(each.to(device, dtype) for each in (x, size, *limits)))
        assert_equal(actual, across + counts[0] * (down + counts[1] * deep))


@pytest.mark.parametrize(("device", "dtype"), [*CASES, ("cuda", None), ("cpu", None)], ids=str)
def test_graclus_pairs_neighbours_until_none_are_left(device, dtype):
    is_edge = graph(24)
    row, column = is_edge.nonzero().T.contiguous()
    weights = dtype and (1 + row + column).to(device, dtype)
    labels = torch_cluster.graclus_cluster(row.to(device), column.to(device), weights, 24).cpu()
    is_pair = (labels[:, None] == labels).fill_diagonal_(False)
    assert is_pair.sum(1).max() == 1
    assert is_edge[is_pair].all()
    is_alone = ~is_pair.any(1)
    assert not is_edge[is_alone][:, is_alone].any()
    assert_equal(labels[labels], labels)


@each_device
@pytest.mark.parametrize("p", [1, 1 / 64], ids=["uniform", "biased"])
def test_walks_follow_edges(device, p):
    """On a ring, a step goes back with the odds 1 / p. The biased kernel draws from cuRAND, seeded by the clock."""
    nodes = torch.arange(12)
    row, column = nodes.repeat_interleave(2), (torch.stack([nodes - 1, nodes + 1], 1) % 12).sort().values.flatten()
    with must_launch(device == "cuda"):
        results = torch_cluster.random_walk(
            row.to(device), column.to(device), nodes.to(device), 300, p, return_edge_indices=True
        )
    walks, edges = (each.cpu() for each in results)
    assert_equal(walks[:, 0], nodes)
    assert_equal(column[edges], walks[:, 1:])
    returns = (walks[:, 2:] == walks[:, :-2]).double().mean()
    if p == 1:
        assert_equal(row[edges], walks[:, :-1])
        assert abs(returns - 0.5) < 0.05
    else:
        # Its own bug: after a refused step it draws among the refused node's neighbours, and so may jump.
        assert returns > 0.6


def test_sampled_edges_are_distinct_and_of_the_right_nodes():
    starts = torch.tensor([0, 10, 13, 17])
    edges = torch_cluster.neighbor_sampler(torch.tensor([2, 0]), starts, 3)
    assert len(edges.unique()) == 6
    assert_equal(torch.bucketize(edges, starts, right=True) - 1, torch.tensor([2, 2, 2, 0, 0, 0]))


def test_every_function_was_checked():
    watch_operators("torch_cluster").assert_complete(host_only={"cuda_version", "neighbor_sampler"})
