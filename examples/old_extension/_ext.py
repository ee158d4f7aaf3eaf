"""Takes the place of the compiled module, and of the setup.py and the .cpp file that built it."""

from pathlib import Path

import torch

import jitops

kernels = jitops.load(Path(__file__).with_name("gather_cuda.cu"))


def forward(features: torch.Tensor, index: torch.Tensor) -> torch.Tensor:
    batch, channels, points = features.shape
    output = features.new_empty(batch, channels, index.shape[1])
    launch = kernels.gather_forward_kernel[min((output.numel() + 255) // 256, 4096), 256]
    launch(output.numel(), features, index, output, channels, points, index.shape[1])
    return output


def backward(grad_output: torch.Tensor, index: torch.Tensor, points: int) -> torch.Tensor:
    batch, channels, _ = grad_output.shape
    grad_features = grad_output.new_zeros(batch, channels, points)
    kernels.gather_backward_kernel[(channels, batch), 256](grad_output, index, grad_features)
    return grad_features
