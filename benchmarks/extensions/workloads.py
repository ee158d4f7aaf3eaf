"""The calls that are timed. Each function makes inputs on the GPU, and returns a call that takes the built module."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch
from torch import Tensor

from benchmarks.extensions import splatting

# Takes the built module. Making the inputs is kept apart, so that it stays out of the time of a first call.
Call = Callable[[Any], Any]


def _normal(*shape: int) -> Tensor:
    return torch.randn(shape, device="cuda")


def _uniform(*shape: int) -> Tensor:
    return torch.rand(shape, device="cuda")


def roi_align(channels: int, size: int, count: int, backward: bool = False) -> Call:
    input, output, unused = _normal(2, channels, size, size), _normal(count, channels, 7, 7), _normal(0)
    corners = _uniform(count, 2) * size * 0.8
    rois = torch.cat([_uniform(count, 1).round(), corners, corners + (0.05 + 0.15 * _uniform(count, 2)) * size], 1)

    def forward(ext: Any) -> Tensor:
        ext.roi_align_forward(input, rois, output, unused, unused, 7, 7, 1.0, 2, 1, True)
        return output

    def gradient(ext: Any) -> Tensor:
        ext.roi_align_backward(output, rois, unused, unused, input.zero_(), 7, 7, 1.0, 2, 1, True)
        return input

    return gradient if backward else forward


def deformable_attention(size: int, backward: bool = False) -> Call:
    shapes = torch.tensor([[size >> level] * 2 for level in range(4)], device="cuda")
    areas = shapes.prod(1)
    pixels = int(areas.sum())
    inputs = _normal(2, pixels, 8, 32), _uniform(2, pixels, 8, 4, 4, 2), _uniform(2, pixels, 8, 4, 4)
    arguments, upstream = (inputs[0], shapes, areas.cumsum(0) - areas, *inputs[1:]), _normal(2, pixels, 256)

    def gradients(ext: Any) -> list[Tensor]:
        results = [torch.zeros_like(each) for each in inputs]
        ext.ms_deform_attn_backward(*arguments, upstream, *results, 64)
        return results

    return gradients if backward else lambda ext: ext.ms_deform_attn_forward(*arguments, 64)


def carafe(channels: int, size: int) -> Call:
    features, masks = _normal(2, channels, size, size), _uniform(2, 25, 2 * size, 2 * size)
    output = _normal(2, channels, 2 * size, 2 * size)

    def forward(ext: Any) -> Tensor:
        ext.carafe_naive_forward(features, masks, output, 5, 1, 2)
        return output

    return forward


def rotated_iou(count: int) -> Call:
    boxes = _uniform(2, count, 5) * torch.tensor([800, 800, 120, 120, 3], device="cuda") + 1
    output = _normal(count * count)

    def forward(ext: Any) -> Tensor:
        ext.box_iou_rotated(boxes[0], boxes[1], output, 0, False)
        return output

    return forward


def modulated_convolution(height: int, width: int) -> Call:
    input, output = _normal(1, 64, height, width), _normal(1, 64, height, width)
    weight, bias = _normal(64, 64, 3, 3), _normal(64)
    offset, mask, unused = 2 * _normal(1, 144, height, width), _uniform(1, 72, height, width), _normal(0)
    settings = 3, 3, 1, 1, 1, 1, 1, 1, 1, 8, True

    def forward(ext: Any) -> Tensor:
        ext.modulated_deform_conv_forward(input, weight, bias, unused, offset, mask, output, unused, *settings)
        return output

    return forward


def upsampling(planes: int, size: int) -> Call:
    input, kernel = _normal(planes, size, size, 1), _uniform(4, 4)
    return lambda ext: ext.upfirdn2d(input, kernel, 2, 2, 1, 1, 2, 1, 2, 1)


def bias_and_activation(channels: int, size: int) -> Call:
    input, bias, unused = _normal(4, channels, size, size), _normal(channels), _normal(0)
    return lambda ext: ext.fused_bias_act(input, bias, unused, 3, 0, 0.2, 2**0.5)


def neighbours(points: int, count: int, backward: bool = False) -> Call:
    arguments = *_normal(2, 8, points, 3), *torch.full((2, 8), points, device="cuda")
    indices, upstream = torch.randint(points, (8, points, count), device="cuda"), _normal(8, points, count)
    if backward:
        return lambda ext: ext.knn_points_backward(*arguments, indices, upstream)
    return lambda ext: ext.knn_points_idx(*arguments, count, -1)


def correlation(batch: int, height: int, width: int, backward: bool = False) -> Call:
    first, second = _normal(2, batch, 32, height, width)
    settings, upstream = (1, 1, 9, 9, 0, 0, 1, 1, 1, 1, 1, 1), _normal(batch, 9, 9, height, width)
    if backward:
        return lambda ext: ext.backward(first, second, upstream, *settings)
    return lambda ext: ext.forward(first, second, *settings)


def transducer_loss(batch: int, frames: int, length: int, symbols: int, blank: int = 0) -> Call:
    """A blank of -1 means that each place holds only the blank's and the label's probabilities."""
    log_probs = _normal(batch, frames, length + 1, symbols).log_softmax(-1)
    labels = torch.randint(1, symbols, (batch, length), dtype=torch.int32, device="cuda")
    sizes = [torch.full((batch,), size, dtype=torch.int32, device="cuda") for size in (frames, length)]
    return lambda ext: ext.rnnt_loss(log_probs, labels, *sizes, blank, 0.0)


def isotonic(batch: int, length: int, entropy: bool = False) -> Call:
    values, weights = _normal(2, batch, length)
    return (lambda ext: ext.isotonic_kl(values, weights)) if entropy else lambda ext: ext.isotonic_l2(values)


def selective_scan(batch: int, channels: int, length: int, bfloat16: bool = False, backward: bool = False) -> Call:
    dtype = torch.bfloat16 if bfloat16 else torch.float32
    input, step, gate, upstream = _normal(4, batch, channels, length).to(dtype)
    decay, skip, bias = -0.5 - _uniform(channels, 16), _normal(channels), _normal(channels) - 3
    arguments = input, step, decay, *_normal(2, batch, 1, 16, length).to(dtype), skip, gate, bias

    def gradients(ext: Any) -> Any:
        output, states, _ = ext.fwd(*arguments, True)
        return ext.bwd(*arguments, upstream, states, output, None, True, False)

    return gradients if backward else lambda ext: ext.fwd(*arguments, True)


def scatter_max(edges: int, nodes: int) -> Call:
    values, targets = _normal(edges, 64), torch.randint(nodes, (edges,), device="cuda")
    # Its second result may name any of several equal values.
    return lambda ops: ops.torch_scatter.scatter_max(values, targets, 0, None, nodes)[0]


def segment_sum(edges: int, nodes: int, compressed: bool = False) -> Call:
    values, targets = _normal(edges, 64), torch.randint(nodes, (edges,), device="cuda").sort().values
    if compressed:
        starts = torch.searchsorted(targets, torch.arange(nodes + 1, device="cuda"))
        return lambda ops: ops.torch_scatter.segment_sum_csr(values, starts, None)
    return lambda ops: ops.torch_scatter.segment_sum_coo(values, targets, None, nodes)


@dataclass(frozen=True)
class Workload:
    module: str  # the last part of its name
    prepare: Callable[[], Call]


@dataclass(frozen=True)
class Subject:
    # The most files that its build compiles at once.
    width: int
    # For the first result, and for host time.
    small: Workload
    realistic: dict[str, Workload]
    # Held to wall time, since they wait for the GPU along the way.
    steps: dict[str, Workload] = field(default_factory=dict)


def _in(module: str, function: Callable[..., Call], *arguments: int, **options: int) -> Workload:
    return Workload(module, partial(function, *arguments, **options))


SUBJECTS = {
    "basicsr": Subject(
        3,
        _in("fused_act_ext", bias_and_activation, 8, 4),
        {
            "modulated convolution": _in("deform_conv_ext", modulated_convolution, 180, 320),
            "upsampling": _in("upfirdn2d_ext", upsampling, 512, 128),
            "bias and activation": _in("fused_act_ext", bias_and_activation, 128, 256),
        },
    ),
    "chamferdist": Subject(
        3,
        _in("_C", neighbours, 16, 1),
        {
            "nearest point": _in("_C", neighbours, 8192, 1),
            "16 nearest": _in("_C", neighbours, 4096, 16),
            "backward": _in("_C", neighbours, 4096, 16, backward=True),
        },
    ),
    "spatial-correlation-sampler": Subject(
        3,
        _in("spatial_correlation_sampler_backend", correlation, 1, 2, 2),
        {
            "forward": _in("spatial_correlation_sampler_backend", correlation, 8, 96, 112),
            "backward": _in("spatial_correlation_sampler_backend", correlation, 8, 96, 112, backward=True),
        },
    ),
    "torchsort": Subject(
        1,
        _in("isotonic_cuda", isotonic, 4, 8),
        {
            "least squares": _in("isotonic_cuda", isotonic, 1024, 500),
            "entropy": _in("isotonic_cuda", isotonic, 1024, 500, entropy=True),
        },
    ),
    "warp-rnnt": Subject(
        4,
        _in("_C", transducer_loss, 1, 4, 2, 5),
        {
            "characters": _in("_C", transducer_loss, 64, 150, 40, 28),
            "gathered": _in("_C", transducer_loss, 32, 500, 100, 2, blank=-1),
        },
    ),
    "mmcv": Subject(
        136,
        _in("_ext", roi_align, 4, 16, 1),
        {
            "roi_align forward": _in("_ext", roi_align, 256, 200, 1024),
            "roi_align backward": _in("_ext", roi_align, 256, 200, 1024, backward=True),
            "ms_deform_attn forward": _in("_ext", deformable_attention, 96),
            "ms_deform_attn backward": _in("_ext", deformable_attention, 96, backward=True),
            "carafe_naive forward": _in("_ext", carafe, 256, 64),
            "box_iou_rotated": _in("_ext", rotated_iou, 2000),
        },
    ),
    "torch-scatter": Subject(
        3,
        _in("_scatter_cuda", scatter_max, 8, 4),
        {
            "scatter_max": _in("_scatter_cuda", scatter_max, 1_000_000, 100_000),
            "segment_coo": _in("_segment_coo_cuda", segment_sum, 1_000_000, 100_000),
            "segment_csr": _in("_segment_csr_cuda", segment_sum, 1_000_000, 100_000, compressed=True),
        },
    ),
    "mamba-ssm": Subject(
        10,
        _in("selective_scan_cuda", selective_scan, 1, 4, 32),
        {
            "forward in bfloat16": _in("selective_scan_cuda", selective_scan, 8, 1536, 2048, bfloat16=True),
            "forward and backward": _in("selective_scan_cuda", selective_scan, 4, 1536, 2048, backward=True),
        },
    ),
    "gsplat": Subject(
        10,
        _in("csrc", splatting.projection, 16),
        {
            "projection": _in("csrc", splatting.projection, 4_000_000),
            "harmonics": _in("csrc", splatting.harmonics, 1_000_000),
            "rasterization": _in("csrc", splatting.rasterization, 1_000_000),
            "rasterization and backward": _in("csrc", splatting.rasterization, 1_000_000, backward=True),
        },
        {"100,000 Gaussians, forward and backward": _in("csrc", splatting.training_step, 100_000)},
    ),
}
# The builds' mean is taken over these, which need neither device libraries nor torch's dispatcher.
PLAIN_SUBJECTS = ("basicsr", "chamferdist", "spatial-correlation-sampler", "torchsort", "warp-rnnt", "mmcv")
