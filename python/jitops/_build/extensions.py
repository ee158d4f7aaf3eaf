"""`CUDAExtension` and `CppExtension`, and what a setuptools extension means as a recipe."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jitops._build import flags, installed_torch
from jitops._build.recipe import Recipe

if TYPE_CHECKING:
    from setuptools import Extension
    from setuptools.command.build_ext import build_ext


def CppExtension(name: str, sources: Sequence[str], *args: Any, **kwargs: Any) -> "Extension":
    """A `setuptools.Extension` that uses torch's C++ API. `BuildExtension` builds it."""
    from setuptools import Extension

    extension = Extension(name, list(sources), *args, **kwargs | {"language": "c++"})
    # As torch's function does. Nothing links it: it only says which API the sources use.
    extension.libraries = [*extension.libraries, "torch"]
    return extension


def CUDAExtension(name: str, sources: Sequence[str], *args: Any, **kwargs: Any) -> "Extension":
    """The same, for sources that include .cu files. `extra_compile_args` may be a dict with "cxx" and "nvcc"."""
    kwargs = {key: value for key, value in kwargs.items() if key not in ("dlink", "dlink_libraries")}
    return CppExtension(name, sources, *args, **kwargs)


def uses_torch(extension: "Extension") -> bool:
    """Plain and Cython extensions are left to setuptools."""
    suffixes = {Path(source).suffix for source in extension.sources}
    torch = installed_torch.folder()
    has_headers = torch is not None and any(Path(folder).is_relative_to(torch) for folder in extension.include_dirs)
    return ".pyx" not in suffixes and (".cu" in suffixes or "torch" in extension.libraries or has_headers)


def recipe_of(extension: "Extension", command: "build_ext") -> Recipe:
    # The command's own lists come from its options and from setup.cfg.
    macros = [*(command.define or ()), *extension.define_macros]
    common = [f"-D{name}" if value is None else f"-D{name}={value}" for name, value in macros]
    common += [f"-U{name}" for name in (*(command.undef or ()), *extension.undef_macros)]
    common += [f"-I{folder}" for folder in (*extension.include_dirs, *command.include_dirs)]

    extra: Any = extension.extra_compile_args
    cxx, nvcc = (extra.get("cxx", ()), extra.get("nvcc", ())) if isinstance(extra, dict) else (extra, extra)
    # torch compiles C++ files with the flags that built Python, of which only NDEBUG matters.
    cxx = ["-DNDEBUG", *_variable("CPPFLAGS"), *(_variable("CXXFLAGS") or _variable("CFLAGS")), *common, *cxx]
    nvcc = [*_variable("NVCC_PREPEND_FLAGS"), *common, *nvcc, *_variable("NVCC_APPEND_FLAGS")]

    link = [*extension.extra_objects, *_variable("LDFLAGS")]
    link += [f"-L{folder}" for folder in (*extension.library_dirs, *command.library_dirs)]
    for folder in (*extension.runtime_library_dirs, *command.rpath):
        link += ["-Xlinker", f"-rpath={folder}"]
    link += [f"-l{name}" for name in (*extension.libraries, *command.libraries)]
    link += extension.extra_link_args

    sources = [Path(source).absolute() for source in extension.sources]
    words = ([os.fspath(flag) for flag in each] for each in (cxx, nvcc, link))
    return Recipe(extension.name.rpartition(".")[2], Path.cwd(), sources, *words)


def _variable(name: str) -> list[str]:
    return flags.split(os.environ.get(name, ""))
