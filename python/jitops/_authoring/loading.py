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
_STRUCTS = (dict, tuple, list)


def load(path: Path, *, include_dirs: Sequence[Path] = (), defines: Mapping[str, object] | None = None) -> "Kernels":
    """Takes the kernels of an existing CUDA file, and skips its host code. docs/load.md is the guide.

    Args:
        path: A `.cu` or `.cuh` file. It and its includes are read now; each kernel compiles at its first launch.
        include_dirs: Where to look for includes, after the including file's own folder.
        defines: Macros, as nvcc's `-D` gives them. A value of None means 1, and a dtype its C++ type.
    """
    if defines and not isinstance(defines, Mapping):
        raise TypeError(f"jitops.load: defines must be a dict from names to values, got {type(defines).__name__}")
    folders = [include_dirs] if isinstance(include_dirs, (str, os.PathLike)) else include_dirs
    macros = [encoded("a define", f"{name}={_macro_text(value)}") for name, value in (defines or {}).items()]
    return Kernels(_File(os.fspath(path), [os.fspath(folder) for folder in folders], macros))


class _File:
    """A pickle of it holds what it was loaded from, as that was given, and not the text."""

    def __init__(self, path: str, include_dirs: list[str], macros: list[bytes]) -> None:
        self.path = path
        self.native = _native.LoadedFile(os.fsencode(path), [*map(os.fsencode, include_dirs)], macros)
        self._arguments = path, include_dirs, macros

    def __reduce__(self) -> tuple[Any, ...]:
        return _File, self._arguments

    def __deepcopy__(self, _memo: object) -> "_File":
        return self


class Kernel:
    """`kernel[blocks, threads](*arguments)` launches it. A third item gives bytes of shared memory."""

    def __init__(self, file: _File, name: str, parameters: list[dict[str, Any]], given: dict[str, str]) -> None:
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

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle_kernel, (self._file, self._name, self._given)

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
        return self._file.native.kernel(encoded("a kernel's name", self._name), arguments)


class Kernels:
    """A file's kernels: `kernels.name`, or `kernels["space::name"]` where namespaces share a name."""

    def __init__(self, file: _File) -> None:
        self._file, self._path = file, file.path
        self._kernels: dict[str, Kernel] = {}
        self._real_names = {each["written"]: each["name"] for each in file.native.description["kernels"]}
        for each in sorted(file.native.description["kernels"], key=lambda each: not each["template"]):
            # A template's specialisations have its name, and no parameters.
            if each["name"] not in self._kernels:
                self._kernels[each["name"]] = Kernel(file, each["name"], each["template"], {})

    def __getitem__(self, name: str) -> Kernel:
        found = [name] if name in self._kernels else [each for each in self._kernels if each.endswith(f"::{name}")]
        found = found or [real for written, real in self._real_names.items() if f"::{written}".endswith(f"::{name}")]
        if len(found) == 1:
            return self._kernels[found[0]]
        if found:
            raise KeyError(f"{name} is ambiguous in {self._path}; write kernels[{found[0]!r}], or another of {found}")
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

    def __reduce__(self) -> tuple[Any, ...]:
        return Kernels, (self._file,)


def _unpickle_kernel(file: _File, name: str, given: dict[str, str]) -> Kernel:
    """Users' pickles name this, _File and Kernels, so their names and arguments must stay."""
    return Kernels(file)[name].template(**given)


def _launch(name: str, kernel: _native.LoadedKernel, sizes: tuple[int, ...], /, *arguments: Any) -> None:
    places: tuple[tuple[int, bytes], ...] = ()
    if any(isinstance(each, _STRUCTS) for each in arguments):
        fields = {(at, path): value for at, each in enumerate(arguments) for path, value in _fields(name, each, b"")}
        places, arguments = tuple(fields), tuple(fields.values())
    first = next((each for each in arguments if hasattr(each, "__dlpack__")), None)
    if first is None:
        raise TypeError(f"{name}: expected a tensor among the arguments, whose device says where to run")
    kernel.launch(library_of(name, first).framework, sizes, arguments, places)


def _fields(name: str, value: Any, path: bytes) -> Iterator[tuple[bytes, Any]]:
    """The numbers and tensors in a struct, each with a path such as .size.0."""
    if not isinstance(value, _STRUCTS):
        yield path, value
    elif not value or path.count(b".") > 32:
        raise TypeError(f"{name}: a struct or an array cannot be empty, or hold itself")
    else:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _fields(name, item, path + encoded("a field's name", f".{key}"))


def _macro_text(value: object) -> str:
    """The runtime knows a dtype by the @ before its name."""
    is_dtype = hasattr(value, "itemsize") and (isinstance(value, type) or not hasattr(value, "item"))
    return ("@" if is_dtype else "") + _cpp_text(1 if value is None else value)


def _cpp_text(value: object) -> str:
    """A dtype becomes its name, such as float16, which the runtime spells in C++."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(getattr(value, "__name__", value)).removeprefix("torch.")
