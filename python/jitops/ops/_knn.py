from jitops._frameworks import builtin_function
from jitops.ops._arguments import Array

__all__ = ["knn"]

_KNN = builtin_function("knn")


def knn(queries: Array, points: Array, k: int) -> tuple[Array, Array]:
    """Finds the `k` points nearest to each query, nearest first. Ties go to the lower index.

    A point whose distance is not finite is no neighbour. If fewer than `k` are left, the remaining places have an
    infinite distance, the index -1 and no gradient.

    Args:
        queries: `[B, M, 3]`.
        points: `[B, N, 3]`, in the same dtype. Passing one array as both is a little faster than passing a copy.
        k: How many to find for each query.

    Returns:
        `[B, M, k]` squared distances, which are differentiable in both inputs; and their int64 indices into `points`.
    """
    distances, indices = _KNN(queries, points, k)
    return distances, indices
