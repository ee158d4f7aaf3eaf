"""jitops.load."""

import contextlib
import functools
import operator
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from jitops import _native
from jitops._authoring.sources import encoded
from jitops._frameworks import library_of

Path = str | os.PathLike[str]


def load(path: Path, *, include_dirs: Sequence[Path] = (), defines: Mapping[str, object] | None = None) -> "Kernels":
    """Takes the kernels of an existing CUDA file, and skips its host code. docs/kernels.md is the guide.

    Args:
        path: A `.cu` or `.cuh` file. It and its includes are read now; each kernel compiles at its first launch.
        include_dirs: Where to look for includes, after the including file's own folder.
        defines: Macros, as nvcc's `-D` gives them. A value of None means 1.
    """
    folders = [include_dirs] if isinstance(include_dirs, (str, os.PathLike)) else include_dirs
    macros = [f"{name}={_cpp_text(1 if value is None else value)}" for name, value in (defines or {}).items()]
    file = _native.LoadedFile(
        os.fsencode(path), [*map(os.fsencode, folders)], [encoded("a define", each) for each in macros]
    )
    return Kernels(file, os.fspath(path))


class Kernel:
    """`kernel[blocks, threads](*arguments)` launches it. A third item gives bytes of shared memory."""

    def __init__(
        self, file: _native.LoadedFile, name: str, parameters: list[dict[str, Any]], given: dict[str, str]
    ) -> None:
        self._file, self._name, self._parameters, self._given = file, name, parameters, given
        self._native: _native.LoadedKernel | None = None
        # Taken now if it can be, so that prebuild sees it.
        with contextlib.suppress(TypeError):
            self._native = self._take()

    def template(self, /, *arguments: object, **named: object) -> "Kernel":
        """The kernel with these template arguments: dtypes, ints, bools, or C++ names as str.

        If one type parameter remains, it follows the first floating tensor of each launch.
        """
        names = [each["name"] for each in self._parameters]
        if len(arguments) > len(names) or not named.keys() <= set(names[len(arguments) :]):
            raise TypeError(f"{self._name}: its template parameters are ({', '.join(names)})")
        given = {name: _cpp_text(value) for name, value in (dict(zip(names, arguments, strict=False)) | named).items()}
        return Kernel(self._file, self._name, self._parameters, self._given | given)

    def __getitem__(self, launch: tuple[Any, ...]) -> Callable[..., None]:
        if not isinstance(launch, tuple) or len(launch) not in (2, 3):
            raise TypeError(
                f"{self._name}: launch it as kernel[blocks, threads](...) or kernel[blocks, threads, shared_bytes](...)"
            )
        sizes = (
            *self._three("blocks", launch[0]),
            *self._three("threads", launch[1]),
            *self._three("shared memory", launch[2:] or 0)[:1],
        )
        return functools.partial(_launch, self._name, self._native or self._take(), sizes)

    def __repr__(self) -> str:
        return f"<jitops kernel {self._name}>"

    def _three(self, what: str, sizes: Any) -> list[int]:
        items = sizes if isinstance(sizes, (tuple, list)) else (sizes,)
        if not 1 <= len(items) <= 3 or not all(hasattr(size, "__index__") and abs(size) < 2**63 for size in items):
            raise TypeError(f"{self._name}: {what} must be one to three 64-bit ints, got {sizes!r}")
        return [*map(operator.index, items), 1, 1][:3]

    def _take(self) -> _native.LoadedKernel:
        stated = list(self._parameters)
        while stated and stated[-1]["has_default"] and stated[-1]["name"] not in self._given:
            stated.pop()
        missing = [each for each in stated if each["name"] not in self._given]
        if len(missing) > 1 or (missing and not missing[0]["is_type"]):
            types = [each for each in missing if each["is_type"]]
            needed = [f"{each['name']}=..." for each in missing if [each] != types]
            raise TypeError(f"{self._name}: give its template arguments, as in .template({', '.join(needed)})")
        texts = [self._given.get(each["name"]) for each in stated]
        arguments = [None if text is None else encoded("a template argument", text) for text in texts]
        return self._file.kernel(encoded("a kernel's name", self._name), arguments)


class Kernels:
    """A file's kernels: `kernels.name`, or `kernels["space::name"]` where namespaces share a name."""

    def __init__(self, file: _native.LoadedFile, path: str) -> None:
        self._file, self._path = file, path
        self._kernels: dict[str, Kernel] = {}
        for each in sorted(file.description["kernels"], key=lambda each: not each["template"]):
            # A template's specialisations have its name, and no parameters.
            if each["name"] not in self._kernels:
                self._kernels[each["name"]] = Kernel(file, each["name"], each["template"], {})

    def __getitem__(self, name: str) -> Kernel:
        found = [name] if name in self._kernels else [each for each in self._kernels if each.endswith(f"::{name}")]
        if len(found) == 1:
            return self._kernels[found[0]]
        if found:
            raise KeyError(f"{name} is ambiguous in {self._path}; write kernels[{found[0]!r}], or another of {found}")
        if self._file.description["has_unlisted"]:
            return Kernel(self._file, name, [], {})
        raise KeyError(f"{self._path} has no kernel named {name}; it has {', '.join(self._kernels) or 'none'}")

    def __getattr__(self, name: str) -> Kernel:
        if name.startswith("_") and name not in vars(self).get("_kernels", ()):
            raise AttributeError(name)
        try:
            vars(self)[name] = kernel = self[name]
        except KeyError as error:
            raise AttributeError(error.args[0]) from None
        return kernel

    def __iter__(self) -> Iterator[str]:
        return iter(self._kernels)

    def __dir__(self) -> list[str]:
        return [name.rpartition("::")[2] for name in self._kernels]

    def __repr__(self) -> str:
        return f"<jitops kernels of {self._path}: {', '.join(self._kernels)}>"


def _launch(name: str, kernel: _native.LoadedKernel, sizes: tuple[int, ...], /, *arguments: Any) -> None:
    first = next((each for each in arguments if hasattr(each, "__dlpack__")), None)
    kernel.launch(library_of(name, first).framework, sizes, arguments)


def _cpp_text(value: object) -> str:
    """A dtype becomes its name, such as float16, which the runtime spells in C++."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(getattr(value, "__name__", value)).removeprefix("torch.")
