"""torchvision's nn.Module forms. Importing this imports torch, so `jitops.ops` does it only on demand.

TorchScript compiles each `forward` as it stands. It takes no int for a float, hence the conversions.
"""

from collections.abc import Sequence

from torch import Tensor, empty, nn

from jitops import ops
from jitops.ops._arguments import pair


class _Pooler(nn.Module):
    def __init__(self, output_size: int | Sequence[int], spatial_scale: float) -> None:
        super().__init__()
        self.output_size = output_size
        self.spatial_scale = spatial_scale

    def extra_repr(self) -> str:
        return f"output_size={self.output_size}, spatial_scale={self.spatial_scale}"


class _Sampler(_Pooler):
    def __init__(self, output_size: int | Sequence[int], spatial_scale: float, sampling_ratio: int) -> None:
        super().__init__(output_size, spatial_scale)
        self.sampling_ratio = sampling_ratio

    def extra_repr(self) -> str:
        return f"{super().extra_repr()}, sampling_ratio={self.sampling_ratio}"


class RoIAlign(_Sampler):
    """See `roi_align`."""

    def __init__(
        self, output_size: int | Sequence[int], spatial_scale: float, sampling_ratio: int, aligned: bool = False
    ) -> None:
        super().__init__(output_size, spatial_scale, sampling_ratio)
        self.aligned = aligned

    def forward(self, input: Tensor, rois: Tensor | list[Tensor]) -> Tensor:
        scale = float(self.spatial_scale)
        return ops.roi_align(input, rois, self.output_size, scale, self.sampling_ratio, bool(self.aligned))

    def extra_repr(self) -> str:
        return f"{super().extra_repr()}, aligned={self.aligned}"


class RoIPool(_Pooler):
    """See `roi_pool`."""

    def forward(self, input: Tensor, rois: Tensor | list[Tensor]) -> Tensor:
        return ops.roi_pool(input, rois, self.output_size, float(self.spatial_scale))


class PSRoIAlign(_Sampler):
    """See `ps_roi_align`."""

    def forward(self, input: Tensor, rois: Tensor | list[Tensor]) -> Tensor:
        return ops.ps_roi_align(input, rois, self.output_size, float(self.spatial_scale), self.sampling_ratio)


class PSRoIPool(_Pooler):
    """See `ps_roi_pool`."""

    def forward(self, input: Tensor, rois: Tensor | list[Tensor]) -> Tensor:
        return ops.ps_roi_pool(input, rois, self.output_size, float(self.spatial_scale))


class MultiScaleRoIAlign(nn.Module):
    """See `multiscale_roi_align`. As in torchvision, the first call settles the maps' scales."""

    scales: list[float] | None

    def __init__(
        self,
        featmap_names: list[str],
        output_size: int | Sequence[int],
        sampling_ratio: int,
        *,
        canonical_scale: int = 224,
        canonical_level: int = 4,
    ) -> None:
        super().__init__()
        self.featmap_names = featmap_names
        self.output_size = pair("MultiScaleRoIAlign", "output_size", output_size)
        self.sampling_ratio = sampling_ratio
        self.canonical_scale, self.canonical_level = canonical_scale, canonical_level
        self.scales = None

    def forward(self, x: dict[str, Tensor], boxes: list[Tensor], image_shapes: list[tuple[int, int]]) -> Tensor:
        """Takes the maps by name, finest first, and each image's `[L, 4]` boxes and (height, width)."""
        features: list[Tensor] = []
        for name, level in x.items():
            if name in self.featmap_names:
                features.append(level)
        scales = self.scales
        if scales is None:
            scales = _scales_of(features, image_shapes)
            self.scales = scales
        return ops.multiscale_roi_align(
            features[: len(scales)],
            boxes,
            self.output_size,
            scales,
            self.sampling_ratio,
            canonical_scale=float(self.canonical_scale),
            canonical_level=self.canonical_level,
        )

    def extra_repr(self) -> str:
        return (
            f"featmap_names={self.featmap_names}, output_size={self.output_size}, sampling_ratio={self.sampling_ratio}"
        )


def _scales_of(features: list[Tensor], image_shapes: list[tuple[int, int]]) -> list[float]:
    """There is one level for each halving from the first map to the last, so maps that repeat a size may go unused."""
    if len(features) == 0:
        raise ValueError("MultiScaleRoIAlign: x has none of the maps that featmap_names lists")
    if len(image_shapes) == 0:
        raise ValueError("MultiScaleRoIAlign: image_shapes must not be empty")
    tallest = max([shape[0] for shape in image_shapes])
    scales = [_nearest_power_of_two(level.size(-2), tallest) for level in features]
    span = scales[0] / scales[-1]
    if span < 1:
        raise ValueError(f"MultiScaleRoIAlign: x must start with the finest map, but the scales are {scales}")
    while 2.0 ** (len(scales) - 1) > span:
        scales.pop()
    return scales


def _nearest_power_of_two(numerator: int, denominator: int) -> float:
    """By comparisons, since a logarithm would make torch.export fix both sizes."""
    power = 1.0
    while 2 * numerator * numerator < denominator * denominator * power * power:
        power /= 2
    while numerator * numerator > 2 * denominator * denominator * power * power:
        power *= 2
    return power


class DeformConv2d(nn.Module):
    """See `deform_conv2d`. The parameters start as `nn.Conv2d`'s do."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: int | Sequence[int],
        stride: int | Sequence[int] = 1,
        padding: int | Sequence[int] = 0,
        dilation: int | Sequence[int] = 1,
        groups: int = 1,
        bias: bool = True,
    ) -> None:
        super().__init__()
        if groups < 1 or in_channels % groups or out_channels % groups:
            raise ValueError(
                f"DeformConv2d: groups must divide in_channels ({in_channels}) and out_channels ({out_channels}),"
                f" got {groups}"
            )
        self.in_channels, self.out_channels, self.groups = in_channels, out_channels, groups
        self.kernel_size = pair("DeformConv2d", "kernel_size", kernel_size)
        self.stride = pair("DeformConv2d", "stride", stride)
        self.padding = pair("DeformConv2d", "padding", padding)
        self.dilation = pair("DeformConv2d", "dilation", dilation)
        self.weight = nn.Parameter(empty(out_channels, in_channels // groups, *self.kernel_size))
        self.bias = nn.Parameter(empty(out_channels)) if bias else None
        self.reset_parameters()

    def reset_parameters(self) -> None:
        bound = self.weight.shape[1:].numel() ** -0.5
        for parameter in (self.weight, self.bias):
            if parameter is not None:
                nn.init.uniform_(parameter, -bound, bound)

    def forward(self, input: Tensor, offset: Tensor, mask: Tensor | None = None) -> Tensor:
        return ops.deform_conv2d(input, offset, self.weight, self.bias, self.stride, self.padding, self.dilation, mask)

    def extra_repr(self) -> str:
        shown = f"{self.in_channels}, {self.out_channels}, kernel_size={self.kernel_size}, stride={self.stride}"
        for name, usual in (("padding", (0, 0)), ("dilation", (1, 1)), ("groups", 1)):
            if getattr(self, name) != usual:
                shown += f", {name}={getattr(self, name)}"
        return shown + (", bias=False" if self.bias is None else "")


# Saved models hold these paths, so they must be the public ones.
for _name in ops._MODULES:
    globals()[_name].__module__ = ops.__name__
