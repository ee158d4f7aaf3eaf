"""Operators that more than one package implements, in plain torch."""

import torch
from torch.nn import functional


def correlation(first, second, kernel, patch, padding, dilation, patch_dilation, stride):
    """[N, patch height, patch width, H, W]. Every setting is a pair, and patches are odd."""
    height, width = first.shape[2:]
    reach_y, reach_x = (size // 2 * step for size, step in zip(patch, patch_dilation, strict=True))
    padded = functional.pad(second, (reach_x, reach_x, reach_y, reach_y))
    products = [
        (first * padded[:, :, y : y + height, x : x + width]).sum(1)
        for y in range(0, 2 * reach_y + 1, patch_dilation[0])
        for x in range(0, 2 * reach_x + 1, patch_dilation[1])
    ]
    window = first.new_ones(len(products), 1, *kernel)
    sums = functional.conv2d(torch.stack(products, 1), window, None, stride, padding, dilation, groups=len(products))
    return sums.unflatten(1, patch)


def weighted_samples(value, locations, weights):
    """From value [N, H, W, G, D], (x, y) in 0 to 1 [N, Q, G, K, 2] and weights [N, Q, G, K], makes [N, Q, G * D]."""
    planes = value.permute(0, 3, 4, 1, 2).flatten(0, 1)
    samples = functional.grid_sample(planes, 2 * locations.transpose(1, 2).flatten(0, 1) - 1, align_corners=False)
    return torch.einsum("ngdqk,nqgk->nqgd", samples.unflatten(0, (len(value), -1)), weights).flatten(2)


def deformable_attention(value, shapes, locations, weights):
    """The same over levels: value [N, pixels of all levels, G, D], and locations [N, Q, G, levels, K, 2]."""
    levels = value.split([height * width for height, width in shapes], 1)
    return sum(
        weighted_samples(level.unflatten(1, shape), locations[:, :, :, index], weights[:, :, :, index])
        for index, (level, shape) in enumerate(zip(levels, shapes, strict=True))
    )


def weighted_key_values(decay, bonus, keys, values):
    """RWKV-4's mixing over time, of keys and values [N, T, C]. A key's logit changes by `decay` with each step."""
    steps = torch.arange(keys.shape[1])
    age = (steps[:, None] - steps)[..., None]
    logits = keys[:, None] + torch.where(age == 0, bonus, (age - 1) * decay)
    return (logits.masked_fill(age < 0, -torch.inf).softmax(2) * values[:, None]).sum(2)
