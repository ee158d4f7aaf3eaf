"""The rasterizer of "Neural 3D Mesh Renderer" (Kato et al., 2018) for one image, in plain torch.

Faces are [F, 3 corners, (x, y, depth)], with x and y from -1 to 1. Images are indexed by y, then x.
"""

import itertools
import math

import torch
from torch.nn import functional


def in_pixels(faces, size):
    return ((faces[..., :2] + 1) * size - 1) / 2


def pixel_grid(height, width):
    """(x, y) of every pixel."""
    return torch.cartesian_prod(torch.arange(height), torch.arange(width)).flip(1).view(height, width, 2).double()


def barycentric(points, triangles):
    system = functional.pad(triangles, (0, 1), value=1).mT
    return (system.inverse() @ functional.pad(points, (0, 1), value=1)[..., None])[..., 0]


def is_front(faces):
    return (faces[:, 1:, :2] - faces[:, :1, :2]).det() > 0


def rasterize(faces, size, far):
    """For each pixel: the nearest face or -1, the weights of its corners, and the depth."""
    weights = barycentric(pixel_grid(size, size)[:, :, None], in_pixels(faces, size))
    depths = (1 / (weights / faces[..., 2]).sum(-1)).where((weights >= 0).all(-1) & is_front(faces), far)
    depth, nearest = depths.min(-1)
    is_covered = depth < far
    chosen = weights.take_along_dim(nearest[..., None, None], 2)[:, :, 0]
    return nearest.where(is_covered, -1), chosen * is_covered[..., None], depth


def look_up(cubes, weights, eps):
    """Trilinear samples of one cube of colours [T, T, T, 3] for each pixel."""
    last = cubes.shape[-2] - 1
    nearness = (1 - ((weights * last).clamp(0, last - eps)[..., None] - torch.arange(last + 1)).abs()).relu()
    return torch.einsum("yxi,yxj,yxk,yxijkc->yxc", *nearness.unbind(2), cubes)


def edge_gradients(faces, nearest, image, upstream, eps):
    """The paper's stand-in for a gradient: the loss saved if an edge moved past a pixel, over the distance to go."""
    size, result = len(image), torch.zeros_like(faces)
    for face, first, axis in itertools.product(is_front(faces).nonzero()[:, 0].tolist(), range(3), range(2)):
        # A line has a fixed coordinate u, and its pixels are numbered by v.
        owners, colours, slopes = (each if axis else each.transpose(0, 1) for each in (nearest, image, upstream))
        corners = in_pixels(faces[face], size).roll(-first, 0).roll(axis, 1).tolist()
        start, end, opposite = corners
        for u in range(math.ceil(min(start[0], end[0])), math.floor(max(start[0], end[0])) + 1):
            crossing = _crossing(start, end, u)
            other_side = _crossing(start if (u < start[0]) != (u < opposite[0]) else end, opposite, u)
            outwards = 1 if crossing > other_side else -1
            inner = math.floor(crossing) if outwards > 0 else math.ceil(crossing)
            for v in range(size):
                is_outside = (v - inner) * outwards > 0
                if owners[u, inner if is_outside else v] != face:
                    continue
                becomes = colours[u, inner if is_outside else inner + outwards]
                saved = ((colours[u, v] - becomes) * slopes[u, v]).sum().relu()
                for corner, lever in ((first, end[0] - u), ((first + 1) % 3, u - start[0])):
                    distance = (end[0] - start[0]) / lever * (v - crossing) * 2 / size
                    result[face, corner, 1 - axis] -= saved / (distance + math.copysign(eps, distance))
    return result


def _crossing(start, end, u):
    return start[1] + (end[1] - start[1]) * (u - start[0]) / (end[0] - start[0])
