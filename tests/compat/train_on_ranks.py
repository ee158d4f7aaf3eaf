"""A training script for torchrun that knows nothing of jitops: `train_on_ranks.py DEVICE`."""

import sys
from pathlib import Path

import rotated_roi
import torch
import torch.distributed as dist

# DDP would import this later, and its default arguments would then keep gloo's threads alive, to abort at exit.
import torch.distributed.nn


class Pool(torch.autograd.Function):
    @staticmethod
    def forward(ctx, features, rois):
        output, x, y = (features.new_zeros(len(rois), features.shape[1], 4, 8) for _ in range(3))
        rotated_roi.roi_align_rotated_forward(4, 8, 1.0, features, rois, output, x, y)
        ctx.save_for_backward(rois, x, y)
        ctx.shape = features.shape
        return output

    @staticmethod
    def backward(ctx, grad):
        rois, x, y = ctx.saved_tensors
        grad_input = grad.new_zeros(ctx.shape)
        rotated_roi.roi_align_rotated_backward(4, 8, 1.0, grad, rois, grad_input, x, y)
        return grad_input, None


def train(device):
    torch.manual_seed(dist.get_rank())
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Conv2d(3, 4, 1).to(device))
    images = torch.randn(1, 3, 24, 24, device=device)
    rois = torch.tensor([[0, 12, 12, 6, 12, 10.0 * dist.get_rank()]], device=device)
    losses = []
    for _ in range(6):
        loss = (Pool.apply(model(images), rois) - 1).square().mean()
        model.zero_grad()
        loss.backward()
        for parameter in model.parameters():
            parameter.data -= parameter.grad
        losses.append(loss.item())
    totals = torch.tensor(losses)
    dist.all_reduce(totals)
    Path(f"rank{dist.get_rank()}.txt").write_text(f"{totals[0]} {totals[-1]} {model.module.weight.sum().item()}")


dist.init_process_group("gloo")
train(sys.argv[1])
dist.destroy_process_group()
