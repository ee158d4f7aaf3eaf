"""Average pooling of a point cloud into voxels, written as for PyTorch 1.0."""

from typing import Any

import torch
from torch.autograd.function import once_differentiable

from . import _C  # type: ignore[attr-defined]


class VoxelPool(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, features: torch.Tensor, voxels: torch.Tensor, num_voxels: int) -> Any:
        ctx.save_for_backward(voxels)
        return _C.forward(features.contiguous(), voxels.contiguous(), num_voxels)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad_output: torch.Tensor) -> Any:
        (voxels,) = ctx.saved_tensors
        return _C.backward(grad_output.contiguous(), voxels.contiguous()), None, None


voxel_pool = VoxelPool.apply
