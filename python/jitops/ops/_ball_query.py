from jitops._frameworks import builtin_function
from jitops.ops._arguments import Array

__all__ = ["ball_query"]

_QUERY = builtin_function("ball_query")


def ball_query(queries: Array, points: Array, k: int, radius: float, *, min_radius: float = 0.0) -> Array:
    """Finds the first `k` points, in index order, that lie within a radius of each query.

    Args:
        queries: `[B, M, 3]`.
        points: `[B, N, 3]`, in the same dtype. One with a coordinate that is not finite is in no ball.
        k: The most points to find for each query.
        radius: A point must be nearer than this.
        min_radius: A point must be at least this far, unless it coincides with the query.

    Returns:
        `[B, M, k]` int64 indices into `points`, ascending and padded with -1.
    """
    indices: Array = _QUERY(queries, points, k, radius, min_radius)
    return indices
