"""Code that would reach for a real GPU on hearing that a tensor is on one."""

from collections.abc import Sequence
from typing import Any

import torch
from torch._subclasses.fake_tensor import FakeTensorConverter
from torch.nn.parallel import _functions, comm

from jitops._authoring import loading
from jitops._emulate import streams
from jitops._emulate.context import entered


def install() -> None:
    vars(torch.backends.cudnn).update(is_available=lambda: False, is_acceptable=lambda _: False, version=lambda: None)
    vars(comm)["scatter"] = _scatter
    vars(_functions)["_get_stream"] = streams.Stream
    # Its launches do not pass the dispatcher, where other kernels are shown the CPU.
    _show_the_cpu(loading, "_launch")
    # Autograd aborts on a fake CUDA tensor with no GPU. So fakes are on the CPU, and opcheck must not mind.
    _show_the_cpu(FakeTensorConverter, "from_real_tensor")
    _show_the_cpu(torch._prims_common, "compare_tensor_meta")


def _show_the_cpu(owner: Any, name: str) -> None:
    setattr(owner, name, entered(None, is_unmasked=True)(getattr(owner, name)))


def _scatter(
    tensor: torch.Tensor,
    devices: Sequence[Any],
    chunk_sizes: Sequence[int] | None = None,
    dim: int = 0,
    streams: Any = None,
) -> tuple[torch.Tensor, ...]:
    """How nn.DataParallel hands out its inputs."""
    chunks = tensor.split(list(chunk_sizes), dim) if chunk_sizes else tensor.chunk(len(devices), dim)
    return tuple(chunk.to(device) for chunk, device in zip(chunks, devices, strict=False))
