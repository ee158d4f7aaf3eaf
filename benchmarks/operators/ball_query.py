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


def ball_query(
    clouds: Callable[[int, int], Tensor], batch: int, points: int, queries: int, k: int, radius: float
) -> Arguments:
    cloud = clouds(batch, points)
    return {"queries": cloud[:, -queries:].contiguous(), "points": cloud, "k": k, "radius": radius}


def _mmcv(queries: Tensor, points: Tensor, k: int, radius: float) -> Tensor:
    batch, count, _ = queries.shape
    indices, (blocks, threads) = points.new_zeros(batch, count, k, dtype=torch.int32), mmcv_peers.grid_for(count)
    launch = mmcv_peers.kernels_of("ball_query").ball_query_forward_cuda_kernel[(blocks, batch), threads]
    launch(batch, points.shape[1], count, 0.0, radius, k, queries, points, indices)
    return indices


def _padded_as_by_mmcv(indices: Tensor) -> Tensor:
    return indices.maximum(indices[..., :1].clamp(min=0)).long()


CONTESTS = {
    "ball_query": Contest(ours=ops.ball_query, peers={mmcv_peers.NAME: Peer(_mmcv)}, comparable=_padded_as_by_mmcv),
}

WORKLOADS = {
    "ball_query/objects": partial(ball_query, ellipsoids, 32, 1024, 512, 32, 0.2),
    "ball_query/rooms": partial(ball_query, rooms, 8, 40_000, 2048, 64, 0.2),
}

EDGES = {
    "ball_query/crowded": partial(ball_query, sweeps, 4, 16_384, 4096, 16, 4.0),
    "ball_query/everything": partial(ball_query, rooms, 8, 40_000, 2048, 64, 100.0),
    "ball_query/few_queries": partial(ball_query, rooms, 1, 100_000, 16, 64, 0.2),
    "ball_query/tiny_clouds": partial(ball_query, ellipsoids, 512, 128, 32, 16, 0.4),
}


def _shapes(random: Random) -> partial[Arguments]:
    """PointNet++ and PointNeXt, on objects."""
    points = random.choice([512, 1024, 2048])
    k, radius = random.choice([(16, 0.1), (32, 0.2), (64, 0.4), (128, 0.8)])
    return partial(
        ball_query,
        clouds=ellipsoids,
        batch=random.choice([1, 16, 24, 32]),
        points=points,
        queries=points // random.choice([2, 4]),
        k=k,
        radius=radius,
    )


def _scenes(random: Random) -> partial[Arguments]:
    """VoteNet in rooms, and PointRCNN on lidar."""
    return partial(
        ball_query,
        clouds=random.choice([rooms, sweeps]),
        batch=random.choice([1, 2, 4, 8]),
        points=between(random, 4096, 50_000),
        queries=random.choice([256, 1024, 2048, 4096]),
        k=random.choice([16, 32, 64]),
        radius=random.choice([0.1, 0.2, 0.4, 0.8]),
    )


SWEEP = {"ball_query/shapes": _shapes, "ball_query/scenes": _scenes}
