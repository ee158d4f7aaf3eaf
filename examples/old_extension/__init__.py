"""The extension's own Python, which its port left as it was."""

from typing import Any

import torch

from . import _ext


class Gather(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, features: torch.Tensor, index: torch.Tensor) -> torch.Tensor:
        ctx.save_for_backward(index)
        ctx.points = features.shape[2]
        return _ext.forward(features.contiguous(), index.contiguous())

    @staticmethod
    def backward(ctx: Any, grad_output: torch.Tensor) -> tuple[torch.Tensor, None]:
        return _ext.backward(grad_output, ctx.saved_tensors[0], ctx.points), None


gather = Gather.apply
