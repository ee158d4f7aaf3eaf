from contextlib import contextmanager
from dataclasses import dataclass

import pytest
import torch

from jitops import _native

FLOAT_DTYPES = [torch.float16, torch.bfloat16, torch.float32, torch.float64]


@dataclass(frozen=True)
class Backend:
    name: str
    device: str
    flags: int = 0
    marks: tuple = ()

    @property
    def is_cpu(self):
        """The emulator is not: it answers as a GPU does."""
        return self.name == "cpu"

    @property
    def is_emulator(self):
        return bool(self.flags & _native.EMULATE)

    @property
    def sms(self):
        """On which the choice of a tuned kernel depends. The emulator claims three."""
        return 3 if self.device == "cpu" else torch.cuda.get_device_properties(0).multi_processor_count

    def __call__(self, values, dtype=None):
        """Puts values where this backend wants them."""
        return torch.as_tensor(values, dtype=dtype).to(self.device)


BACKENDS = [
    Backend("cpu", "cpu"),
    Backend("emulator", "cpu", _native.EMULATE, (pytest.mark.compiler,)),
    Backend("emulator-generic", "cpu", _native.EMULATE | _native.GENERIC_ONLY, (pytest.mark.compiler,)),
    Backend("gpu", "cuda", 0, (pytest.mark.gpu,)),
    Backend("gpu-generic", "cuda", _native.GENERIC_ONLY, (pytest.mark.gpu,)),
]

# For operators that have one set of GPU kernels.
without_generic = pytest.mark.parametrize(
    "backend",
    [pytest.param(each, id=each.name, marks=each.marks) for each in BACKENDS if not each.flags & _native.GENERIC_ONLY],
    indirect=True,
)


# For one particular tuned kernel.
tuned_only = pytest.mark.parametrize(
    "backend",
    [pytest.param(each, id=each.name, marks=each.marks) for each in BACKENDS if each.name in ("emulator", "gpu")],
    indirect=True,
)


@contextmanager
def running(candidate):
    """Uses the candidate "TOPIC: NAME" even where another would be faster, and checks that it ran."""
    _native.watch_choices(candidate)
    try:
        yield
    finally:
        chosen = [f"{each['topic']}: {each['chosen']}" for each in _native.watch_choices(None)]
    assert candidate in chosen


def relaid(tensor, layout):
    """The same values with other strides. NaN fills the gaps, so that a stray read shows."""
    if layout == "contiguous":
        return tensor.contiguous()
    if layout == "channels_last":
        return tensor.contiguous(memory_format=torch.channels_last)
    if layout == "transposed":
        return tensor.transpose(-1, -2).contiguous().transpose(-1, -2)
    gap = float("nan") if tensor.is_floating_point() else -1
    if layout == "misaligned":
        return tensor.new_full((tensor.numel() + 1,), gap)[1:].view(tensor.shape).copy_(tensor)
    assert layout == "sliced"
    larger = tensor.new_full([2 * size + 1 for size in tensor.shape], gap)
    return larger[(slice(1, None, 2),) * tensor.ndim].copy_(tensor)


def assert_rounded_from(got, exact, *, atol=1e-4):
    """`got` must be the float64 result, computed in float32 or wider and rounded once."""
    rtol = max(torch.finfo(got.dtype).eps * 0.51, 1e-5)
    if got.dtype == torch.float64:
        rtol, atol = 1e-10, 1e-10
    torch.testing.assert_close(got.detach().cpu().double(), exact.detach().cpu(), rtol=rtol, atol=atol, equal_nan=True)
