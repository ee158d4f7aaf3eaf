"""Fifteen modules: seven for the CPU and eight for CUDA. All take [batch, heads, length, features] in float32."""

import importlib
import sys
from importlib.machinery import ExtensionFileLoader

import pytest
import torch
from torch.nn import functional

from packages.compare import assert_all_near, assert_equal, assert_near, with_gradients
from packages.watch import Watch

watches = {}
unwatched_exec = ExtensionFileLoader.exec_module


def watching_exec(loader, module):
    """Its Python keeps each function under another name as soon as the module is imported."""
    unwatched_exec(loader, module)
    if module.__name__.startswith("fast_transformers."):
        watches[module.__name__] = Watch(module)


with pytest.MonkeyPatch.context() as patch:
    patch.setattr(ExtensionFileLoader, "exec_module", watching_exec)
    aggregate, causal, hamming, hashing, local, sparse = (
        importlib.import_module(f"fast_transformers.{name}")
        for name in ("aggregate", "causal_product", "clustering.hamming", "hashing", "local_product", "sparse_product")
    )

each_device = pytest.mark.parametrize("device", ["cuda", "cpu"])


def assert_matches_on(device, function, reference, inputs, *constants):
    expected, upstream, gradients = with_gradients(lambda *leaves: reference(*leaves, *constants), inputs)
    leaves = [each.to(device).requires_grad_() for each in inputs]
    actual = function(*leaves, *(each.to(device) for each in constants))
    assert_near(actual, expected)
    assert_all_near(torch.autograd.grad(actual, leaves, upstream.to(device)), gradients)


def sorted_groups(length, clusters):
    """Each position's cluster, in order, and the size of each cluster."""
    groups = torch.randint(clusters, (2, 2, length)).sort().values
    return groups.int(), functional.one_hot(groups, clusters).sum(2).int()


def picked(rows, indices):
    """From [N, H, S, E] and [N, H, L, K], makes [N, H, L, K, E]."""
    return rows[:, :, None].take_along_dim(indices[..., None], 3)


def sparse_products(queries, keys, indices):
    return (picked(keys, indices) * queries[..., None, :]).sum(-1)


def sparse_average(weights, values, indices):
    return (picked(values, indices) * weights[..., None]).sum(-2)


@each_device
def test_hashes(device):
    x, planes = torch.randint(-9, 9, (70, 12)).float(), torch.randint(-9, 9, (40, 13)).float()
    projections = x @ planes[:, :-1].T - planes[:, -1]
    expected, from_projections = ((projections > 0) * 2 ** torch.arange(40)).sum(1), torch.zeros(70, dtype=torch.int64)
    assert_equal(hashing.compute_hashes(x.to(device), planes.to(device)), expected)
    sys.modules["fast_transformers.hashing.hash_cpu"].compute_hashes_from_projections(projections, from_projections)
    assert_equal(from_projections, expected)


@each_device
def test_sums_over_groups_and_their_broadcast(device):
    groups, counts = sorted_groups(37, 4)
    x, factors, members = torch.randn(2, 2, 37, 40), torch.randn(2, 2, 4), functional.one_hot(groups.long(), 4)
    weights = members.double() * factors[:, :, None]
    sums = (weights.mT @ x.double()).float()
    spread = weights @ sums.double()
    x, y, groups, counts, factors, lengths = (
        each.to(device) for each in (x, sums, groups, counts, factors, torch.tensor([37, 37]).int())
    )
    assert_near(aggregate.aggregate(x, groups, factors), sums)
    assert_near(aggregate.clustered_aggregate(x, groups, factors, lengths), sums)
    assert_near(aggregate.broadcast(y, groups, factors), spread)
    assert_near(aggregate.clustered_broadcast(y, groups, counts, factors), spread)


@each_device
def test_clustering_finds_centres_that_are_far_apart(device):
    """Each hash has one bit of its centre flipped. The fourth centroid starts with no members, so it is drawn anew."""
    centres, labels = torch.tensor([0xFFFF, 0xFFFF_0000, 0xFF00_FF00]), torch.arange(30).expand(2, 2, 30) % 3
    hashes, lengths = centres[labels] ^ 1 << torch.arange(30), torch.tensor([30, 27]).int()
    centroids = hashes[..., [0, 1, 2, 2]].to(device)
    groups, counts = hamming.cluster(hashes.to(device), lengths.to(device), centroids=centroids, iterations=3)
    assert_equal(groups, labels.where(torch.arange(30) < lengths[:, None, None], 5))
    assert_equal(counts, (lengths[:, None, None] // 3 * torch.tensor([1, 1, 1, 0])).expand(2, 2, 4))
    assert_equal(centroids[..., :3], centres.expand(2, 2, 3))
    assert (centroids[..., 3].cpu() != hashes[..., 2]).all()


@each_device
@pytest.mark.parametrize(("heads", "features", "values"), [(2, 20, 16), (2, 64, 40), (40, 32, 16), (1, 260, 260)])
def test_causal_product(device, heads, features, values):
    """It has other kernels for 40 heads or more, and for over 256 features. If only the keys are so wide, its own bug
    runs both kinds, which doubles two of the gradients."""
    inputs = [*torch.randn(2, 1, heads, 6, features), torch.randn(1, heads, 6, values)]
    assert_matches_on(device, causal.causal_dot_product, lambda q, k, v: (q @ k.mT).tril() @ v, inputs)


@each_device
def test_local_product_and_average(device):
    positions = torch.arange(70)[:, None] + torch.arange(-4, 4)
    is_inside, window = (positions >= 0) & (positions < 70), positions.clamp(0, 69)
    mask, lengths, windows = torch.randn(70, 70), torch.tensor([70]), window.expand(1, 2, 70, 8)
    inputs, upstream = torch.randn(2, 1, 2, 70, 16), torch.randn(1, 2, 70, 8)
    leaves, exact = inputs.to(device, copy=True).requires_grad_(), inputs.double().requires_grad_()
    actual = local.local_dot_product(*leaves, mask.to(device), lengths.to(device), 8)
    expected = (sparse_products(*exact, windows) + mask.gather(1, window)) * is_inside
    assert_near(actual.cpu() * is_inside, expected)
    assert (actual.cpu()[..., ~is_inside] == -1e24).all()
    for_queries, for_keys = torch.autograd.grad(actual, leaves, upstream.to(device))[0]
    assert_near(for_queries, torch.autograd.grad(expected, exact, upstream.double(), retain_graph=True)[0][0])
    # Its own bug: for the keys' gradient, its kernel reads each window from the wrong end.
    as_read = upstream.flip(-1) if device == "cuda" else upstream
    assert_near(for_keys, torch.autograd.grad(expected, exact, as_read.double())[0][1])

    assert_matches_on(
        device,
        local.local_weighted_average,
        lambda weights, values: sparse_average(weights * is_inside, values, windows),
        [torch.randn(1, 2, 70, 8), torch.randn(1, 2, 70, 16)],
    )


@each_device
def test_sparse_product_and_average(device):
    queries, keys, weights = torch.randn(2, 2, 9, 20), torch.randn(2, 2, 15, 20), torch.randn(2, 2, 9, 6)
    indices = torch.randint(15, (2, 2, 9, 6))
    assert_matches_on(device, sparse.sparse_dot_product, sparse_products, [queries, keys], indices)
    assert_matches_on(device, sparse.sparse_weighted_average, sparse_average, [weights, keys], indices)


@each_device
def test_clustered_sparse_product_and_average(device):
    queries, keys, weights = torch.randn(2, 2, 40, 20), torch.randn(2, 2, 25, 20), torch.randn(2, 2, 40, 18)
    indices, (groups, counts) = torch.randint(25, (2, 2, 2, 18)), sorted_groups(40, 2)
    each_querys = indices.take_along_dim(groups.long()[..., None], 2)
    assert_matches_on(
        device,
        sparse.clustered_sparse_dot_product,
        lambda queries, keys, *_: sparse_products(queries, keys, each_querys),
        [queries, keys],
        *(indices, groups, counts, torch.tensor([40, 40]).int()),
    )
    assert_matches_on(
        device,
        sparse.clustered_sparse_weighted_average,
        lambda weights, values, *_: sparse_average(weights, values, each_querys),
        [weights, keys],
        *(indices, groups, counts),
    )


def test_every_function_was_checked():
    assert len(watches) == 15
    for name, watch in watches.items():
        watch.assert_complete(host_only=watch.exported if name.endswith("_cpu") else ())
