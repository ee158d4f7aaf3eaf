"""Point clouds like those that models see, with their points in no order."""

import math

import torch


def ellipsoids(batch: int, count: int) -> torch.Tensor:
    """The surfaces of objects within the unit sphere."""
    return torch.nn.functional.normalize(torch.randn(batch, count, 3), dim=2) * torch.tensor([1.0, 0.7, 0.5])


def rooms(batch: int, count: int) -> torch.Tensor:
    """The walls, floor and ceiling of a 6 x 5 x 2.5 room, scanned with a centimetre of noise."""
    sides, points = torch.tensor([6.0, 5.0, 2.5]), torch.rand(batch * count, 3)
    facing = torch.multinomial(1 / sides, len(points), replacement=True)[:, None]
    points.scatter_(1, facing, points.gather(1, facing).round())
    return (points * sides + 0.01 * torch.randn_like(points)).view(batch, count, 3)


def sweeps(batch: int, count: int) -> torch.Tensor:
    """A lidar of 64 beams, 1.7 above the ground, among obstacles up to 70 away. Near it the points are densest."""
    turn = torch.rand(batch, count)
    pitch = torch.deg2rad(2 - 26.8 * torch.randint(64, (batch, count)) / 63)
    obstacle = (8 + 62 * torch.rand(batch, 90) ** 2).gather(1, (turn * 90).long())
    reach = obstacle.minimum(1.7 / (-pitch).tan().clamp(min=1e-3)) + 0.05 * torch.randn(batch, count)
    angle = 2 * math.pi * turn
    return torch.stack([reach * angle.cos(), reach * angle.sin(), reach * pitch.tan()], 2)
