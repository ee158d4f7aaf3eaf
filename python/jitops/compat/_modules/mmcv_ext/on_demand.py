"""The functions of `mmcv._ext` that jitops has no operator for, built from the sources that mmcv-lite ships."""

import functools
import importlib.util
import re
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from jitops import _native
from jitops.compat._modules._shared import placeholders

_NAME = "jitops_mmcv_ext"


def built_on_demand(name: str) -> Callable[..., Any]:
    """The module's `__getattr__`. mmcv looks up every function on import, so only a call may start the build."""
    refuse = placeholders("mmcv._ext")(name)

    @functools.cache
    def find() -> Any:
        folder = _source_folder()
        if folder is None or not re.search(rf'"{re.escape(name)}"', (folder / "pytorch/pybind.cpp").read_text("utf-8")):
            refuse()
        return getattr(sys.modules.get(_NAME) or _built(folder, name), name)

    def function(*arguments: Any, **keywords: Any) -> Any:
        return find()(*arguments, **keywords)

    function.__name__ = function.__qualname__ = name
    return function


def _source_folder() -> Path | None:
    spec = importlib.util.find_spec("mmcv")
    folder = Path(spec.origin).parent / "ops" / "csrc" if spec and spec.origin else None
    return folder if folder and (folder / "pytorch" / "pybind.cpp").is_file() else None


def _built(folder: Path, wanted: str) -> Any:
    """As mmcv's setup.py builds it for CUDA."""
    from jitops._build import BuildError, loading
    from jitops._build.builder import build

    patterns = ("pytorch/*.cpp", "pytorch/cpu/*.cpp", "pytorch/cuda/*.cu", "pytorch/cuda/*.cpp")
    sources = [path for pattern in patterns for path in sorted(folder.glob(pattern))]
    includes = [folder / "pytorch", folder / "common", folder / "common" / "cuda"]
    # setuptools passes NDEBUG, without which some of mmcv's assertions fail on good input.
    recipe = loading.recipe_for(_NAME, sources, ["-DMMCV_WITH_CUDA", "-DNDEBUG"], ["-DMMCV_WITH_CUDA"], [], includes)
    try:
        (path,) = build([recipe._replace(root=folder)], purpose=f"mmcv's operators, once, for {wanted}")
    except BuildError as error:
        if shutil.which(_native.host_compiler()[0]):
            raise
        raise NotImplementedError(f"{wanted}: jitops' stand-in for mmcv._ext lacks this, and {error}") from None
    return loading.open_module(_NAME, path, is_python_module=True)
