"""`load` and `load_inline`."""

import filecmp
import importlib.util
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from jitops._build import BuildError, flags, store
from jitops._build.builder import build
from jitops._build.recipe import Recipe

StrPath = str | os.PathLike[str]

_modules: dict[Path, ModuleType] = {}


def load(
    name: str,
    sources: StrPath | Sequence[StrPath],
    extra_cflags: Sequence[str] | None = None,
    extra_cuda_cflags: Sequence[str] | None = None,
    extra_sycl_cflags: Sequence[str] | None = None,
    extra_ldflags: Sequence[str] | None = None,
    extra_include_paths: Sequence[StrPath] | None = None,
    build_directory: StrPath | None = None,
    verbose: bool = False,
    with_cuda: bool | None = None,
    with_sycl: bool | None = None,
    is_python_module: bool = True,
    is_standalone: bool = False,
    keep_intermediates: bool = True,
) -> Any:
    """Builds an extension, unless it is in the cache, and loads it. The arguments are those of torch's `load`.

    Args:
        name: The module's name, and the value of TORCH_EXTENSION_NAME.
        sources: C++, C and CUDA files.
        extra_cflags: Flags for C++ and C files.
        extra_cuda_cflags: nvcc's flags for .cu files. Those that cannot change a result are ignored.
        extra_ldflags: The linker's flags. Libraries of torch's and CUDA's are left out.
        extra_include_paths: Folders of headers.
        build_directory: Gets a copy of the module, as NAME.so. The work is done in jitops' cache.
        verbose: Shows progress from the start. A slow build always shows it.
        is_python_module: If false, the library is only loaded into the process.

    Returns:
        The module, which is also put in `sys.modules`; or the library's path, if `is_python_module` is false.

    Raises:
        RuntimeError: The extension cannot be built.
    """
    check_supported(with_sycl, is_standalone)
    recipe = recipe_for(name, sources, extra_cflags, extra_cuda_cflags, extra_ldflags, extra_include_paths)
    (path,) = build([recipe], verbose)
    if build_directory:
        copy = Path(build_directory, f"{name}.so")
        if not (copy.is_file() and filecmp.cmp(path, copy, shallow=False)):
            store.publish(path, copy)
    return open_module(name, path, is_python_module)


def load_inline(
    name: str,
    cpp_sources: str | Sequence[str],
    cuda_sources: str | Sequence[str] | None = None,
    sycl_sources: str | Sequence[str] | None = None,
    functions: str | Sequence[str] | Mapping[str, str] | None = None,
    extra_cflags: Sequence[str] | None = None,
    extra_cuda_cflags: Sequence[str] | None = None,
    extra_sycl_cflags: Sequence[str] | None = None,
    extra_ldflags: Sequence[str] | None = None,
    extra_include_paths: Sequence[StrPath] | None = None,
    build_directory: StrPath | None = None,
    verbose: bool = False,
    with_cuda: bool | None = None,
    with_sycl: bool | None = None,
    is_python_module: bool = True,
    with_pytorch_error_handling: bool = True,
    keep_intermediates: bool = True,
    use_pch: bool = False,
    no_implicit_headers: bool = False,
) -> Any:
    """Like `load`, but the sources are text. The arguments are those of torch's `load_inline`.

    Args:
        cpp_sources: Joined into main.cpp, after `#include <torch/extension.h>`.
        cuda_sources: Joined into cuda.cu, after torch's and CUDA's headers.
        functions: The names of C++ functions to bind, or a dict from names to docstrings.
        no_implicit_headers: Leaves out those #include lines.
    """
    check_supported(with_sycl or bool(sycl_sources), is_standalone=False)
    files = {"main.cpp": (["torch/extension.h"], [*_listed(cpp_sources), *_bindings(functions)])}
    if cuda_sources:
        files["cuda.cu"] = ["torch/types.h", "cuda.h", "cuda_runtime.h"], _listed(cuda_sources)
    with store.scratch_folder() as folder:
        for file, (headers, texts) in files.items():
            includes = [] if no_implicit_headers else [f"#include <{header}>" for header in headers]
            (folder / file).write_text("\n".join([*includes, *texts, ""]), "utf-8")
        return load(
            name,
            [folder / file for file in files],
            extra_cflags,
            extra_cuda_cflags,
            extra_ldflags=extra_ldflags,
            # torch writes the sources there, so they can include what lies beside them.
            extra_include_paths=[*_listed(extra_include_paths), *_listed(build_directory)],
            build_directory=build_directory,
            verbose=verbose,
            is_python_module=is_python_module,
        )


def check_supported(with_sycl: bool | None, is_standalone: bool) -> None:
    if with_sycl:
        raise BuildError("jitops does not build SYCL; use torch.utils.cpp_extension")
    if is_standalone:
        raise BuildError(
            "jitops does not build standalone programs, which need libtorch; use torch.utils.cpp_extension"
        )


def recipe_for(name: str, sources: Any, cxx_flags: Any, nvcc_flags: Any, link_flags: Any, folders: Any) -> Recipe:
    if not (isinstance(name, str) and name.isascii() and name.isidentifier()):
        raise ValueError(f"an extension's name must be a C identifier, got {name!r}")
    paths = [Path(source).absolute() for source in _listed(sources)]
    root = Path(os.path.commonpath([path.parent for path in paths] or [Path.cwd()]))
    includes = [f"-I{os.fspath(folder)}" for folder in _listed(folders)]
    return Recipe(
        name, root, paths, [*includes, *_words(cxx_flags)], [*includes, *_words(nvcc_flags)], _words(link_flags)
    )


def open_module(name: str, path: Path, is_python_module: bool) -> Any:
    from jitops._extension.library import failures

    earlier = len(failures)
    opened = _open(name, path, is_python_module)
    if failures[earlier:]:
        raise ImportError(f"the extension {name} cannot register its operators: {failures[earlier]}")
    return opened


def _open(name: str, path: Path, is_python_module: bool) -> Any:
    if not is_python_module:
        import torch

        torch.ops.load_library(str(path))
        return str(path)
    if path not in _modules:
        # The real pybind11 would answer a name that it has seen with that earlier module.
        is_remembered = (
            any(each.__name__ == name for each in _modules.values()) and b"__pybind11_module_cache" in path.read_bytes()
        )
        spec = importlib.util.spec_from_file_location(f"_{path.stem}.{name}" if is_remembered else name, path)
        assert spec is not None
        assert spec.loader is not None
        module = importlib.util.module_from_spec(spec)
        module.__name__ = name
        spec.loader.exec_module(module)
        _modules[path] = module
    # Some callers drop the result, and import the name.
    sys.modules[name] = _modules[path]
    return _modules[path]


def _listed(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | os.PathLike) else list(value or ())


def _words(given: Iterable[str] | None) -> list[str]:
    """torch hands these to a shell, so authors write "-Xptxas -O3" as one flag, and escape their quotes."""
    words = []
    for flag in map(os.fspath, _listed(given)):
        is_path = os.access(flag[2:] if flag.startswith(("-I", "-L")) else flag, os.F_OK)
        words += [flag] if is_path else flags.split(flag)
    return words


def _bindings(functions: str | Sequence[str] | Mapping[str, str] | None) -> list[str]:
    if functions is None:
        return []
    if not isinstance(functions, str | Sequence | Mapping):
        raise ValueError(f"functions must be a list or a dict, got {type(functions).__name__}")
    docstrings = functions if isinstance(functions, Mapping) else {name: name for name in _listed(functions)}
    lines = [f"m.def({_literal(name)}, {name}, {_literal(text)});" for name, text in docstrings.items()]
    return ["PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {", *lines, "}"]


def _literal(text: str) -> str:
    is_plain = range(ord(" "), ord("~") + 1).__contains__
    return '"{}"'.format("".join(chr(c) if is_plain(c) and c not in b'"\\' else f"\\{c:03o}" for c in text.encode()))
