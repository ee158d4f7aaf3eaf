"""Point clouds for tests, and their distances in plain torch."""

import torch

from support.cases import NAN


def lattice(*shape, side=12, dtype=torch.float32):
    """Small whole coordinates. Every float type holds them, distances are exact, and ties and duplicates abound."""
    return torch.randint(side, (*shape, 3)).to(dtype)


def spoiled(points):
    """A copy in which every seventh point, from the second on, has a coordinate that is not finite."""
    points = points.clone()
    for axis, value in enumerate([NAN, float("inf"), -float("inf")]):
        points[..., 1 + 7 * axis :: 21, axis] = value
    return points


def awkward(device, batch, count):
    """With points that are not finite, and one so far away that its distances overflow."""
    points = spoiled(torch.rand(batch, count, 3))
    points[:, 2:3] = 1e30
    return points.to(device)


def squared_distances(queries, points):
    """[B, M, N], in float64."""
    return (queries.double()[:, :, None] - points.double()[:, None]).square().sum(-1)
