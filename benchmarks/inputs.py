"""What the workloads of several families are made from."""

import math
from collections.abc import Callable
from random import Random
from typing import Any

import torch

Arguments = dict[str, Any]
Workload = Callable[[], Arguments]

IMAGE_H, IMAGE_W = 800, 1344
PYRAMID = [(200, 336), (100, 168), (50, 84), (25, 42)]


def between(random: Random, low: int, high: int) -> int:
    """A size that is as likely to fall in one octave as in another."""
    return round(math.exp(random.uniform(math.log(low), math.log(high))))


def _fastest_device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


def made_on_gpu(workload: Workload) -> Arguments:
    """Every array comes from the GPU's generator, as with `noise`. So the numbers differ from the CPU's."""
    with torch.device(_fastest_device()):
        return workload()


def noise(*shape: int) -> torch.Tensor:
    """Like `torch.randn`, but on the GPU if there is one: the CPU takes a second for a hundred million numbers."""
    return torch.randn(shape, device=_fastest_device())


def smooth_flow(batch: int, height: int, width: int, pixels: float) -> torch.Tensor:
    """Displacements [batch, 2, height, width] of about so many pixels, which vary slowly across the image."""
    return torch.nn.functional.interpolate(pixels * torch.randn(batch, 2, 8, 8), (height, width), mode="bicubic")


def log_uniform(count: int, low: float, high: float) -> torch.Tensor:
    return torch.empty(count).uniform_(math.log(low), math.log(high)).exp()


def scattered(count: int, low: float, high: float) -> torch.Tensor:
    """Boxes (cx, cy, w, h) anywhere in the image, with sides around `low` to `high`."""
    side, aspect = log_uniform(count, low, high), log_uniform(count, 0.5, 2.0).sqrt()
    centre = torch.rand(count, 2) * torch.tensor([IMAGE_W, IMAGE_H])
    return torch.cat([centre, (side * aspect)[:, None], (side / aspect)[:, None]], 1)


def corners(boxes: torch.Tensor) -> torch.Tensor:
    return torch.cat([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2], 1)


def inside_image(boxes: torch.Tensor) -> torch.Tensor:
    return corners(boxes).clamp(min=0).minimum(torch.tensor([IMAGE_W, IMAGE_H] * 2))


def with_batch_index(boxes: torch.Tensor, batch: int) -> torch.Tensor:
    return torch.cat([(torch.arange(len(boxes)) * batch // len(boxes))[:, None], boxes], 1)


def with_angle(boxes: torch.Tensor) -> torch.Tensor:
    return torch.cat([boxes, (torch.rand(len(boxes), 1) - 0.5) * math.pi], 1)


def piled(workload: Workload) -> Arguments:
    """Every roi is the first, as when a batch is padded."""
    arguments = workload()
    return arguments | {"rois": arguments["rois"][:1].repeat(len(arguments["rois"]), 1)}


def tenfold(workload: Workload, *batched: str) -> Arguments:
    """A usual workload with ten times the batch."""
    arguments = workload()
    return arguments | {name: torch.cat([arguments[name]] * 10) for name in batched}


def on_device(build: Workload, device: str, seed: int = 0) -> Arguments:
    def move(value: Any) -> Any:
        if isinstance(value, list):
            return [move(item) for item in value]
        return value.to(device) if isinstance(value, torch.Tensor) else value

    torch.manual_seed(seed)
    return {name: move(value) for name, value in build().items()}
