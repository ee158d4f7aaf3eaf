"""roi_pool, as MaxRoiPool, which onnxruntime has only in float32."""

from jitops._onnx.graph import FLOAT32, INT64, Graph, Value, working_dtype

__all__ = ["roi_pool"]

_FAR = 2.0**28  # MaxRoiPool turns corners into ints, and subtracts them
_OUTSIDE = -8.0


def roi_pool(
    g: Graph, input: Value, boxes: Value, output_height: int, output_width: int, spatial_scale: float
) -> Value:
    rois = boxes.to(working_dtype(input, boxes))
    corners = rois[:, 1:] * float(spatial_scale)
    is_near = g.ReduceSum((g.Abs(corners) < _FAR).to(INT64), [1]) > 3
    usable = g.Concat(rois[:, :1], g.Where(is_near, corners, _OUTSIDE), axis=1)
    output: Value = g.MaxRoiPool(input.to(FLOAT32), usable.to(FLOAT32), pooled_shape=[output_height, output_width])
    return output.to(input.dtype)
