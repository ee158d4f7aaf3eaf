"""What a build needs to know of torch, found without importing it."""

import ast
import functools
import importlib.util
import re
from pathlib import Path


@functools.cache
def folder() -> Path | None:
    spec = importlib.util.find_spec("torch")
    return Path(spec.origin).parent if spec and spec.origin else None


@functools.cache
def version_text() -> str:
    """The source of `torch.version`."""
    package = folder()
    return (package / "version.py").read_text("utf-8") if package else ""


@functools.cache
def cuda_version() -> str | None:
    """`torch.version.cuda`, such as "12.8"."""
    return _version_of("cuda")


def is_for_rocm() -> bool:
    return _version_of("hip") is not None


def _version_of(name: str) -> str | None:
    found = re.search(rf"^{name}\b.*= *(.+)$", version_text(), re.MULTILINE)
    return ast.literal_eval(found[1]) if found else None
