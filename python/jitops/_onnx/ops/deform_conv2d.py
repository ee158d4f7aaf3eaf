"""deform_conv2d, as DeformConv. Before opset 19, which brought that, it is GridSample and a pointwise Conv."""

from typing import NamedTuple

from jitops._onnx.graph import FLOAT32, Graph, Value, working_dtype
from jitops._onnx.ops.grid_sample import bilinear_with_zeros

__all__ = ["deform_conv2d"]


class _Attributes(NamedTuple):
    """DeformConv's."""

    kernel_shape: list[int]
    strides: list[int]
    pads: list[int]
    dilations: list[int]
    group: int
    offset_group: int


def deform_conv2d(
    g: Graph,
    input: Value,
    offset: Value,
    weight: Value,
    bias: Value | None,
    mask: Value | None,
    stride_height: int,
    stride_width: int,
    padding_height: int,
    padding_width: int,
    dilation_height: int,
    dilation_width: int,
) -> Value:
    channels, height, width = (weight.fixed_size(axis, "the weight's shape") for axis in (1, 2, 3))
    attributes = _Attributes(
        kernel_shape=[height, width],
        strides=[stride_height, stride_width],
        pads=[padding_height, padding_width] * 2,
        dilations=[dilation_height, dilation_width],
        group=input.fixed_size(1, "the input's number of channels") // channels,
        offset_group=offset.fixed_size(1, "the offset's number of channels") // (2 * height * width),
    )
    has_own_node = g.opset >= 19
    dtype = working_dtype(input, weight, offset, bias, mask) if has_own_node else FLOAT32
    tensors = (input.to(dtype), weight.to(dtype), offset.to(dtype), bias and bias.to(dtype), mask and mask.to(dtype))
    output: Value = (
        g.DeformConv(*tensors, **attributes._asdict())
        if has_own_node
        else _sample_and_multiply(g, attributes, *tensors)
    )
    return output.to(input.dtype)


def _sample_and_multiply(
    g: Graph,
    attributes: _Attributes,
    input: Value,
    weight: Value,
    offset: Value,
    bias: Value | None,
    mask: Value | None,
) -> Value:
    """Each offset group becomes an image of its own, and its taps' grids lie one below the other."""
    rows, columns = attributes.kernel_shape
    taps = rows * columns
    images, height, width = input.size(0) * attributes.offset_group, offset.size(2), offset.size(3)
    moves = offset.reshape(images, taps, 2, height, width)

    def locations(axis: int, steps: list[int]) -> Value:
        starts = g.arange(offset.size(2 + axis)) * attributes.strides[axis] - attributes.pads[axis]
        resting = (starts[:, None] if axis == 0 else starts) + [[[step * attributes.dilations[axis]]] for step in steps]
        pixels = moves[:, :, axis] + (resting.to(FLOAT32) + 0.5)
        return (pixels / input.size(2 + axis).to(FLOAT32)).reshape(images, height * taps, width, 1)

    x, y = locations(1, [tap % columns for tap in range(taps)]), locations(0, [tap // columns for tap in range(taps)])
    maps = input.reshape(images, input.size(1) / attributes.offset_group, input.size(2), input.size(3))
    samples = bilinear_with_zeros(g, maps, g.Concat(x, y, axis=3))
    if mask:
        samples *= mask.reshape(images, 1, height * taps, width)
    stacked = samples.reshape(input.size(0), input.size(1) * taps, height, width)
    filters = weight.reshape(weight.size(0), weight.size(1) * taps, 1, 1)
    output: Value = g.Conv(stacked, filters, *[bias] if bias else [], group=attributes.group, kernel_shape=[1, 1])
    return output
