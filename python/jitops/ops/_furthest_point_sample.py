from jitops._frameworks import builtin_function
from jitops.ops._arguments import Array

__all__ = ["furthest_point_sample"]

_SAMPLE = builtin_function("furthest_point_sample")


def furthest_point_sample(points: Array, count: int) -> Array:
    """Picks points that spread over a cloud: point 0, and then each time the one furthest from all picked so far.

    Ties go to the lower index. A point with a coordinate that is not finite counts as picked already. Once no point
    is left that differs from those picked, the rest of the result is 0.

    Args:
        points: `[B, N, 3]`. N may be 0 only if the result is empty.
        count: How many to pick from each cloud.

    Returns:
        `[B, count]` int64 indices, in the order picked.
    """
    samples: Array = _SAMPLE(points, count)
    return samples
