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
    found = re.search(r"^cuda\b.*= *(.+)$", version_text(), re.MULTILINE)
    return ast.literal_eval(found[1]) if found else None
