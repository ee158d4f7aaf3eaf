"""What mmcv and mmdetection 1.x print about their build when training starts."""

from jitops import _native

__all__ = ["get_compiler_version", "get_compiling_cuda_version"]


def get_compiler_version() -> str:
    return f"jitops {_native.version}"


def get_compiling_cuda_version() -> str:
    return "chosen at run time"
