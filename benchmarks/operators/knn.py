from collections.abc import Callable
from functools import partial
from random import Random

import torch
from torch import Tensor

from benchmarks import mmcv_peers
from benchmarks.clouds import ellipsoids, rooms, sweeps
from benchmarks.contest import Contest, Peer
from benchmarks.inputs import Arguments, between
from jitops import ops


def knn(clouds: Callable[[int, int], Tensor], batch: int, points: int, k: int, queries: int = 0) -> Arguments:
    """With no queries, each cloud is searched for its own points."""
    cloud = clouds(batch, points + queries)
    own = {"queries": cloud[:, points:].contiguous()} if queries else {}
    return {"points": cloud[:, :points].contiguous(), "k": k} | own


def _ours(points: Tensor, k: int, queries: Tensor | None = None) -> Tensor:
    return ops.knn(points if queries is None else queries, points, k)[0]


def _mmcv(points: Tensor, k: int, queries: Tensor | None = None) -> Tensor:
    queries = points if queries is None else queries
    batch, count, _ = queries.shape
    distances, indices = points.new_zeros(batch, count, k), points.new_zeros(batch, count, k, dtype=torch.int32)
    blocks, threads = mmcv_peers.grid_for(count)
    launch = mmcv_peers.kernels_of("knn").knn_forward_cuda_kernel[(blocks, batch), threads]
    launch(batch, points.shape[1], count, k, points, queries, indices, distances)
    return distances


CONTESTS = {"knn": Contest(ours=_ours, peers={mmcv_peers.NAME: Peer(_mmcv)})}

WORKLOADS = {
    "knn/objects": partial(knn, ellipsoids, 32, 1024, 20),
    "knn/sweeps": partial(knn, sweeps, 4, 16_384, 16),
}

EDGES = {
    "knn/interpolation": partial(knn, rooms, 16, 1024, 3, 4096),
    "knn/chamfer": partial(knn, ellipsoids, 32, 2048, 1, 2048),
    "knn/99": partial(knn, rooms, 2, 8192, 99, 2048),
    "knn/few_queries": partial(knn, rooms, 1, 100_000, 16, 16),
    "knn/tiny_clouds": partial(knn, ellipsoids, 512, 64, 3, 256),
}


def _graphs(random: Random) -> partial[Arguments]:
    """DGCNN, Point Transformer and RandLA-Net search a cloud for its own points."""
    clouds, batch, points = random.choice(
        [(ellipsoids, 32, 1024), (ellipsoids, 16, 2048), (rooms, 8, 4096), (sweeps, 2, 24_000)]
    )
    return partial(
        knn, clouds=clouds, batch=random.randint(1, batch), points=points, k=random.choice([8, 16, 20, 32, 40])
    )


def _two_clouds(random: Random) -> partial[Arguments]:
    """The chamfer distance, interpolation from three neighbours, and the patches of Point-MAE."""
    k, points, queries = random.choice(
        [(1, 2048, 2048), (1, 8192, 8192), (3, 256, 1024), (3, 4096, 16_384), (32, 1024, 64), (32, 8192, 512)]
    )
    return partial(
        knn,
        clouds=random.choice([ellipsoids, rooms]),
        batch=between(random, 1, 32),
        points=points,
        k=k,
        queries=queries,
    )


SWEEP = {"knn/graphs": _graphs, "knn/two_clouds": _two_clouds}
