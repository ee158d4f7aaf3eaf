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


def furthest_point_sample(clouds: Callable[[int, int], Tensor], batch: int, points: int, count: int) -> Arguments:
    return {"points": clouds(batch, points), "count": count}


def _mmcv(points: Tensor, count: int, most_threads: int = 1024) -> Tensor:
    batch, size, _ = points.shape
    samples = points.new_empty(batch, count, dtype=torch.int32)
    threads = min(2 ** (size.bit_length() - 1), most_threads) if points.is_cuda else 1  # the emulator would race
    kernel = mmcv_peers.kernels_of("furthest_point_sample").furthest_point_sampling_forward_cuda_kernel
    nearest = points.new_full((batch, size), 1e10)
    kernel.template(block_size=threads)[batch, threads](batch, size, count, points, nearest, samples)
    return samples


def _torch_fps(points: Tensor, count: int) -> Tensor:
    from torch_fps import farthest_point_sampling

    mask = points.new_ones(points.shape[:2], dtype=torch.bool)
    samples: Tensor = farthest_point_sampling(
        points, mask, count, random_start=False, validate=False, assume_finite=True
    )
    return samples


CONTESTS = {
    "furthest_point_sample": Contest(
        ours=ops.furthest_point_sample,
        peers={mmcv_peers.NAME: Peer(_mmcv), "torch-fps": Peer(_torch_fps)},
        # mmcv's kernel lacks a barrier after it reads each winner, so on a full GPU the warps of a block can race.
        reference=partial(_mmcv, most_threads=32),
        # Two samples that tie may come in either order.
        comparable=lambda samples: samples.long().sort().values,
    ),
}

WORKLOADS = {
    "furthest_point_sample/objects": partial(furthest_point_sample, ellipsoids, 32, 1024, 512),
    "furthest_point_sample/sweeps": partial(furthest_point_sample, sweeps, 4, 16_384, 4096),
    "furthest_point_sample/rooms": partial(furthest_point_sample, rooms, 8, 40_000, 2048),
}

EDGES = {
    "furthest_point_sample/tiny_clouds": partial(furthest_point_sample, ellipsoids, 2048, 128, 32),
    "furthest_point_sample/few_samples": partial(furthest_point_sample, rooms, 8, 40_000, 16),
    "furthest_point_sample/200k": partial(furthest_point_sample, sweeps, 1, 200_000, 1024),
}


def _shapes(random: Random) -> partial[Arguments]:
    """PointNet++ and Point-MAE, on objects."""
    return partial(
        furthest_point_sample,
        clouds=ellipsoids,
        batch=between(random, 1, 128),
        points=random.choice([1024, 2048, 8192]),
        count=random.choice([64, 128, 256, 512]),
    )


def _scenes(random: Random) -> partial[Arguments]:
    """VoteNet in rooms, and PointRCNN and PV-RCNN on lidar."""
    return partial(
        furthest_point_sample,
        clouds=random.choice([rooms, sweeps]),
        batch=random.choice([1, 2, 4, 8]),
        points=between(random, 8192, 50_000),
        count=random.choice([1024, 2048, 4096]),
    )


SWEEP = {"furthest_point_sample/shapes": _shapes, "furthest_point_sample/scenes": _scenes}
