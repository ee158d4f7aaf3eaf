"""Rotated boxes that are hard to intersect, and their exact overlaps by another method than the kernels'."""

import math

import torch


def corners_of(boxes, origin):
    """`[..., 4, 2]`, in order around each box."""
    signs = boxes.new_tensor([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2
    along, across = (boxes[..., None, 2:4] * signs).unbind(-1)
    cos, sin = boxes[..., 4:].cos(), boxes[..., 4:].sin()
    turned = torch.stack([along * cos - across * sin, along * sin + across * cos], -1)
    return turned + (boxes[..., :2] - origin)[..., None, :]


def cross(a, b):
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def ratio(shared, first, second, mode):
    areas = first[..., 2] * first[..., 3], second[..., 2] * second[..., 3]
    return shared / (areas[0] if mode == "iof" else areas[0] + areas[1] - shared)


def exact_overlap(first, second, mode="iou"):
    """In float64, cuts the second box at the first's right side, turns both by a quarter, and so on four times."""
    first, second = torch.broadcast_tensors(first.double(), second.double())
    points = torch.view_as_complex(corners_of(second, first[..., :2])) * torch.exp(-1j * first[..., 4:])
    for limit in (first[..., 2:3] / 2, first[..., 3:4] / 2) * 2:
        beyond = points.real - limit
        following = beyond.roll(-1, -1)
        crosses = (beyond > 0) != (following > 0)
        share = beyond / torch.where(crosses, beyond - following, 1)
        crossing = limit + 1j * (points.imag + share * (points.imag.roll(-1, -1) - points.imag))
        moved = torch.where(beyond > 0, limit + 1j * points.imag, points)
        points = 1j * torch.stack([moved, torch.where(crosses, crossing, moved)], -1).flatten(-2)
    points = torch.view_as_real(points)
    return ratio(cross(points, points.roll(-1, -2)).sum(-1) / 2, first, second, mode)


def crowded_boxes(count, field=60):
    return torch.rand(count, 5) * torch.tensor([field, field, 25, 25, 8]) + torch.tensor([-10, -10, 2, 2, -4])


def hard_pairs(count):
    """Two float32 `[count, 5]` tensors. Each row draws one relation, and a shape, a scale and a place for it."""

    def log_uniform(low, high, columns=1):
        return 10 ** torch.empty(count, columns, dtype=torch.float64).uniform_(math.log10(low), math.log10(high))

    def one_of(*choices):
        stacked = torch.stack(torch.broadcast_tensors(*choices))
        return stacked[torch.randint(len(choices), (count,)), torch.arange(count)]

    def noise(columns):
        return torch.randn(count, columns, dtype=torch.float64)

    zero = torch.zeros(count, 1, dtype=torch.float64)
    aspect = one_of(log_uniform(1, 3), log_uniform(3, 100), log_uniform(100, 1e9))
    sides = one_of(log_uniform(10, 300), log_uniform(1e-5, 1e9)) * torch.cat([aspect.sqrt(), aspect.rsqrt()], 1)
    sides = one_of(sides, sides.flip(1))
    centre = noise(2) * one_of(zero, sides.amin(1, keepdim=True) * log_uniform(1, 1e7))
    angle = one_of(noise(1) * 2, noise(1).mul(2).round() * math.pi / 2, noise(1) * 1e-6, noise(1) * 1000)
    first = torch.cat([centre, sides, angle], 1).float().double()
    centre, sides, angle = first.split([2, 2, 1], 1)

    def changed(shift=0, scale=1, turn=0):
        """`shift` is in the first box's frame, in units of its sides."""
        along, across = (shift * sides).split(1, 1)
        moved = torch.cat([along * angle.cos() - across * angle.sin(), along * angle.sin() + across * angle.cos()], 1)
        return torch.cat([centre + moved, sides * scale, angle + turn], 1)

    axis = torch.eye(2, dtype=torch.float64)[torch.randint(2, (count,))]
    inner, nudge = log_uniform(0.1, 1, 2), log_uniform(1e-8, 1e-2)
    speck = log_uniform(1e-4, 0.1).maximum(aspect / 1e10).maximum(1e-6 / sides.prod(1, True).sqrt())
    second = one_of(
        changed(turn=noise(1).round() * math.pi),  # the same box, written in other ways
        changed(scale=sides.flip(1) / sides, turn=math.pi / 2),
        changed(scale=1 + axis * log_uniform(1e-4, 1)),  # two collinear sides
        changed(shift=axis * noise(1) / 2),
        changed(shift=axis),  # touching
        changed(shift=(1 - inner) / 2, scale=inner),  # inside, with a corner in common
        changed(noise(2) * nudge, 1 + noise(2) * nudge, noise(1) * nudge),
        changed(noise(2) / 3, log_uniform(0.5, 2, 2), noise(1) / aspect),
        changed(noise(2) / 3, log_uniform(0.5, 2, 2), noise(1) * 2),
        changed(shift=axis / 2, scale=speck, turn=noise(1)),  # much smaller, on a side
    )
    swapped = torch.rand(count, 1) < 0.5
    return torch.where(swapped, second, first).float(), torch.where(swapped, first, second).float()
