"""torch.autocast("cuda") for posing tensors, which only the CPU's autocast can reach."""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch

# CUDA's autocast computes these in float32, and the CPU's does not.
_IN_FLOAT32 = frozenset(
    """
    __pow__ __rdiv__ __rpow__ __rtruediv__ acos asin cosh cosine_similarity cumprod cumsum dist erfinv exp expm1
    group_norm layer_norm log log10 log1p log2 log_softmax logsumexp norm normalize pdist pow reciprocal renorm rsqrt
    sinh softmax softmin softplus sum tan
    """.split()  # noqa: SIM905
)


def is_on() -> bool:
    return torch.is_autocast_enabled("cuda") or torch.is_autocast_enabled("cpu")


@contextlib.contextmanager
def as_on_gpu() -> Iterator[None]:
    enabled, dtype = torch.is_autocast_enabled("cpu"), torch.get_autocast_dtype("cpu")
    torch.set_autocast_enabled("cpu", torch.is_autocast_enabled("cuda"))
    torch.set_autocast_dtype("cpu", torch.get_autocast_dtype("cuda"))
    try:
        yield
    finally:
        torch.set_autocast_enabled("cpu", enabled)
        torch.set_autocast_dtype("cpu", dtype)


def widened(name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, ...]:
    is_stated = keywords.get("dtype") is not None or keywords.get("out") is not None
    if name not in _IN_FLOAT32 or is_stated or not torch.is_autocast_enabled("cuda"):
        return arguments
    return tuple(
        each.float() if isinstance(each, torch.Tensor) and each.dtype in (torch.float16, torch.bfloat16) else each
        for each in arguments
    )
