"""`BuildExtension`, the `build_ext` command of setuptools that builds with jitops."""

import contextlib
from collections.abc import Iterator, Sequence
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from typing import Any

from setuptools import Extension
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError

from jitops._build import BuildError, UnsupportedLibraryError, notices, store
from jitops._build.builder import build
from jitops._build.extensions import recipe_of, uses_torch
from jitops._build.refusing import refusing_module


class BuildExtension(build_ext):  # type: ignore[misc]
    """Builds `CUDAExtension`s and `CppExtension`s with jitops, and any others as setuptools does."""

    @classmethod
    def with_options(cls, **options: Any) -> type["BuildExtension"]:
        """A subclass with these options. `no_python_abi_suffix=True` names a module NAME.so, not NAME.abi3.so."""

        def initialise(self: BuildExtension, *args: Any, **kwargs: Any) -> None:
            cls.__init__(self, *args, **kwargs | options)

        return type(cls.__name__, (cls,), {"__init__": initialise})

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.no_python_abi_suffix = kwargs.get("no_python_abi_suffix", False)
        self.use_ninja = kwargs.get("use_ninja", True)  # unused, but subclasses read it
        self._refused: set[str] = set()

    def get_ext_filename(self, fullname: str) -> str:
        extension = self.ext_map.get(fullname)
        if extension is None or not self._is_ours(extension):
            return str(super().get_ext_filename(fullname))
        return str(Path(*fullname.split("."))) + (".so" if self.no_python_abi_suffix else ".abi3.so")

    def build_extensions(self) -> None:
        # All at once, to keep every core busy; but a subclass may change each extension just before its turn.
        if type(self).build_extension is BuildExtension.build_extension:
            required = [each for each in self.extensions if self._is_ours(each) and not each.optional]
            with _as_compile_errors(), contextlib.suppress(UnsupportedLibraryError):
                self._build(required if len(required) > 1 else [])
        build_ext.build_extensions(self)

    def build_extension(self, extension: Extension) -> None:
        if not self._is_ours(extension):
            # torch's command lets any extension give its flags as a dict.
            if not uses_torch(extension) and isinstance(flags := extension.extra_compile_args, dict):
                extension.extra_compile_args = flags.get("cxx", [])
            super().build_extension(extension)
            return
        with _as_compile_errors():
            built = self._build_or_refuse(extension)
        target = Path(self.get_ext_fullpath(extension.name))
        store.publish(built, target)
        _remove_other_builds(target)

    def copy_extensions_to_source(self) -> None:
        super().copy_extensions_to_source()
        for extension in filter(self._is_ours, self.extensions):
            _remove_other_builds(Path(self.get_ext_fullpath(extension.name)))

    def _is_ours(self, extension: Extension) -> bool:
        return uses_torch(extension)

    def _build(self, extensions: Sequence[Extension]) -> list[Path]:
        return build([recipe_of(extension, self) for extension in extensions])

    def _build_or_refuse(self, extension: Extension) -> Path:
        """A module that needs a library which jitops lacks fails alone, unless it leaves the package with none."""
        try:
            return self._build([extension])[0]
        except UnsupportedLibraryError as error:
            self._refused.add(extension.name)
            if extension.optional or all(each.name in self._refused for each in filter(self._is_ours, self.extensions)):
                raise
            reason = f"{extension.name} was not built: it needs {error.library}, which jitops does not support"
            notices.tell(reason)
            return refusing_module(extension.name, reason)


@contextlib.contextmanager
def _as_compile_errors() -> Iterator[None]:
    try:
        yield
    except BuildError as error:
        # setuptools prints this kind without a traceback, and forgives it in an optional extension.
        raise CompileError(f"jitops: {error}") from None


def _remove_other_builds(module: Path) -> None:
    """Python would import an earlier NAME.cpython-311-x86_64-linux-gnu.so in preference to NAME.abi3.so."""
    for suffix in EXTENSION_SUFFIXES:
        other = module.with_name(module.name.partition(".")[0] + suffix)
        if other != module and module.exists():
            other.unlink(missing_ok=True)
