"""mmcv's kernels as peers, compiled from the sources in mmcv-lite and given mmcv's launch shapes and allocations."""

import ctypes
import functools
import math
import os
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

import jitops

NAME = "mmcv's kernel"


def _sources() -> Path:
    package = find_spec("mmcv")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("this row's peer is compiled from mmcv's sources: pip install mmcv-lite")
    return Path(package.origin).parent / "ops" / "csrc"


@functools.cache
def kernels_of(operator: str) -> Any:
    folders = [_sources() / "common", _sources() / "common" / "cuda"]
    return jitops.load(_sources() / f"pytorch/cuda/{operator}_cuda.cu", include_dirs=folders)


@functools.cache
def _host_library() -> ctypes.CDLL:
    """mmcv's build takes Python's own optimisation level, which is -O3 at most."""
    with tempfile.TemporaryDirectory() as folder:
        library, source = Path(folder, "mmcv_host.so"), Path(__file__).with_name("mmcv_host.cpp")
        options = ["-std=c++17", "-O3", "-DNDEBUG", "-shared", "-fPIC", f"-I{_sources() / 'common'}"]
        subprocess.run([os.environ.get("CXX", "c++"), *options, source, "-o", library], check=True)
        return ctypes.CDLL(str(library))


def _on_host(function: str, *arguments: Tensor | int) -> int:
    words = [ctypes.c_int64(each if isinstance(each, int) else each.data_ptr()) for each in arguments]
    return int(_host_library()[function](*words))


def grid_for(items: int, threads: int = 512) -> tuple[int, int]:
    return min(math.ceil(items / threads), 4096), threads


class Differentiable(torch.autograd.Function):
    """Ties a finished output to its inputs, whose zeroed gradients `backward(grad_output, *gradients)` adds to."""

    @staticmethod
    def forward(context: Any, output: Tensor, backward: Callable[..., None], *inputs: Tensor) -> Tensor:
        context.fill, context.inputs = backward, inputs
        return output

    @staticmethod
    def backward(context: Any, grad: Tensor) -> Sequence[Tensor | None]:
        gradients = [torch.zeros_like(each) for each in context.inputs]
        context.fill(grad.contiguous(), *gradients)
        return None, None, *gradients


def roi_align_rotated(
    input: Tensor,
    rois: Tensor,
    output_size: tuple[int, int],
    spatial_scale: float,
    sampling_ratio: int,
    aligned: bool,
    clockwise: bool,
) -> Tensor:
    kernels, output = kernels_of("roi_align_rotated"), input.new_zeros(len(rois), input.shape[1], *output_size)
    items = output.numel()
    settings = (rois, spatial_scale, sampling_ratio, aligned, clockwise, *input.shape[1:], *output_size)
    kernels.roi_align_rotated_forward_cuda_kernel[grid_for(items)](items, input, *settings, output)

    def backward(grad: Tensor, grad_input: Tensor) -> None:
        kernels.roi_align_rotated_backward_cuda_kernel[grid_for(items)](items, grad, *settings, grad_input)

    result: Tensor = Differentiable.apply(output, backward, input)
    return result


def ms_deform_attn(
    value: Tensor,
    spatial_shapes: Tensor,
    level_start_index: Tensor,
    sampling_locations: Tensor,
    attention_weights: Tensor,
) -> Tensor:
    """For up to 64 images, and up to 63 channels in a head. mmcv launches others differently."""
    batch, queries, heads, levels, points = attention_weights.shape
    channels = value.shape[3]
    kernels, output = kernels_of("ms_deform_attn"), value.new_zeros(batch, queries, heads * channels)
    items = output.numel()
    tensors = (value, spatial_shapes, level_start_index, sampling_locations, attention_weights)
    operands = (*tensors, *value.shape, levels, queries, points)
    kernels.ms_deformable_im2col_gpu_kernel[grid_for(items)](items, *operands, output)

    def backward(grad: Tensor, *gradients: Tensor) -> None:
        if channels.bit_count() == 1:
            kernel = kernels.ms_deformable_col2im_gpu_kernel_shm_blocksize_aware_reduce_v1
            launch = kernel.template(blockSize=channels)[grid_for(items, channels)]
        else:
            shared = 3 * channels * value.element_size()
            launch = kernels.ms_deformable_col2im_gpu_kernel_shm_reduce_v1[(*grid_for(items, channels), shared)]
        launch(items, grad, *operands, *gradients)

    result: Tensor = Differentiable.apply(output, backward, value, sampling_locations, attention_weights)
    return result


def box_iou_rotated(boxes1: Tensor, boxes2: Tensor, aligned: bool = False) -> Tensor:
    rows, columns = len(boxes1), len(boxes2)
    output = boxes1.new_zeros((rows,) if aligned else (rows, columns))
    if boxes1.is_cpu and not aligned:
        _on_host("all_pairs", boxes1, rows, boxes2, columns, output)
    else:
        launch = kernels_of("box_iou_rotated").box_iou_rotated_cuda_kernel[grid_for(output.numel())]
        launch(rows, columns, boxes1, boxes2, output, 0, aligned)
    return output


def nms_rotated(boxes: Tensor, scores: Tensor, iou_threshold: float) -> Tensor:
    count, words = len(boxes), math.ceil(len(boxes) / 64)
    order = scores.argsort(descending=True)
    mask, keep = order.new_empty(count, words), torch.empty(count, dtype=torch.int64)
    launch = kernels_of("nms_rotated").nms_rotated_cuda_kernel[(words, words), 64]
    launch(count, iou_threshold, boxes.index_select(0, order), mask, 0)
    kept = _on_host("sweep", mask.cpu(), count, words, keep)
    return order[keep[:kept].to(order.device)]
