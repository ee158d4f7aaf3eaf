"""Checks the installed legacy_extension against plain torch. Run it on a GPU, or with `jitops emulate`."""

import sys

import torch
from voxel_pool import voxel_pool

from jitops import _native

POINTS, CHANNELS, VOXELS = 2000, 16, 500
LAUNCHES = 4  # each pass counts the points, then spreads or gathers


def in_plain_torch(features: torch.Tensor, voxels: torch.Tensor) -> torch.Tensor:
    sums = features.new_zeros(VOXELS, CHANNELS).index_add(0, voxels, features)
    return sums / voxels.bincount(minlength=VOXELS).clamp(min=1)[:, None]


def compare(name: str, actual: torch.Tensor, expected: torch.Tensor) -> None:
    torch.testing.assert_close(actual.cpu(), expected)
    print(f"  {name} match plain torch: the largest difference is {(actual.cpu() - expected).abs().max():.1e}.")


def main() -> None:
    torch.manual_seed(0)
    features = torch.randn(POINTS, CHANNELS, requires_grad=True)
    voxels = torch.randint(VOXELS, (POINTS,))
    grad_output = torch.randn(VOXELS, CHANNELS)

    pooled, expected = voxel_pool(features.cuda(), voxels.cuda(), VOXELS), in_plain_torch(features, voxels)
    (gradient,) = torch.autograd.grad(pooled, features, grad_output.cuda())
    (expected_gradient,) = torch.autograd.grad(expected, features, grad_output)

    if (launches := _native.extension_launches()) != LAUNCHES:
        sys.exit(f"Expected {LAUNCHES} kernel launches, and counted {launches}.")
    print(f"  Pooled {POINTS} points into {VOXELS} voxels, forward and backward, in {launches} kernel launches.")
    compare("Results", pooled, expected)
    compare("Gradients", gradient, expected_gradient)


if __name__ == "__main__":
    main()
