"""Sorts the flags that were written for g++ or nvcc into those that matter here, and drops the rest."""

import os
import re
import shlex
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from jitops._build import BuildError, installed_torch, notices, portable

_MACRO_NAME = re.compile(r"[^\W\d][\w$]*(\([\w\s,.]*\))?")
# These configure the standard library, which the precompiled header has read before the user's macros are defined.
_STANDARD_LIBRARY_MACRO = re.compile(r"_GLIBCXX_|_LIBCPP_")

_HOST_FLAG_WITH_VALUE = re.compile(r"(-D|-U|-I|-isystem|-iquote|-idirafter|-include|-Xpreprocessor|-x)(.*)", re.DOTALL)
_IGNORED_HOST_FLAG = re.compile(
    r"""-(W|O|M|g|l|L|fdiagnostics|fvisibility|fopenmp|flto|fno-lto|fuse-l|fmax-errors|f\w+-prefix-map).*
      | -(w|c|s|v|pipe|pthread|shared|pedantic.*|rdynamic|fPIC|fpic|fno-rtti|fno-exceptions|fwrapv|fpermissive)
      | -f(no-)?strict-(aliasing|overflow) | --?(expt|use_fast_math).*""",
    re.VERBOSE | re.DOTALL,
)

# Of nvcc's options, only those named in this file can change a result.
_NVCC_LONG_NAMES = {
    "define-macro": "D",
    "undefine-macro": "U",
    "include-path": "I",
    "system-include": "isystem",
    "pre-include": "include",
    "compiler-options": "Xcompiler",
}
_NVCC_PASSED_TO_HOST = ("D", "U", "I", "isystem", "include")
_NVCC_DEVICE_OPTIONS = ("ftz", "prec-div", "prec-sqrt", "fmad", "maxrregcount")
# Their values look like options.
_NVCC_OPTIONS_FOR_TOOLS = ("Xptxas", "ptxas-options", "Xlinker", "linker-options", "Xcudafe", "Xfatbin", "Xnvlink")


@dataclass
class Flags:
    prologue: list[str] = field(default_factory=list)  # #define and #undef lines
    forced_includes: list[str] = field(default_factory=list)
    include_folders: list[Path] = field(default_factory=list)
    late_include_folders: list[Path] = field(default_factory=list)
    code_generation: list[str] = field(default_factory=list)
    standard: int = 17
    optimization: str = "-O2"  # for a CPU kernel
    device_options: list[str] = field(default_factory=list)

    def search_path(self) -> list[Path]:
        variables = (os.environ.get(name, "") for name in ("CPATH", "CPLUS_INCLUDE_PATH"))
        inherited = [Path(each).absolute() for value in variables for each in value.split(os.pathsep) if each]
        folders = dict.fromkeys([*self.include_folders, *self.late_include_folders, *inherited])
        return [folder for folder in folders if not is_replaced_folder(folder)]

    def prologue_text(self) -> str:
        includes = [f'#include "{name}"' for name in self.forced_includes]
        # Blank lines keep a value that ends with a backslash from swallowing the next line.
        return "".join(f"{line}\n\n" for line in [*self.prologue, *includes])


def is_replaced_folder(folder: Path) -> bool:
    """Whether it holds torch's, CUDA's or Python's headers, rather than the user's."""
    torch = installed_torch.folder()
    if torch and folder.is_relative_to(torch):
        return True
    if folder == Path(sys.prefix, "include"):  # conda puts every package's headers there
        return False
    return any(os.access(folder / name, os.F_OK) for name in ("cuda_runtime_api.h", "ATen/ATen.h", "pyconfig.h"))


def split(text: str) -> list[str]:
    """Into words, as a shell would, but with nothing expanded or run."""
    try:
        return shlex.split(text)
    except ValueError as error:
        raise BuildError(f"cannot read the flag {text!r}: {str(error).lower()}") from None


def for_host(words: Iterable[str]) -> Flags:
    flags = Flags()
    _add_host_flags(flags, words)
    return flags


def for_nvcc(words: Iterable[str]) -> Flags:
    flags = Flags()
    rest = iter(words)
    for word in rest:
        found = re.fullmatch(r"-([DUI])=?(.*)", word, re.DOTALL) or re.fullmatch(
            r"--?([\w-]+)[= ]?(.*)", word, re.DOTALL
        )
        if found is None:
            continue  # the value of an option that is ignored, such as -gencode
        name, value = _NVCC_LONG_NAMES.get(found[1], found[1]), found[2]
        if name == "use_fast_math":
            flags.device_options.append("--use_fast_math")
        elif name in (*_NVCC_PASSED_TO_HOST, *_NVCC_DEVICE_OPTIONS, *_NVCC_OPTIONS_FOR_TOOLS, "Xcompiler", "std"):
            _add_nvcc_option(flags, name, value or _value_after(word, rest))
    return flags


def _add_nvcc_option(flags: Flags, name: str, value: str) -> None:
    if name in _NVCC_DEVICE_OPTIONS:
        if not re.fullmatch(r"\d+" if name == "maxrregcount" else "true|false", value):
            raise BuildError(f"nvcc's --{name} cannot be {value!r}")
        flags.device_options.append(f"--{name}={value}")
    elif name in _NVCC_PASSED_TO_HOST:
        is_list = name in "DU" and not re.search(r"""["'(]""", value)
        for item in re.split(r"(?<!\\),", value) if is_list else [value]:
            _add_host_flags(flags, [f"-{name}", item.replace("\\,", ",")])
    elif name == "Xcompiler":
        _add_host_flags(flags, [word for part in split(value) for word in part.split(",")])
    elif name == "std":
        _add_host_flags(flags, [f"-std={value}"])


def _add_host_flags(flags: Flags, words: Iterable[str]) -> None:
    rest = iter(words)
    for word in filter(str.strip, rest):
        if found := _HOST_FLAG_WITH_VALUE.fullmatch(word.lstrip()):
            _add_preprocessor_flag(flags, found[1], found[2].lstrip() or _value_after(word, rest))
        elif found := re.fullmatch(r"--?std=(?:c|gnu)(\+\+)?(\w+)", word):
            if found[1]:
                flags.standard = 20 if found[2].startswith("2") else 17
        elif word in ("-O3", "-Ofast"):
            flags.optimization = "-O3"
            flags.code_generation += ["-ffast-math"] * (word == "-Ofast")
        elif word.startswith("-Wp,"):
            _add_host_flags(flags, word.split(",")[1:])
        elif word in ("-l", "-L", "-Xlinker", "-MF", "-MT"):
            next(rest, None)
        elif word in ("-B", "--param", "--sysroot", "-isysroot", "-target", "-Xclang", "-Xassembler"):
            flags.code_generation += [word, _value_after(word, rest)]
        elif word.endswith("=native") and portable.is_wanted():
            notices.tell(f"left out {word}, since a wheel must run on other processors")
        elif not _IGNORED_HOST_FLAG.fullmatch(word):
            if not word.startswith("-"):
                raise BuildError(f"jitops does not know the compiler flag {word!r}; remove it")
            flags.code_generation.append(word)


def _add_preprocessor_flag(flags: Flags, flag: str, value: str) -> None:
    if flag in ("-D", "-U"):
        _add_macro(flags, flag, value)
    elif flag in ("-I", "-iquote"):
        flags.include_folders.append(Path(value).absolute())
    elif flag in ("-isystem", "-idirafter"):
        flags.late_include_folders.append(Path(value).absolute())
    elif flag == "-include":
        name = str(Path(value).absolute()) if Path(value).is_file() else value
        if re.search(r'["\n\r]', name):
            raise BuildError(f"-include cannot name {name!r}, which has a quote or a line break")
        flags.forced_includes.append(name)


def _add_macro(flags: Flags, flag: str, definition: str) -> None:
    name, has_value, value = definition.partition("=")
    if not _MACRO_NAME.fullmatch(name) or re.search(r"[\n\r\0]", definition):
        raise BuildError(f"{flag + definition!r} must be a macro's name, with any value after `=`, on one line")
    if _STANDARD_LIBRARY_MACRO.match(name):
        flags.code_generation += [flag + definition] * (definition != "_GLIBCXX_USE_CXX11_ABI=1")
        return
    flags.prologue.append(f"#undef {name.partition('(')[0]}")
    if flag == "-D":
        flags.prologue.append(f"#define {name} {value if has_value else 1}")


def _value_after(word: str, rest: Iterator[str]) -> str:
    value = next(rest, None)
    if value is None:
        raise BuildError(f"the flag {word!r} needs a value")
    return value
