"""grid_sample, as GridSample."""

from jitops._onnx.graph import FLOAT32, ExportError, Graph, Value, working_dtype

__all__ = ["grid_sample"]

_MODES = ("linear", "nearest", "cubic")
_MODES_BEFORE_OPSET_20 = ("bilinear", "nearest", "bicubic")
_PADDINGS = ("zeros", "border", "reflection")
# Runtimes turn positions into ints, so coordinates are bounded. Beyond the first bound, no tap is inside any map.
_OUTSIDE = 8.0
_FAR = 1e6


def grid_sample(
    g: Graph, input: Value, grid: Value, mode: int, padding_mode: int, align_corners: bool, direction: Value | None
) -> Value:
    if direction:
        raise ExportError("a derivative of the sampling has no ONNX export")
    dtype = sampling_dtype(g, input, grid)
    bound = _FAR if _PADDINGS[padding_mode] == "reflection" else _OUTSIDE
    points = _bounded(g, grid.to(dtype), bound, nan=-1.0)
    if (_MODES[mode], _PADDINGS[padding_mode]) == ("nearest", "reflection"):
        # onnxruntime rounds before it reflects, which sends a tie to the other pixel.
        points = g.Where(g.Abs(points) > 1.0, _reflected(g, points), points)
    return _sample(g, input.to(dtype), points, mode, padding_mode, align_corners).to(input.dtype)


def sampling_dtype(g: Graph, *values: Value | None) -> int:
    """onnxruntime's GridSample has float64 only from opset 20."""
    return working_dtype(*values) if g.opset >= 20 else FLOAT32


def bilinear_with_zeros(g: Graph, maps: Value, locations: Value) -> Value:
    """The deformable operators' sampling. 0 and 1 are a map's edges, and NaN lies outside."""
    return _sample(g, maps, _bounded(g, locations * 2.0 - 1.0, _OUTSIDE, nan=_OUTSIDE), 0, 0, False)


def _bounded(g: Graph, grid: Value, bound: float, nan: float) -> Value:
    points: Value = g.Clip(g.Where(g.IsNaN(grid), nan, grid), -bound, bound)
    return points


def _reflected(g: Graph, grid: Value) -> Value:
    folded: Value = g.Abs(grid - g.Floor((grid - 1.0) / 4.0) * 4.0 - 3.0)
    return folded - 1.0


def _sample(g: Graph, input: Value, grid: Value, mode: int, padding: int, align_corners: bool) -> Value:
    name = (_MODES if g.opset >= 20 else _MODES_BEFORE_OPSET_20)[mode]
    output: Value = g.GridSample(
        input, grid, mode=name, padding_mode=_PADDINGS[padding], align_corners=int(align_corners)
    )
    return output
