"""Workloads for gsplat. But for the smallest, they go through the package's own Python, as a trainer does."""

import importlib
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from benchmarks.extensions import sources

WIDTH, HEIGHT, TILE = 1280, 720, 16
_TILES = WIDTH // TILE, HEIGHT // TILE


class Scene:
    """Gaussians that fill the view of one camera, most of them a few pixels across."""

    def __init__(self, count: int) -> None:
        spread = torch.tensor([4, 2.2, 1.5], device="cuda")
        self.means = (2 * torch.rand(count, 3, device="cuda") - 1) * spread + torch.tensor([0, 0, 6], device="cuda")
        self.quats = torch.randn(count, 4, device="cuda")
        self.scales = (0.6 * torch.randn(count, 3, device="cuda") - 4).exp()
        self.opacities = torch.rand(count, device="cuda")
        self.harmonics = 0.3 * torch.randn(count, 16, 3, device="cuda")
        self.views = torch.eye(4, device="cuda")[None]
        self.intrinsics = torch.tensor([[[900, 0, WIDTH / 2], [0, 900, HEIGHT / 2], [0, 0, 1]]], device="cuda")
        self.upstream = torch.randn(1, HEIGHT, WIDTH, 3, device="cuda")


@cache
def _source_folder() -> "tempfile.TemporaryDirectory[str]":
    folder = tempfile.TemporaryDirectory()
    sources.unpack(sources.PACKAGES["gsplat"], Path(folder.name))
    return folder


@cache
def _package(ext: Any) -> Any:
    sys.path.insert(0, _source_folder().name)
    sys.modules["gsplat.csrc"] = ext
    return importlib.import_module("gsplat")


def projection(count: int) -> Callable[[Any], list[Tensor]]:
    scene = Scene(count)
    arguments = scene.means, None, scene.quats, scene.scales, scene.opacities, scene.views, scene.intrinsics

    def forward(ext: Any) -> list[Tensor]:
        settings = WIDTH, HEIGHT, 0.3, 0.01, 1e10, 0.0, False, ext.CameraModelType.PINHOLE
        # The other outputs are uninitialised for a Gaussian out of view.
        return [ext.projection_ewa_3dgs_fused_fwd(*arguments, *settings)[0]]

    return forward


def harmonics(count: int) -> Callable[[Any], Tensor]:
    scene = Scene(count)
    return lambda ext: ext.spherical_harmonics_fwd(3, scene.means, scene.harmonics, None)


def rasterization(count: int, backward: bool = False) -> Callable[[Any], Any]:
    scene = Scene(count)

    @cache
    def sorted_splats(gsplat: Any) -> tuple[list[Tensor], tuple[Any, ...]]:
        camera = scene.views, scene.intrinsics, WIDTH, HEIGHT
        radii, means, depths, conics, _ = gsplat.fully_fused_projection(
            scene.means, None, scene.quats, scene.scales, *camera
        )
        _, keys, order = gsplat.isect_tiles(means, radii, depths, TILE, *_TILES)
        splats = [means, conics, scene.harmonics[None, :, 0].abs(), scene.opacities[None]]
        tiling = WIDTH, HEIGHT, TILE, gsplat.isect_offset_encode(keys, 1, *_TILES), order
        return [each.requires_grad_(backward) for each in splats], tiling

    def call(ext: Any) -> Any:
        splats, tiling = sorted_splats(_package(ext))
        image = _package(ext).rasterize_to_pixels(*splats, *tiling)[0]
        return torch.autograd.grad(image, splats, scene.upstream) if backward else image

    return call


def training_step(count: int) -> Callable[[Any], list[Tensor]]:
    scene = Scene(count)
    gaussians = [scene.means, scene.quats, scene.scales, scene.opacities, scene.harmonics]
    for each in gaussians:
        each.requires_grad_()

    def step(ext: Any) -> list[Tensor]:
        image = _package(ext).rasterization(*gaussians, scene.views, scene.intrinsics, WIDTH, HEIGHT, sh_degree=3)[0]
        return [image.detach(), *torch.autograd.grad(image, gaussians, scene.upstream)]

    return step
