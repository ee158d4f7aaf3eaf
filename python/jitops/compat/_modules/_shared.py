"""What compiled extensions have in common."""

from collections.abc import Callable
from typing import Any, NoReturn

from torch import Tensor

from jitops import _native
from jitops._frameworks.torch import framework
from jitops.compat._errors import StandInValueError, as_stand_in_error


class Launcher:
    """One of the runtime's operators, called as an extension is: unseen by autograd, which the caller owns."""

    def __init__(self, name: str) -> None:
        self._native = _native.Operator(name)

    def __call__(self, *arguments: Any, out: tuple[Tensor | None, ...] = ()) -> Any:
        """Overwrites the tensors in `out`, whatever their strides, and allocates the other outputs."""
        try:
            return self._native.fill(framework, arguments, out)
        except (ValueError, TypeError) as error:
            raise as_stand_in_error(error) from None


def batch_and_plane(features: Tensor) -> tuple[int, int, int]:
    """The sizes that a pooling's backward pass cannot tell from the pooled gradient."""
    if features.ndim != 4:
        raise StandInValueError(f"grad_input must have shape [N, C, H, W], got {list(features.shape)}")
    batch, _, height, width = features.shape
    return batch, height, width


def placeholders(extension: str) -> Callable[[str], Callable[..., NoReturn]]:
    """A module's `__getattr__`. Packages check on import for functions that most programs never call."""

    def look_up(name: str) -> Callable[..., NoReturn]:
        if name.startswith("_"):
            raise AttributeError(f"jitops' stand-in for {extension} has no attribute {name!r}")

        def refuse(*_arguments: object, **_keywords: object) -> NoReturn:
            raise NotImplementedError(f"{name}: jitops' stand-in for {extension} lacks this; it needs the real build")

        refuse.__name__ = refuse.__qualname__ = name
        return refuse

    return look_up
