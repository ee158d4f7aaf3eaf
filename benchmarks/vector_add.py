"""Adding two torch vectors with a kernel of one's own, in jitops and in CuPy."""

from collections.abc import Callable

import torch

Add = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]


def operands() -> tuple[torch.Tensor, torch.Tensor]:
    return torch.randn(1000, device="cuda"), torch.randn(1000, device="cuda")


def with_jitops() -> Add:
    import jitops

    return jitops.op("add(a: T[N], b: T[N]) -> (c: T[N])", "c(n) = a(n) + b(n);")


def with_cupy() -> Add:
    """As lean as it can be: it checks nothing, and ignores torch's current stream."""
    import cupy

    kernel = cupy.RawKernel(
        """extern "C" __global__ void add(const float* a, const float* b, float* c, long count) {
          const long n = long(blockIdx.x) * blockDim.x + threadIdx.x;
          if (n < count) c[n] = a[n] + b[n];
        }""",
        "add",
    )

    def add(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
        c, count = torch.empty_like(a), a.numel()
        kernel(((count + 255) // 256,), (256,), (a.data_ptr(), b.data_ptr(), c.data_ptr(), count))
        return c

    return add


DEFINE = {"jitops": with_jitops, "cupy": with_cupy}
