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
def cuda_version() -> str | None:
    """`torch.version.cuda`, such as "12.8"."""
    package = folder()
    found = package and re.search(r"^cuda\b.*= *(.+)$", (package / "version.py").read_text("utf-8"), re.MULTILINE)
    return ast.literal_eval(found[1]) if found else None
