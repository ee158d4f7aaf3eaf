"""Builds PyTorch C++ and CUDA extensions with no CUDA toolkit. It takes `torch.utils.cpp_extension`'s arguments."""

import typing as _typing

from jitops._build.extensions import CppExtension, CUDAExtension
from jitops._build.loading import load, load_inline

if _typing.TYPE_CHECKING:
    from jitops._build.command import BuildExtension

__all__ = ["BuildExtension", "CUDAExtension", "CppExtension", "load", "load_inline"]


def __getattr__(name: str) -> object:
    """`load` must not wait for setuptools to be imported."""
    if name != "BuildExtension":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from jitops._build.command import BuildExtension

    return BuildExtension


def __dir__() -> list[str]:
    return __all__
