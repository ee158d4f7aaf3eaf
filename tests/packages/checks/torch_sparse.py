"""Its libraries are loaded without its Python, which imports torch-scatter."""

from importlib.util import find_spec
from pathlib import Path

import pytest
import torch

from packages.compare import FLOATS_AND_HALF, assert_all_near, assert_equal, assert_near, with_gradients
from packages.watch import must_launch, watch_operators

for library in Path(find_spec("torch_sparse").origin).parent.glob("_*_cuda*.so"):
    torch.ops.load_library(library)
ops = torch.ops.torch_sparse
each_device = pytest.mark.parametrize("device", ["cuda", "cpu"])

# A graph with no loops, in which each node has three edges or more. To the samplers, ROW is the node that is asked.
NODES = 40
_gaps = (torch.arange(NODES) - torch.arange(NODES)[:, None]) % NODES
IS_EDGE = (_gaps == 1) | (_gaps == 7) | (_gaps == 12) | ((_gaps > 3) & (torch.arange(NODES)[:, None] == 20))
ROW, COLUMN = IS_EDGE.nonzero().T.contiguous()
STARTS = torch.searchsorted(ROW, torch.arange(NODES + 1))
SEEDS = torch.tensor([9, 2])


def within(hops, seeds=SEEDS):
    """The nodes that are at most so many steps from a seed, in order."""
    return torch.matrix_power(IS_EDGE + torch.eye(NODES), hops)[seeds].any(0).nonzero()[:, 0]


def edges_among(rows, columns=None):
    return (torch.isin(ROW, rows) & (columns is None or torch.isin(COLUMN, columns))).nonzero()[:, 0]


def assert_subgraph(nodes, rows, columns, edges, expected_edges=None):
    """Rows and columns are places in `nodes`, and `edges` are places in the whole graph."""
    assert_equal(nodes[rows], ROW[edges])
    assert_equal(nodes[columns], COLUMN[edges])
    if expected_edges is not None:
        assert_equal(edges.sort().values, expected_edges)


def rows_of(starts):
    return torch.repeat_interleave(starts.diff())


@each_device
def test_rows_and_their_starts(device):
    assert_equal(ops.ind2ptr(ROW.to(device), NODES), STARTS)
    assert_equal(ops.ptr2ind(STARTS.to(device), len(ROW)), ROW)


@each_device
@pytest.mark.parametrize("offset", [-2, 0, 2])
def test_room_for_a_diagonal(device, offset):
    is_kept = offset != COLUMN - ROW
    row, column, diagonal = ROW[is_kept], COLUMN[is_kept], torch.ones(NODES - abs(offset)).diag(offset).bool()
    actual = ops.non_diag_mask(row.to(device), column.to(device), NODES, NODES, offset)
    assert_equal(actual, ~diagonal[IS_EDGE | diagonal])


@pytest.mark.parametrize(
    ("device", "dtype"), [*(("cuda", dtype) for dtype in FLOATS_AND_HALF), ("cpu", torch.float32)], ids=str
)
@pytest.mark.parametrize("name", ["sum", "mean", "min", "max"])
def test_products_with_a_dense_matrix(device, dtype, name):
    def reference(values, matrix):
        terms = values[:, None] * matrix[COLUMN]
        way = name if name in ("sum", "mean") else f"a{name}"
        return torch.zeros_like(matrix).scatter_reduce(0, ROW[:, None].expand_as(terms), terms, way, include_self=False)

    # Powers of two times distinct odd numbers, so that the terms are exact and never tie.
    inputs = [2.0 ** torch.randint(-2, 2, ROW.shape), (2 * torch.rand(NODES, 35).argsort(0) - 39) / 16]
    expected, upstream, gradients = with_gradients(reference, [each.to(dtype) for each in inputs])
    by_column = COLUMN.sort(stable=True)
    row, starts, column, counts, *transposed = (
        each.to(device)
        for each in (ROW, STARTS, COLUMN, STARTS.diff(), ops.ind2ptr(by_column.values, NODES), by_column.indices)
    )
    values, matrix = (each.to(device, dtype).requires_grad_() for each in inputs)
    if name in ("min", "max"):
        actual, edges = getattr(ops, f"spmm_{name}")(starts, column, values, matrix)
        assert_equal(values[edges] * matrix.gather(0, column[edges]), expected)
    else:
        actual = getattr(ops, f"spmm_{name}")(
            row, starts, column, values, *[counts] * (name == "mean"), *transposed, matrix
        )
    assert_near(actual, expected)
    with must_launch(device == "cuda" and name in ("sum", "mean")):
        assert_all_near(torch.autograd.grad(actual, (values, matrix), upstream.to(device)), gradients)


@each_device
def test_walks_follow_edges(device):
    walks = ops.random_walk(STARTS.to(device), COLUMN.to(device), SEEDS.to(device), 2000).cpu()
    assert_equal(walks[:, 0], SEEDS)
    taken = torch.zeros_like(IS_EDGE).index_put((walks[:, :-1], walks[:, 1:]), torch.tensor(True))
    assert not (taken & ~IS_EDGE).any()
    assert taken.sum() > 100


def test_relabelling():
    columns, nodes = ops.relabel(COLUMN, SEEDS)
    assert_equal(nodes[:2], SEEDS)
    assert_equal(nodes[columns], COLUMN)
    starts, columns, edges, nodes = ops.relabel_one_hop(STARTS, COLUMN, torch.arange(len(ROW)), SEEDS, False)
    assert_subgraph(nodes, rows_of(starts), columns, edges, edges_among(SEEDS))
    assert ops.relabel_one_hop(STARTS, COLUMN, None, SEEDS, True)[2] is None


def test_subgraphs():
    nodes = within(2).flip(0)
    assert_subgraph(nodes, *ops.saint_subgraph(nodes, STARTS, ROW, COLUMN), edges_among(nodes, nodes))
    starts, columns, nodes, edges, ends, roots = ops.ego_k_hop_sample_adj(STARTS, COLUMN, SEEDS, 2, 99, False)
    assert_subgraph(nodes, rows_of(starts), columns, edges)
    assert_equal(nodes[roots], SEEDS)
    for seed, reached in zip(SEEDS.split(1), nodes.split(ends.diff().tolist()), strict=True):
        assert_equal(reached, within(2, seed))


@pytest.mark.parametrize(("count", "replaces"), [(-1, False), (2, False), (5, True)])
def test_sampled_neighbours(count, replaces):
    starts, columns, nodes, edges = ops.sample_adj(STARTS, COLUMN, SEEDS, count, replaces)
    first = (nodes, rows_of(starts), columns, edges)
    nodes, columns, rows, edges = ops.neighbor_sample(STARTS, COLUMN, SEEDS, [count], replaces, True)
    for sample in (first, (nodes, rows, columns, edges)):
        assert_subgraph(*sample)
        assert sample[1].bincount().tolist() == [3 if count < 0 else count] * 2
        assert replaces or len(sample[3].unique()) == len(sample[3])


def test_samplers_that_take_dictionaries():
    def assert_sampled(result, expected_edges):
        nodes, columns, rows, edges = (next(iter(each.values())) for each in result)
        assert_subgraph(nodes, rows, columns, edges, expected_edges)

    kinds, graph = (["v"], [("v", "to", "v")]), ({"v__to__v": STARTS}, {"v__to__v": COLUMN}, {"v": SEEDS})
    result = ops.hetero_neighbor_sample(*kinds, *graph, {"v__to__v": [-1, -1]}, 2, False, True)
    assert_sampled(result, edges_among(within(1)))
    assert_sampled(ops.hgt_sample(*graph, {"v": [99]}, 1), edges_among(within(1), within(1)))
    times = torch.arange(NODES) % 3
    result = ops.hetero_temporal_neighbor_sample(*kinds, *graph, {"v__to__v": [-1]}, {"v": times}, 1, False, True)
    asked = edges_among(SEEDS)
    assert_sampled(result, asked[times[COLUMN[asked]] <= times[ROW[asked]]])


def test_partitioning_says_that_it_was_built_without_metis():
    for name, rest in (("partition", ()), ("partition2", (None,)), ("mt_partition", (None,))):
        with pytest.raises(RuntimeError, match=r"Not compiled with (MT)?METIS support"):
            getattr(ops, name)(STARTS, COLUMN, None, *rest, 2, False, *[1] * (name == "mt_partition"))


def test_every_function_was_checked():
    assert ops.cuda_version() >= 12000
    watch = watch_operators("torch_sparse")
    on_gpu = {"ind2ptr", "ptr2ind", "non_diag_mask", "random_walk", "spmm_sum", "spmm_mean", "spmm_min", "spmm_max"}
    watch.assert_complete(host_only=watch.exported - on_gpu)
