"""What the layers of a call tell each other, in one thread."""

import contextlib
import threading
from collections.abc import Iterator


class _Context(threading.local):
    # Where the call in progress runs. torch's C++ asks for temporaries "on the CPU" whichever that is.
    gpu: int | None = None
    # Inside a CPU kernel, tensors admit to being on the CPU.
    is_unmasked = False


context = _Context()


@contextlib.contextmanager
def entered(gpu: int | None, is_unmasked: bool = False) -> Iterator[None]:
    saved = context.gpu, context.is_unmasked
    context.gpu, context.is_unmasked = gpu, is_unmasked
    try:
        yield
    finally:
        context.gpu, context.is_unmasked = saved
