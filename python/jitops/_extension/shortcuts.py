"""The operators that extensions call most, by way of torch's Python methods, which cost less than torch.ops does.

Each name is one that operators.py takes, less "aten::". Each shortcut must mean exactly what its operator does.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

_UNARY = "abs cos detach exp floor item log max min neg nonzero relu rsqrt sigmoid sin sqrt squeeze t t_ tanh zero_"
_BINARY = "div div_ eq ge gt le lt mul mul_ ne"

# The Tensor method of the same name takes the same arguments in the same order.
METHODS = {
    *(f"{name} self" for name in _UNARY.split()),
    *(f"{name}.{other} self other" for name in _BINARY.split() for other in ("Tensor", "Scalar")),
    *(f"{name} self other" for name in ("expand_as", "matmul", "reshape_as", "type_as", "view_as")),
    "bmm self mat2",
    "chunk self chunks dim",
    "copy_ self src non_blocking",
    "fill_.Scalar self value",
    "fill_.Tensor self value",
    "flatten.using_ints self start_dim end_dim",
    "index_select self dim index",
    "log_softmax.int self dim dtype",
    "max.dim self dim keepdim",
    "min.dim self dim keepdim",
    "mm self mat2",
    "narrow self dim start length",
    "permute self dims",
    "repeat self repeats",
    "reshape self shape",
    "select.int self dim index",
    "softmax.int self dim dtype",
    "sort self dim descending",
    "squeeze.dim self dim",
    "squeeze_.dim self dim",
    "transpose.int self dim0 dim1",
    "transpose_ self dim0 dim1",
    "unsqueeze self dim",
    "unsqueeze_ self dim",
    "view self size",
}


def _to(x: Any, dtype: Any, layout: Any, device: Any, pin: Any, non_blocking: bool, copy: bool, format: Any) -> Any:
    if pin or layout not in (None, x.layout):
        options = {"dtype": dtype, "layout": layout, "device": device, "pin_memory": pin, "memory_format": format}
        return torch.ops.aten.to.dtype_layout(x, non_blocking=non_blocking, copy=copy, **options)
    return x.to(device, dtype, non_blocking, copy, memory_format=format)


ADAPTERS: dict[str, Callable[..., Any]] = {
    "add.Scalar self other alpha": lambda x, y, alpha: x.add(y, alpha=alpha),
    "add.Tensor self other alpha": lambda x, y, alpha: x.add(y, alpha=alpha),
    "add_.Scalar self other alpha": lambda x, y, alpha: x.add_(y, alpha=alpha),
    "add_.Tensor self other alpha": lambda x, y, alpha: x.add_(y, alpha=alpha),
    "sub.Scalar self other alpha": lambda x, y, alpha: x.sub(y, alpha=alpha),
    "sub.Tensor self other alpha": lambda x, y, alpha: x.sub(y, alpha=alpha),
    "addmm self mat1 mat2 beta alpha": lambda x, a, b, beta, alpha: x.addmm(a, b, beta=beta, alpha=alpha),
    "addmm_ self mat1 mat2 beta alpha": lambda x, a, b, beta, alpha: x.addmm_(a, b, beta=beta, alpha=alpha),
    "addmv_ self mat vec beta alpha": lambda x, a, b, beta, alpha: x.addmv_(a, b, beta=beta, alpha=alpha),
    "cat tensors dim": lambda tensors, dim: torch.cat(tensors, dim),
    "stack tensors dim": lambda tensors, dim: torch.stack(tensors, dim),
    "clone self memory_format": lambda x, format: x.clone(memory_format=format),
    "contiguous self memory_format": lambda x, format: x.contiguous(memory_format=format),
    "cumsum self dim dtype": lambda x, dim, dtype: x.cumsum(dim, dtype=dtype),
    "expand self size implicit": lambda x, size, implicit: x.expand(size, implicit=implicit),
    "resize_ self size memory_format": lambda x, size, format: x.resize_(size, memory_format=format),
    "sum self dtype": lambda x, dtype: x.sum(dtype=dtype),
    "sum.dim_IntList self dim keepdim dtype": lambda x, dim, keepdim, dtype: x.sum(dim, keepdim, dtype=dtype),
    "ones size dtype layout device pin_memory": lambda size, dtype, layout, device, pin: torch.ones(
        size, dtype=dtype, layout=layout, device=device, pin_memory=pin
    ),
    "full size fill_value dtype layout device pin_memory": lambda size, value, dtype, layout, device, pin: torch.full(
        size, value, dtype=dtype, layout=layout, device=device, pin_memory=pin
    ),
    "to.dtype_layout self dtype layout device pin_memory non_blocking copy memory_format": _to,
}


def find(name: str) -> Callable[..., Any] | None:
    if name in METHODS:
        method: Callable[..., Any] = getattr(torch.Tensor, name.partition(" ")[0].partition(".")[0])
        return method
    return ADAPTERS.get(name)
