"""Why a whole library, or a version of one, is missing; and the verdicts that several kinds of clue share."""

import re
import sys

from jitops._doctor.findings import REBUILD, Cure, Verdict
from jitops._doctor.installed import Torch
from jitops._doctor.offers import is_torchs_own

CUDA_LIBRARY = re.compile(r"lib(cu(da|blas|dnn|fft|file|rand|solver|sparse|pti)|nccl|nv(rtc|JitLink|ToolsExt|shmem))")
SYSTEM_VERSION = re.compile(r"(GLIBC|GLIBCXX|CXXABI|GCC)_")
IMPORT_TORCH_FIRST = "Put `import torch` before the extension's import."

NO_TORCH = Verdict(
    "unknown",
    "It is torch's, but this Python has no torch to compare with. Most often the code was built for another version.",
    "Run `jitops doctor` with the Python that shows the error, or install torch.",
)
MIXED_TORCHES = Verdict(
    "torch-version",
    "torch itself asks for it, so torch is incomplete, or two versions of it have been mixed.",
    "Take any other torch or libtorch out of LD_LIBRARY_PATH. If there is none, uninstall torch and install it again.",
)
NEEDS_TORCH_FIRST = Verdict(
    "import-order",
    "It comes with torch, in a folder that the loader does not search, so it is found only once torch has loaded it.",
    f"{IMPORT_TORCH_FIRST} A C++ program needs torch's lib folder in its run path or in LD_LIBRARY_PATH.",
)
EXTENSION_LACKS_CUDA = Verdict(
    "cpu-only-build",
    "The extension was built without its CUDA kernels, as happens when the build sees no GPU or no nvcc.",
    f"Install a CUDA build of it, or set CUDA_HOME and FORCE_CUDA=1. {REBUILD}",
    Cure.BUILD,
)


def damaged(detail: str) -> Verdict:
    return Verdict(
        "unknown",
        f"The file is cut short or damaged ({detail}), so there is no telling what else is wrong.",
        "Install or build it again, and check that the disk is not full.",
    )


def torch_lacks_cuda(torch: Torch | None) -> Verdict:
    installed = f" ({torch})" if torch and not torch.cuda else ""
    return Verdict(
        "cpu-only-build",
        f"The code needs CUDA, and torch was built without it{installed}.",
        "Install a CUDA build of torch, or a build of the extension for the CPU.",
    )


def other_cuda(evidence: str, library: str, torch: Torch | None) -> Verdict:
    if is_torchs_own(library) or CUDA_LIBRARY.match(library.rpartition("/")[2]):
        return Verdict(
            "cuda-runtime",
            f"{evidence}: they are not the ones that torch was built with.",
            "Take other CUDA folders out of LD_LIBRARY_PATH, or reinstall torch together with its nvidia-* packages.",
        )
    toolkit = f"CUDA {torch.cuda}, which {torch} uses" if torch and torch.cuda else "the CUDA version that torch uses"
    return Verdict(
        "cuda-runtime",
        f"{evidence}: the code was built with another version of CUDA.",
        f"Point CUDA_HOME at a toolkit of {toolkit}. {REBUILD}",
        Cure.BUILD_IF_EXTENSION,
    )


def other_python(evidence: str) -> Verdict:
    return Verdict(
        "system-library",
        f"{evidence}: it was built for another version of Python. This one is {sys.version.split()[0]}.",
        f"Use the Python that it was built for, or build it with the one that you run. {REBUILD}",
        Cure.BUILD_IF_EXTENSION,
    )


def old_runtime(needed: str) -> Verdict:
    if needed.startswith(("GLIBC_", "__libc_", "__isoc")):
        return Verdict(
            "system-library",
            "The code was built on a system with a newer C library (glibc) than the one that runs it.",
            "Build it from source on this system, or use a newer system or container. Do not replace glibc by hand.",
            Cure.BUILD_IF_EXTENSION,
        )
    return Verdict(
        "system-library",
        "The C++ runtime (libstdc++) that gets loaded is older than the compiler that built the code.",
        "Install a newer one, in conda with `conda install -c conda-forge libstdcxx-ng`, or rebuild with an older g++.",
    )


def explain_version(version: str, provider: str, library: str, torch: Torch | None) -> Verdict:
    if SYSTEM_VERSION.match(version):
        return old_runtime(version)
    if CUDA_LIBRARY.match(version):
        return other_cuda("The CUDA libraries at hand lack this version", library, torch)
    return Verdict(
        "system-library",
        f"The copy of {provider or 'the library'} that gets loaded lacks this version.",
        "Install a newer one, or take the folder of the old one out of LD_LIBRARY_PATH.",
    )


def explain_library(name: str, library: str, torch: Torch | None) -> Verdict:
    """Why the loader did not find `name`, which `library` needs."""
    if is_torchs_own(name):
        if torch is None:
            return NO_TORCH
        if is_torchs_own(library):
            return MIXED_TORCHES
        if (torch.libraries / name).exists():
            return NEEDS_TORCH_FIRST
        if "cuda" in name and not torch.cuda:
            return torch_lacks_cuda(torch)
        explanation = f"It is part of another build of torch: {torch} has no such library."
        return Verdict("torch-version", explanation, REBUILD, Cure.BUILD)
    if name.startswith(("libcuda.so", "libnvidia-")):
        return Verdict(
            "cuda-runtime",
            "It is part of NVIDIA's driver, which is not installed or not visible here.",
            "Install the driver, or start the container with --gpus all.",
            Cure.NONE,
        )
    if CUDA_LIBRARY.match(name):
        if torch and not torch.cuda:
            return torch_lacks_cuda(torch)
        if torch and name in torch.loaded.found and not is_torchs_own(library):
            return NEEDS_TORCH_FIRST
        return other_cuda("The CUDA libraries at hand do not include it", library, torch)
    if name.startswith("libpython"):
        return other_python("The library needs a Python runtime that is not here")
    return Verdict(
        "system-library",
        "The loader cannot find this library, which is not part of torch or CUDA.",
        "Install the package that provides it. If it is installed, add its folder to LD_LIBRARY_PATH.",
    )


def other_gpu(evidence: str, architecture: str = "") -> Verdict:
    return Verdict(
        "gpu-arch",
        evidence,
        f'Set TORCH_CUDA_ARCH_LIST to "{architecture or "X.Y"}+PTX", for the GPU that `jitops doctor` shows, and use '
        f"a CUDA toolkit that knows it. {REBUILD} If torch's own operators fail too, install a torch for this GPU.",
        Cure.BUILD_IF_EXTENSION,
    )
