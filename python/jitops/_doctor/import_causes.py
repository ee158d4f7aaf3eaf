"""Why a program finds its extension absent or unfit, where no symbol or library is named."""

import re
from collections.abc import Iterator

from jitops._doctor import offers
from jitops._doctor.findings import REBUILD, Cure, Verdict
from jitops._doctor.phrases import Clue, Log
from jitops._doctor.wordings import NO_SUCH_PROCEDURE

NOT_IMPORTED = Verdict(
    "not-built",
    "The compiled extension was never built, is hidden by an unbuilt copy of its package in the current folder, or "
    "failed to load. Many packages swallow that error, and fail later in this way.",
    "Build it, and run from outside its source folder. If its .so exists, run `jitops doctor` on that for the cause.",
    Cure.BUILD,
)
_OTHER_TORCH_ON_WINDOWS = Verdict(
    "torch-version",
    "This is Windows' `undefined symbol`: a DLL lacks a function that the extension needs. Most often the extension "
    "was built for another version of torch.",
    REBUILD,
    Cure.BUILD_IF_EXTENSION,
)
_NO_DLL = Verdict(
    "system-library",
    "Windows does not find a DLL that the module needs. Most often that is one of torch's, or of the CUDA version that "
    "the module was built with.",
    f"Import torch first, and install the Visual C++ Redistributable. {REBUILD}",
    Cure.BUILD_IF_EXTENSION,
)
_CERTAIN = {
    Verdict(
        "package-version",
        "The module was compiled against NumPy 1, and NumPy 2 is installed.",
        "Run `pip install 'numpy<2'`, or upgrade the package that the traceback ends in.",
        Cure.NONE,
    ): ("compiled using NumPy 1.x cannot be run", "numpy.dtype size changed"),
    Verdict(
        "own-code",
        "The library's file and its module have different names, or it defines no module.",
        "Name the module TORCH_EXTENSION_NAME in PYBIND11_MODULE, and rebuild. Load a library that only registers "
        "operators with `torch.ops.load_library`.",
    ): ("does not define module export function (*)",),
}
_SWALLOWED = (
    "Failed to load custom C++ ops",
    "Could not load the custom kernel",
    "CUDA extension not installed",
    "CUDA extension is not installed",
    "Please compile * CUDA op",
    "'_OpNamespace' '*' object has no attribute",
)
# What compiled modules are called. Any other missing module may be plain Python.
_COMPILED = re.compile(r"(.*\.)?(_C|_?ext|_backend|MSDA|\w+_(C|cuda|gpu|cpu|ext|cuda_kernels?)|\w+_cuda_\w+)", re.ASCII)


def certain(log: Log) -> Iterator[Clue]:
    yield from log.clues(_CERTAIN)
    if found := log.first("DLL load failed while importing *:", "DLL load failed", "[WinError 126]", "[WinError 127]"):
        lacks_function = log.first("[WinError 127]", *NO_SUCH_PROCEDURE)
        yield Clue(found.words.rstrip(":"), _OTHER_TORCH_ON_WINDOWS if lacks_function else _NO_DLL, found.position)
    if found := log.first("MMCV==* is used but incompatible"):
        yield Clue(found.words, _other_mmcv(log.squeezed[found.position : found.position + 200]), found.position)


def _other_mmcv(message: str) -> Verdict:
    explanation = "The package that imports mmcv accepts only the versions that its message names."
    bounds = re.search(r"mmcv(>=(\d)[\w.]*,<=?\d+(?:\.\d+)*)", message)
    if bounds is None or bounds[2] == "1":
        remedy = "Uninstall mmcv and mmcv-full, then install a version in that range. Before 2.0 it is `mmcv-full`."
    else:
        remedy = (
            f"Run `pip uninstall -y mmcv mmcv-full`, then `pip install 'mmcv-lite{bounds[1]}'`, then "
            "`jitops compat enable mmcv`, which supplies its operators. Without jitops: Install such a version of mmcv "
            "that was built for your torch and CUDA."
        )
    return Verdict("package-version", explanation, remedy, Cure.NONE)


def absent_modules(log: Log) -> Iterator[tuple[Clue, str]]:
    """Each comes with the module's package or file, if the message has it."""
    for found in log.find("No module named '*'"):
        if _is_compiled(found.parts[0]) or found.parts[0] in offers.ON_PYPI:
            yield Clue(found.parts[0], NOT_IMPORTED, found.position), found.parts[0]
    for phrase in ("cannot import name '*' from '*'", "cannot import name '*' from partially initialized module '*'"):
        for found in log.find(phrase):
            name, package = found.parts
            if _is_compiled(f"{package}.{name}"):
                file = re.search(r"\((/[^()]+\.py)\)", log.squeezed[found.position : found.position + 600])
                yield Clue(name, NOT_IMPORTED, found.position), f"{package}.{name} {file[1] if file else ''}".strip()
    for phrase in ("cannot import name '*'", "name '*' is not defined", "' has no attribute '*'"):
        for found in log.find(phrase):
            if _is_compiled(found.parts[0]) and not log.before(found.position).endswith("'torch"):
                yield Clue(found.parts[0], NOT_IMPORTED, found.position), ""


def swallowed(log: Log) -> Iterator[Clue]:
    return log.clues({NOT_IMPORTED: _SWALLOWED})


def _is_compiled(module: str) -> bool:
    return not module.startswith("torch.") and bool(_COMPILED.fullmatch(module) or offers.stand_in_for(module))
