"""Copies between the CPU and the emulated GPUs, and where that leaves each part of an autograd graph."""

from typing import Any

import torch

from jitops._emulate import marks

_GPU = "jitops_gpu"


def moved(tensor: torch.Tensor, gpu: int) -> torch.Tensor:
    """The tensor itself if it is there already."""
    source = marks.gpu_of(tensor)
    if source == gpu:
        return tensor
    copy = tensor.clone()
    marks.pose(copy, gpu)
    node: Any = copy.grad_fn
    if node is not None:
        node.metadata[_GPU] = gpu
        # To autograd both are on the CPU, so it would not bring the gradient back.
        node.register_hook(
            lambda gradients, _: tuple(each if each is None else moved(each, source) for each in gradients)
        )
    return copy


def gpu_of_node(node: Any) -> int:
    """Where a step of the backward pass runs: on the GPU of the nearest transfer or leaf among its inputs."""
    path = []
    while node is not None and _GPU not in node.metadata and not hasattr(node, "variable"):
        path.append(node)
        node = next((each for each, _ in node.next_functions if each is not None), None)
    if node is None:
        return marks.CPU
    gpu: int = node.metadata[_GPU] if _GPU in node.metadata else marks.gpu_of(node.variable)
    for each in path:
        each.metadata[_GPU] = gpu
    return gpu
