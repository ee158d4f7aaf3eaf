"""Examines a log. Patterns here are matched with all spaces removed, so that wrapping cannot hide a message."""

import re
from collections.abc import Iterator
from itertools import islice

from jitops._doctor import library_causes, mentions, symbol_causes
from jitops._doctor.findings import Finding, Report, Verdict, conclude
from jitops._doctor.installed import Torch
from jitops._doctor.offers import stand_in_for
from jitops._doctor.paste import Paste
from jitops._doctor.symbols import Symbol
from jitops._doctor.wordings import CANNOT_OPEN

_MOST_MENTIONS = 10_000
_TRACEBACK_LENGTH = 3000
_GO_BETWEENS = ("torch/_ops.py", "importlib/__init__.py", "ctypes/__init__.py")

_NO_KERNEL = library_causes.other_gpu("The code that made the call was not compiled for this GPU.")
_UNKNOWN_GPU = Verdict(
    "gpu-arch",
    "The build asks for a GPU architecture that this CUDA toolkit or torch does not know.",
    "For a new GPU, install a newer toolkit and torch. For an old one, take it out of the build's list of targets.",
)
_OLD_DRIVER = Verdict(
    "cuda-runtime",
    "NVIDIA's driver is older than the CUDA that the code was built with.",
    "Update the driver, or install builds for the CUDA version that `nvidia-smi` shows.",
)
_TORCHVISION = Verdict(
    "torch-version",
    "torchvision's compiled library did not load, as happens when it was built for another torch or CUDA.",
    "Reinstall both in one command and from one index: `pip install --force-reinstall torch torchvision`.",
)
_NOT_IMPORTED = Verdict(
    "unknown",
    "The compiled extension was never built, is not on Python's path, or failed to load; the log does not say which.",
    "Build it, or if its .so exists, run `jitops doctor` on that.",
)
_NOTHING = Verdict(
    "unknown",
    "The text holds no error that the doctor knows, such as a missing symbol, library or GPU kernel.",
    "Pass the whole output, standard error included, or the .so that fails to load.",
)


def examine(paste: Paste, torch: Torch | None) -> Report:
    squeezed = mentions.squeeze(paste.text)
    mentioned = mentions.find_symbols(paste.text, squeezed)
    symbols = dict.fromkeys(islice(mentioned, _MOST_MENTIONS)) or _bare_symbols(paste.text)
    notes = [f"Only the first {_MOST_MENTIONS} reports of a symbol were examined."] if next(mentioned, None) else []
    findings = [
        *(symbol_causes.explain(missing, torch) for missing in symbols),
        *_libraries(paste.text, squeezed, torch),
        *_messages(squeezed, torch),
    ]
    findings = findings or list(_failed_imports(squeezed)) or [conclude("", _NOTHING)]
    # Every rank of a job, and every use of a function, repeats the same error.
    distinct: dict[tuple[str, str], Finding] = {}
    for finding in findings:
        distinct.setdefault((finding.symbol, finding.cause), finding)
    return Report(list(distinct.values()), paste.notes + notes)


def _bare_symbols(text: str) -> list[symbol_causes.MissingSymbol]:
    """A symbol that was pasted without its message."""
    name = mentions.squeeze(text).strip("'")
    if re.fullmatch(r"\w{1,8192}", name, re.ASCII) and (name.startswith("_Z") or stand_in_for(name)):
        return [symbol_causes.MissingSymbol(Symbol(name))]
    return []


def _find(pattern: str, squeezed: str) -> Iterator[re.Match[str]]:
    return re.finditer(pattern.replace(" ", ""), squeezed)


def _libraries(text: str, squeezed: str, torch: Torch | None) -> Iterator[Finding]:
    lowered = squeezed.lower()
    for words in CANNOT_OPEN:
        for path, position in dict(mentions.find_libraries(text, lowered, words)).items():
            name = path.rpartition("/")[2]
            context = _last_frame(mentions.squeeze(text[max(0, position - _TRACEBACK_LENGTH) : position]))
            yield conclude(name, library_causes.explain_library(name, context, torch), context=context)
    for words in ("file too short", "invalid ELF header"):
        for path in dict(mentions.find_libraries(text, lowered, words)):
            yield conclude(path.rpartition("/")[2], library_causes.damaged(words), path)
    versions = _find(r"version '([\w.]{1,64})' not found(?:\(required by ([^()]{1,512})\))?", squeezed)
    for match in {match[0]: match for match in versions}.values():
        provider, library = mentions.library_before(squeezed, match.start()), match[2] or ""
        yield conclude(match[1], library_causes.explain_version(match[1], provider, library, torch), library)


def _messages(squeezed: str, torch: Torch | None) -> Iterator[Finding]:
    """Errors that name no symbol. A finding quotes the words, with what each `*` stood for."""
    other_cuda = library_causes.other_cuda("The versions differ", "", torch)
    verdicts = {
        "no kernel image is available": _NO_KERNEL,
        "invalid device function": _NO_KERNEL,
        "sm_* is not compatible with the current PyTorch": Verdict(
            "gpu-arch", "This build of torch has no code for the GPU.", "Install a torch that was built for it."
        ),
        "Unsupported gpu architecture '*'": _UNKNOWN_GPU,
        "Unknown CUDA arch (*)": _UNKNOWN_GPU,
        "not compiled with GPU support": library_causes.EXTENSION_LACKS_CUDA,
        "not compiled with CUDA support": library_causes.EXTENSION_LACKS_CUDA,
        "implementation for device cuda:* not found": library_causes.EXTENSION_LACKS_CUDA,
        "Could not run 'torchvision::*' with arguments from the 'CUDA' backend": library_causes.EXTENSION_LACKS_CUDA,
        "Torch not compiled with CUDA enabled": library_causes.torch_lacks_cuda(torch),
        "operator torchvision::* does not exist": _TORCHVISION,
        "No such operator torchvision::nms": _TORCHVISION,
        "Couldn't load custom C++ ops": _TORCHVISION,
        "driver version is insufficient": _OLD_DRIVER,
        "driver on your system is too old": _OLD_DRIVER,
        "PTX was compiled with an unsupported toolchain": _OLD_DRIVER,
        "The detected CUDA version (*) mismatches": other_cuda,
        "were compiled with different CUDA": other_cuda,
    }
    lowered = squeezed.lower()
    for words, verdict in verdicts.items():
        pattern = re.escape(mentions.squeeze(words).lower()).replace(r"\*", r"([\w.+]{1,64}?)")
        if match := re.search(pattern, lowered):
            quoted = words.replace("*", match[1]) if "*" in words else words
            context = "" if "Torch" in words else _last_frame(squeezed[: match.start()])
            yield conclude(quoted, verdict, context=context)


def _failed_imports(squeezed: str) -> Iterator[Finding]:
    """Only of extensions that have a stand-in: any other missing module may be plain Python."""
    for name in dict.fromkeys(match[1] for match in _find(r"No module named '([\w.]{1,200})'", squeezed)):
        if stand_in_for(name):
            yield conclude(name, _NOT_IMPORTED)
    for pattern in (r"cannot import name '(\w{1,200}_(?:cuda|cpu))'", r"name '(_C)' is not defined"):
        if match := next(_find(pattern, squeezed), None):
            context = _last_frame(squeezed[: match.start()])
            if stand_in_for(context):
                yield conclude(match[1], _NOT_IMPORTED, context=context)


def _last_frame(before_error: str) -> str:
    """The extension whose import ends a traceback, or else the last file that does more than pass a call on."""
    traceback = before_error[-_TRACEBACK_LENGTH:].rpartition("Traceback(")[2]
    imported = re.search(r"import(\w+?)(?:as\w+)?\^*ImportError:", traceback)
    if imported and stand_in_for(imported[1]):
        return imported[1]
    files = re.findall(r"File'?([\w./+~@-]+\.py)", traceback)
    return next((path for path in reversed(files) if not path.endswith(_GO_BETWEENS)), "")
