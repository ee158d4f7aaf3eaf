"""Examines a log. Patterns here are matched with all spaces removed, so that wrapping cannot hide a message."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

from jitops._doctor import build_causes, compiler_errors, import_causes, library_causes, mentions, symbol_causes
from jitops._doctor.findings import Cure, Finding, Report, Verdict
from jitops._doctor.installed import Torch
from jitops._doctor.offers import stand_in_for
from jitops._doctor.paste import Paste
from jitops._doctor.phrases import Clue, Log, squeeze
from jitops._doctor.project import Project, is_from_windows
from jitops._doctor.remedies import conclude
from jitops._doctor.symbols import Symbol
from jitops._doctor.wordings import CANNOT_OPEN

_MOST_MENTIONS = 10_000
_TRACEBACK_LENGTH = 3000
_GO_BETWEENS = ("torch/_ops.py", "importlib/__init__.py", "ctypes/__init__.py")

_NO_KERNEL = library_causes.other_gpu("The code that made the call was not compiled for this GPU.")
_TORCH_LACKS_GPU = Verdict(
    "gpu-arch", "This build of torch has no code for the GPU.", "Install a torch that was built for it.", Cure.NONE
)
_OLD_DRIVER = Verdict(
    "cuda-runtime",
    "NVIDIA's driver is older than the CUDA that the code was built with.",
    "Update the driver, or install builds for the CUDA version that `nvidia-smi` shows.",
)
_NEW_PTX = _OLD_DRIVER._replace(cure=Cure.BUILD_IF_EXTENSION)
_TORCHVISION = Verdict(
    "torch-version",
    "torchvision's compiled library did not load, as happens when it was built for another torch or CUDA.",
    "Reinstall both in one command and from one index: `pip install --force-reinstall torch torchvision`.",
)
_NOTHING = Verdict(
    "unknown",
    "The text holds no error that the doctor knows, such as a failed build or a missing symbol, library or GPU kernel.",
    "Pass the whole output, standard error included, or the .so that fails to load.",
)


def examine(paste: Paste, torch: Torch | None) -> Report:
    log = Log(paste.text)
    mentioned = mentions.find_symbols(log.text, log.squeezed)
    symbols = dict.fromkeys(islice(mentioned, _MOST_MENTIONS)) or _bare_symbols(log.text)
    notes = [f"Only the first {_MOST_MENTIONS} reports of a symbol were examined."] if next(mentioned, None) else []
    causes = chain(
        _of_build(log, chain(build_causes.certain(log), compiler_errors.clues(log))),
        (symbol_causes.explain(missing, torch) for missing in symbols),
        _libraries(log, torch),
        _of_run(log, chain(_messages(log, torch), import_causes.certain(log))),
    )
    # Each of the later kinds is what an earlier one leads to, and is worth reporting only if it stands alone.
    kinds = (
        causes,
        _of_build(log, compiler_errors.first_error(log)),
        _of_build(log, build_causes.uncertain(log)),
        _of_build(log, build_causes.unexplained(log)),
        _absent_modules(log),
        _of_run(log, import_causes.swallowed(log)),
    )
    findings = next(filter(None, map(list, kinds)), [conclude("", _NOTHING)])
    # Every rank of a job, and every use of a function, repeats the same error.
    distinct: dict[tuple[str, str], Finding] = {}
    for finding in findings:
        distinct.setdefault((finding.symbol, finding.cause), finding)
    return Report(list(distinct.values()), paste.notes + notes)


def _bare_symbols(text: str) -> list[symbol_causes.MissingSymbol]:
    """A symbol that was pasted without its message."""
    name = squeeze(text).strip("'")
    if re.fullmatch(r"\w{1,8192}", name, re.ASCII) and (name.startswith("_Z") or stand_in_for(name)):
        return [symbol_causes.MissingSymbol(Symbol(name))]
    return []


def _libraries(log: Log, torch: Torch | None) -> Iterator[Finding]:
    text, squeezed, lowered = log.text, log.squeezed, log.lowered
    for words in CANNOT_OPEN:
        for path, position in dict(mentions.find_libraries(text, lowered, words)).items():
            name = path.rpartition("/")[2]
            context = _last_frame(squeeze(text[max(0, position - _TRACEBACK_LENGTH) : position]))
            # What torch's `load` should have built is no dependency. `build_causes` knows that case.
            if "torch_extensions/" not in path and not ("/" in path and context.endswith("cpp_extension.py")):
                yield conclude(name, library_causes.explain_library(name, context, torch), context=context)
    for words in ("file too short", "invalid ELF header"):
        for path in dict(mentions.find_libraries(text, lowered, words)):
            yield conclude(path.rpartition("/")[2], library_causes.damaged(words), path)
    versions = re.finditer(r"version'([\w.]{1,64})'notfound(?:\(requiredby([^()]{1,512})\))?", squeezed)
    for match in {match[0]: match for match in versions}.values():
        provider, library = mentions.library_before(squeezed, match.start()), match[2] or ""
        yield conclude(match[1], library_causes.explain_version(match[1], provider, library, torch), library)


def _messages(log: Log, torch: Torch | None) -> Iterator[Clue]:
    """Errors of a running program that name no symbol."""
    torch_lacks_gpu = log.first("sm_* is not compatible with the current PyTorch")
    if torch_lacks_gpu:
        yield Clue(torch_lacks_gpu.words, _TORCH_LACKS_GPU, torch_lacks_gpu.position)
    yield from log.clues(
        {
            _NO_KERNEL: () if torch_lacks_gpu else ("no kernel image is available", "invalid device function"),
            library_causes.EXTENSION_LACKS_CUDA: (
                "not compiled with GPU support",
                "not compiled with CUDA support",
                "implementation for device cuda:* not found",
                "Could not run 'torchvision::*' with arguments from the 'CUDA' backend",
            ),
            library_causes.torch_lacks_cuda(torch)._replace(cure=Cure.NONE): ("Torch not compiled with CUDA enabled",),
            _TORCHVISION: (
                "operator torchvision::* does not exist",
                "No such operator torchvision::nms",
                "Couldn't load custom C++ ops",
            ),
            _OLD_DRIVER: ("driver version is insufficient", "driver on your system is too old"),
            _NEW_PTX: ("PTX was compiled with an unsupported toolchain",),
            library_causes.other_cuda("The versions differ", "", torch): ("were compiled with different CUDA",),
        }
    )


def _of_build(log: Log, clues: Iterable[Clue]) -> Iterator[Finding]:
    project = None
    for clue in clues:
        project = project or Project.of_build(log)
        yield conclude(clue.words, clue.verdict, project=project)


def _of_run(log: Log, clues: Iterable[Clue]) -> Iterator[Finding]:
    for clue in clues:
        before = log.before(clue.position, _TRACEBACK_LENGTH)
        # Some kernels print `error in NAME: ...` and carry on.
        printer = re.search(r"errorin(\w{1,100}):$", before)
        context = printer[1] if printer else _last_frame(before)
        yield conclude(clue.words, clue.verdict, context=context, project=_project_at(log, context))


def _absent_modules(log: Log) -> Iterator[Finding]:
    for clue, place in import_causes.absent_modules(log):
        frame = _last_frame(log.before(clue.position, _TRACEBACK_LENGTH))
        module, _, file = place.partition(" ")
        project = _project_at(log, file or module or frame)
        yield conclude(clue.words, clue.verdict, context=f"{frame} {module}".strip(), project=project)


def _project_at(log: Log, path: str) -> Project:
    return replace(Project.of_file(path), is_on_windows=is_from_windows(log))


def _last_frame(before_error: str) -> str:
    """The extension whose import ends a traceback, or else the last file that does more than pass a call on."""
    traceback = before_error[-_TRACEBACK_LENGTH:].rpartition("Traceback(")[2].replace("\\", "/")
    imported = re.search(r"import(\w+?)(?:as\w+)?\^*ImportError:", traceback)
    if imported and stand_in_for(imported[1]):
        return imported[1]
    files = re.findall(r"File'?([\w.:/+~@-]+\.py)", traceback)
    return next((path for path in reversed(files) if not path.endswith(_GO_BETWEENS)), "")
