"""Turns the compiler's pages into a few lines about the user's own code."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from subprocess import CompletedProcess
from typing import NamedTuple

from jitops._build import BuildError, LookAlikeError, UnsupportedLibraryError, store
from jitops._build.units import Unit, real_pybind11

_MOST_ERRORS = 3
_MOST_COLUMNS = 300

_MESSAGE = re.compile(r"(?:In file included from | +from )?(?P<file>\S.*?):(?P<line>\d+)(?::\d+)?[:,] *(?P<text>.*)")
_ERROR = re.compile(r"(?:fatal )?error: (.*)")
_MISSING_HEADER = re.compile(r"fatal error: (?:(.+): No such file or directory|'(.+)' file not found)")

# How g++, and then clang, say that a name is unknown.
_UNKNOWN_NAME = [
    r"'(?P<name>\w+)' is not a member of '(?P<scope>[^']+)'",
    r"'(?P<scope>[^']+)'(?: \{aka '[^']+'\})? has no member named '(?P<name>\w+)'",
    r"'(?P<name>\w+)' in (?:namespace )?'(?P<scope>[^']+)'.* does not name a",
    r"'(?P<name>[\w:]+)' (?:has not been declared|was not declared|does not name a type|is not a namespace-name)",
    r"no arguments to '(?P<name>\w+)' that depend on a template parameter",
    r"no (?:member|type|template) named '(?P<name>\w+)' in (?:namespace )?'(?P<scope>[^']+)'",
    r"(?:undeclared identifier|unknown type name) '(?P<name>\w+)'",
]
_SHIMMED_NAME = re.compile(
    r"(at|c10|torch|caffe2|pybind11|py)::|(AT|C10|TORCH|PYBIND11|CU|CUBLAS)_|TH[A-Z][A-Za-z]|(cu|cuda|cublas|nvtx)[A-Z]"
    r"|(cub|thrust|cooperative_groups|nvcuda)::"
)
# By how their headers and their names start. Including one is often harmless, so most fail only at a name.
_LACKING_LIBRARIES = {
    r"(cutlass|cute)\b": "CUTLASS",
    r"cudnn|CUDNN_": "cuDNN",
    r"cusparse|CUSPARSE_": "cuSPARSE",
    r"cusolver|CUSOLVER_": "cuSOLVER",
    r"cufft|CUFFT_": "cuFFT",
    r"curand|CURAND_": "cuRAND's host API",
    r"cublasLt|CUBLASLT_": "cuBLASLt",
    r"nccl": "NCCL",
}
_ABOUT_PYBIND11 = re.compile(
    r"pybind11::|'pybind11'|\bpy::|'py'|PYBIND11_|type_caster|jitops::ext::(Convert|signature_of)"
)
_USE_NVCC = "Do without what jitops lacks, or build this extension with the CUDA toolkit and torch.utils.cpp_extension."


class _Message(NamedTuple):
    file: str
    line: int
    text: str


def missing_header(log: str) -> str | None:
    found = _MISSING_HEADER.search(log)
    return found[1] or found[2] if found else None


def has_unknown_standard_name(log: str) -> bool:
    """Whether an error may be about a name of the standard library's. After `using namespace std`, any name may."""
    found = (match for pattern in _UNKNOWN_NAME for match in re.finditer(pattern, log))
    return any(match.groupdict().get("scope", "std") == "std" for match in found)


def compile_error(result: "CompletedProcess[str]", unit: Unit) -> BuildError:
    errors = list(_errors(result.stdout))
    reports = list(dict.fromkeys(_report(error, context, unit) for error, context in errors))
    summary = "\n".join(reports[:_MOST_ERRORS]) or last_words(result)
    # A copy of CUTLASS among the sources fails in ways that do not name it.
    libraries = [_lacking_library(_subject(error.text)) for error, _ in errors]
    libraries += ["CUTLASS" for file in unit.files if file.parts[-2:] == ("cutlass", "cutlass.h")]
    library = next(filter(None, libraries), None)
    needs_pybind11 = not unit.has_real_pybind11 and any(_ABOUT_PYBIND11.search(error.text) for error, _ in errors)
    if library:
        summary += f"\njitops does not support {library}."
    elif needs_pybind11 and not real_pybind11():
        summary += "\nThe real pybind11 may have this. It needs Python.h, which Debian and Ubuntu keep in python3-dev."
    if "\njitops " in summary:
        summary += f"\n{_USE_NVCC}"
    message = f"cannot compile {unit.relative(unit.path)}\n{summary}\n{keep_log(result)}".rstrip()
    if library:
        return UnsupportedLibraryError(message, library)
    return LookAlikeError(message, unit) if needs_pybind11 and real_pybind11() else BuildError(message)


def shims_error(result: "CompletedProcess[str]", unit: Unit) -> BuildError:
    flags = f" with {' '.join(unit.flags.code_generation)}" if unit.flags.code_generation else ""
    return BuildError(
        f"{result.args[0]} cannot compile jitops' headers{flags}; they need g++ 12 or newer, or clang\n"
        f"{last_words(result)}\n{keep_log(result)}".rstrip()
    )


def _lacking_library(name: str) -> str | None:
    return next((library for pattern, library in _LACKING_LIBRARIES.items() if re.match(pattern, name)), None)


def last_words(result: "CompletedProcess[str]") -> str:
    """For a failure that names no line of the user's, such as a wrong flag or a lack of memory."""
    lines = result.stdout.splitlines()
    chosen = [line for line in lines if "error" in line or "cannot" in line] or lines
    return (
        "\n".join(map(_shortened, chosen[:_MOST_ERRORS])) or f"{result.args[0]} ended with status {result.returncode}"
    )


def keep_log(result: "CompletedProcess[str]") -> str:
    path = store.writable_folder() / f"{store.key_of(result.stdout)}.log"
    try:
        path.write_bytes(os.fsencode(f"{' '.join(map(str, result.args))}\n{result.stdout}"))
    except OSError:
        return ""
    return f"The compiler's whole output is in {path}"


def _errors(log: str) -> Iterator[tuple[_Message, list[_Message]]]:
    """Each error, with the lines that say how the compiler got there: g++ puts some before it, and clang after."""
    found = filter(None, map(_MESSAGE.fullmatch, log.splitlines()))
    messages = [_Message(each["file"].removeprefix("./"), int(each["line"]), each["text"]) for each in found]
    places = [place for place, message in enumerate(messages) if _ERROR.match(message.text)]
    for before, place, after in zip([-1, *places], places, [*places[1:], len(messages)], strict=False):
        leading = [each for each in messages[before + 1 : place] if not each.text.startswith("note:")]
        trailing = [each for each in messages[place + 1 : after] if re.match(r"note: (in |expanded)", each.text)]
        instantiations = [each for each in leading if each.text]
        yield messages[place], [*trailing, *instantiations, *reversed(leading)]


def _report(error: _Message, context: list[_Message], unit: Unit) -> str:
    own_files = {file.resolve() for file in unit.files}
    place = next((each for each in (error, *context) if (unit.root / each.file).resolve() in own_files), error)
    text = re.sub(r"^fatal | \[-[fW][\w+=-]+\]$", "", error.text)
    lines = [_shortened(f"{place.file}:{place.line}: {text}")]
    with contextlib.suppress(OSError, IndexError):
        source = Path(unit.root, place.file).read_text("utf-8", "replace").split("\n")[place.line - 1]
        lines.append(f"    {_shortened(source.strip())}")
    return "\n".join(filter(None, [*lines, _advice(error.text)]))


def _subject(error: str) -> str:
    """The header or the name that was not found, if that is the error."""
    if found := next(filter(None, (re.search(pattern, error) for pattern in _UNKNOWN_NAME)), None):
        scope = re.sub(r"^(const |class |struct |enum |using \w+ = )+", "", found.groupdict().get("scope", ""))
        return f"{scope}::{found['name']}" if scope else found["name"]
    return missing_header(error) or ""


def _advice(error: str) -> str | None:
    subject = _subject(error)
    if _lacking_library(subject):
        return None
    if missing_header(error):
        return f"Install the library that has {subject}, or add its folder to the extension's include paths."
    return f"jitops lacks {subject}, unless that is misspelt." if _SHIMMED_NAME.match(subject) else None


def _shortened(line: str) -> str:
    return line if len(line) <= _MOST_COLUMNS else f"{line[:_MOST_COLUMNS]}..."
