"""Why a build failed, where its tools say so in set words. Warnings that good builds print too are left out."""

from collections.abc import Iterator

from jitops._doctor.findings import Cure, Verdict
from jitops._doctor.phrases import Clue, Log
from jitops._doctor.wordings import CANNOT_OPEN

NO_TOOLKIT = Verdict(
    "no-toolkit",
    "The build finds no CUDA toolkit. NVIDIA's driver and torch's own CUDA packages do not include nvcc.",
    "Install the CUDA toolkit of the version that `torch.version.cuda` gives, and set CUDA_HOME to the one folder that "
    "holds bin/nvcc. In Docker, start from a devel image, not a runtime one.",
    Cure.BUILD,
)
NO_COMPILER = Verdict(
    "compiler",
    "The build finds no C++ compiler.",
    "Install g++, as with `apt install build-essential`. If CC or CXX is set, check that it names a program.",
    Cure.BUILD_WITH_PACKAGED_COMPILER,
)
NO_NINJA = Verdict(
    "build-tool",
    "torch builds extensions with ninja, and finds none on PATH.",
    "Run `pip install ninja`. If it is installed, activate the environment, so that its bin folder is on PATH.",
    Cure.BUILD,
)
OLD_STANDARD = Verdict(
    "compiler",
    "torch's headers need a newer C++ standard than the build asks for or the compiler has.",
    "Take the -std= flag out of the extension's build, so that torch chooses. If there is none, install a newer g++.",
    Cure.BUILD,
)
TARGET_TOO_OLD = Verdict(
    "gpu-arch",
    "The code needs instructions, such as half precision or atomics on doubles, that one of the build's targets lacks.",
    'Set TORCH_CUDA_ARCH_LIST to your GPU alone, as in "8.6", and take older -gencode flags out of the build.',
    Cure.BUILD,
)
_NO_GPU_AT_BUILD = Verdict(
    "gpu-arch",
    "The build sees no GPU, as inside `docker build` or on a login node, so it has no architecture to compile for.",
    'Name the GPUs that will run it, as in `TORCH_CUDA_ARCH_LIST="8.0;8.6+PTX" FORCE_CUDA=1`, and build again.',
    Cure.BUILD,
)
OTHER_TOOLKIT = Verdict(
    "cuda-runtime",
    "The CUDA toolkit that the build found is not the version that torch or the code needs.",
    "Point CUDA_HOME and PATH at a toolkit of the version that `torch.version.cuda` gives, or install a torch that was "
    "built for the toolkit that you have.",
    Cure.BUILD,
)
_NO_MSVC = Verdict(
    "compiler",
    "The build finds no Microsoft C++ compiler (cl.exe).",
    "Install Visual Studio's Build Tools with 'Desktop development with C++'. Build from its x64 Native Tools Command "
    "Prompt, after `set DISTUTILS_USE_SDK=1`.",
    Cure.BUILD,
)
_ISOLATED = Verdict(
    "build-isolation",
    "The installer builds in an isolated environment, which lacks torch even if yours has it.",
    "Install torch, setuptools and wheel first, then repeat the command with `--no-build-isolation`.",
    Cure.BUILD,
)
_TEMPORARY_TORCH = _ISOLATED._replace(
    explanation="The installer built in an isolated environment, against a torch that it fetched and not against yours."
)
_NO_TORCH = Verdict(
    "build-isolation",
    "setup.py imports torch, which is not installed yet, or is hidden by the installer's isolated environment.",
    "Install torch by itself first, then repeat the command with `--no-build-isolation`.",
    Cure.NONE,
)
_SIGNS_OF_ISOLATION = (
    "/pip-build-env-",
    "\\pip-build-env-",
    "Getting requirements to build",
    "get_requires_for_build",
    "Installing build dependencies",
    "/builds-v0/",
    "build backend returned",
    "ChefBuildError",
)

_CERTAIN = {
    NO_TOOLKIT: (
        "CUDA_HOME environment variable is not set",
        "CUDA_HOME does not exist",
        "CUDA_HOME is not set",
        "CUDA_HOME not found",
        "nvcc not found",
        "nvcc was not found",
        "nvcc binary could not be located",
        "Could not find nvcc",
        "Failed to find nvcc",
        "No CUDA toolkit found",
        "No CMAKE_CUDA_COMPILER could be found",
        "Could NOT find CUDA",
        "CUDA_TOOLKIT_ROOT_DIR not found",
        "'nvcc' is not recognized",
        "Command '['which', 'nvcc']' returned non-zero",
        "CUDA_HOME...unsupported operand type(s) for +: 'NoneType' and 'str'",
        "cuda_dir...unsupported operand type(s) for +: 'NoneType' and 'str'",
        "CUDA_HOME...os.PathLike object, not NoneType",
        "name 'bare_metal_version' is not defined",
    ),
    Verdict(
        "compiler",
        "The host compiler is newer than this CUDA toolkit's nvcc supports.",
        "Install an older g++, and name it in CC and CXX, as in `CC=gcc-11 CXX=g++-11`. Or use a newer toolkit.",
        Cure.BUILD,
    ): (
        "gcc versions later than * are not supported",
        "unsupported GNU version",
        "unsupported clang version",
        "is greater than the maximum required version by CUDA",
        "std_function.h...parameter packs not expanded",
        "identifier '_Float32' is undefined",
        "identifier '_Float64' is undefined",
        "identifier '_Float128' is undefined",
        "identifier '__builtin_dynamic_object_size' is undefined",
        "identifier '__builtin_ia32_*' is undefined",
        "attribute '__malloc__' does not take arguments",
    ),
    Verdict(
        "compiler",
        "The system's C library (glibc 2.41 or later) is newer than this CUDA toolkit supports.",
        "Use a newer toolkit, or build in a container of an older system.",
        Cure.BUILD,
    ): ("exception specification is incompatible with that of previous function",),
    Verdict(
        "compiler",
        "The C++ compiler is too old for this torch or CUDA toolkit.",
        "Install a newer g++, as with `conda install -c conda-forge gxx=12`, and name it in CC and CXX.",
        Cure.BUILD_WITH_PACKAGED_COMPILER,
    ): (
        "too old version of GCC",
        "too old version of Clang",
        "is less than the minimum required version by CUDA",
        "unrecognized command line option '-std=*'",
        "unrecognized command-line option '-std=*'",
        "-std=c++* flag is not supported with the configured host compiler",
    ),
    OLD_STANDARD: ("C++* or later compatible compiler is required", "You need C++* to compile PyTorch"),
    NO_COMPILER: (
        "cannot execute 'cc1plus'",
        "error trying to exec 'cc1plus'",
        "Command '['which', '*++']' returned non-zero",
        "No CMAKE_CXX_COMPILER could be found",
    ),
    _NO_MSVC: (
        "Microsoft Visual C++ 14.0 is required",
        "Microsoft Visual C++ 14.0 or greater is required",
        "Command '['where', 'cl']' returned non-zero",
        "Cannot find compiler 'cl.exe'",
        "command 'cl.exe' failed: None",
        "'cl' is not recognized",
        "Unable to find vcvarsall.bat",
        "Could not find MSVC",
        "MSVC is required",
        "DISTUTILS_USE_SDK is not set",
        "'cudafe++' died with status 0xC0000005",  # the 32-bit prompt's compiler
    ),
    Verdict(
        "compiler",
        "This version of Visual Studio's compiler is newer or older than the CUDA toolkit supports.",
        "Install a toolkit that supports it, or choose an older toolset, as with `vcvars64.bat -vcvars_ver=14.29`.",
        Cure.BUILD,
    ): ("unsupported Microsoft Visual Studio version", "STL1002: Unexpected compiler version"),
    NO_NINJA: (
        "Ninja is required",
        "Unable to JIT load the * op due to ninja not being installed",
        "Command '['ninja', '--version']' returned non-zero",
    ),
    Verdict(
        "build-tool",
        "setup.py needs pkg_resources, or a part of it, that later releases of setuptools have dropped.",
        "Run `pip install 'setuptools<70' wheel`, then build with `--no-build-isolation` or with `jitops install`.",
        Cure.NONE,
    ): ("No module named 'pkg_resources'", "cannot import name 'packaging' from 'pkg_resources'"),
    Verdict(
        "build-tool",
        "Without build isolation, the environment itself must have the build's tools.",
        "Run `pip install --upgrade setuptools wheel packaging`, and build again.",
        Cure.NONE,
    ): (
        "invalid command 'bdist_wheel'",
        "Cannot import 'setuptools.build_meta'",
        "setup.py...No module named 'packaging'",
    ),
    _NO_GPU_AT_BUILD: (
        "_get_cuda_arch_flags...IndexError: list index out of range",
        "arch_list[-1] += '+PTX'",
        "Unknown compute capability. Specify the target",
    ),
    Verdict(
        "gpu-arch",
        "The build asks for a GPU architecture that this CUDA toolkit or torch does not know.",
        "For a new GPU, install a newer toolkit and torch. For an old one, take it out of TORCH_CUDA_ARCH_LIST or the "
        "build's -gencode flags.",
        Cure.BUILD,
    ): (
        "Unsupported gpu architecture '*'",
        "Unknown CUDA arch (*)",
        "Value '*' is not defined for option 'gpu-",
    ),
    TARGET_TOO_OLD: (
        "requires .target sm_* or higher",
        "no instance of overloaded function 'atomicAdd' matches",
        "function 'atomicAdd(double...has already been defined",
        "only supported for sm_* and up",
    ),
    Verdict(
        "out-of-resources",
        "The system killed a compiler, most likely for lack of memory. Each nvcc can take several gigabytes.",
        "Set `MAX_JOBS=1` and build again, or give the machine or container more memory.",
        Cure.BUILD,
    ): (
        "Killed signal terminated program",
        "internal compiler error: Killed",
        "died due to signal 9",
        "cc1plus: out of memory",
        "virtual memory exhausted",
        "LLVM ERROR: out of memory",
        "catastrophic error: out of memory",
        "compiler is out of heap space",
        "FAILED: [code=137]",
        "Killed...ninja: build stopped",
    ),
    Verdict(
        "out-of-resources",
        "The disk is full, or its quota is used up.",
        "Free some space. Builds write to TMPDIR and to TORCH_EXTENSIONS_DIR, which can name another disk.",
        Cure.NONE,
    ): ("No space left on device", "Disk quota exceeded"),
    Verdict(
        "stale-lock",
        "torch was waiting for the lock of another build of this extension. A build that was killed leaves it behind.",
        "If no other build is running, delete the file `lock` in the extension's build folder, which is under "
        "~/.cache/torch_extensions or TORCH_EXTENSIONS_DIR.",
        Cure.BUILD_WITHOUT_TORCHS_BUILDER,
    ): ("baton.wait()", "file_baton.py...in wait", "in wait...file_baton.py", "baton.release()...FileNotFoundError"),
    Verdict(
        "torch-version",
        "The extension uses torch.utils.ffi, the C interface that torch 1.0 removed. jitops does not have it either.",
        "Use a later version or branch of the extension. `jitops.load` can still run its .cu files.",
    ): ("torch.utils.ffi is deprecated", "No module named 'torch.utils.ffi'"),
    Verdict(
        "torch-version",
        "The code passes Tensor.type() where this torch takes only a ScalarType, as in AT_DISPATCH_FLOATING_TYPES.",
        "Write `x.scalar_type()` for `x.type()` in the lines that the errors name, or install an older torch.",
        Cure.BUILD,
    ): (
        "no suitable conversion function from 'const at::DeprecatedTypeProperties' to",
        "no suitable conversion function from 'at::DeprecatedTypeProperties' to",
        "cannot convert 'const at::DeprecatedTypeProperties' to",
        "cannot convert 'at::DeprecatedTypeProperties' to",
        "cannot convert from 'const at::DeprecatedTypeProperties'",
        "no viable conversion from 'const at::DeprecatedTypeProperties'",
        "no viable conversion from 'const DeprecatedTypeProperties'",
    ),
    Verdict(
        "cuda-runtime",
        "The code uses texture references, which CUDA 12 removed. jitops has no textures either.",
        "Build with CUDA 11 and a torch for it, or port the code to texture objects.",
    ): ("texture is not a template", "'texture' is not a template"),
}

_VERSIONS_DIFFER = (
    "The detected CUDA version (*) mismatches",
    "version of Cuda that does not match the version used to compile Pytorch",
    "Installed CUDA version * does not match the version torch was compiled with",
    "does not match the version torch was compiled with",
    "Value 'c++*' is not defined for option 'std'",
    "nvcc fatal : Unknown option '*generate-dependencies-with-compile'",
    "is only supported on CUDA * and above",
    "CUDA compiler and CUDA toolkit headers are incompatible",
)

# These are also what another failure leads to, so they count only where no cause is found.
_UNCERTAIN = {
    Verdict(
        "not-built",
        "torch's `load` found no library to import: its build failed, perhaps in another rank or an earlier run.",
        "Delete the extension's folder under ~/.cache/torch_extensions, run one process alone so that the build's own "
        "error shows, and pass that to the doctor.",
        Cure.BUILD_WITHOUT_TORCHS_BUILDER,
    ): (
        *(f"torch_extensions/*.so: {words}" for words in CANNOT_OPEN),
        "_import_module_from_library...cannot open shared object",
        "_import_module_from_library...No module named '*'",
        "Setting up PyTorch plugin '*'...Failed",
        "Failed to build CUDA kernels for",
    ),
    NO_TOOLKIT: ("needs the CUDA toolkit", "requires the CUDA toolkit", "set CUDA_HOME"),
    _NO_MSVC: ("Error checking compiler version for cl:",),
}
_FAILED_FOR_NO_REASON = {
    Verdict(
        "not-built",
        "The build failed, and this part of the log does not say why. The compiler's own error comes earlier.",
        "Run it again with `pip install -v` or `verbose=True`, and pass the whole output to the doctor.",
        Cure.BUILD,
    ): (
        "Error compiling objects for extension",
        "Error building extension '*'",
        "Command '['ninja', '-v'...returned non-zero",
        "ninja: build stopped",
        "nvcc' failed with exit",
        "nvcc.exe' failed with exit",
    )
}
_NO_GPU = ("No CUDA GPUs are available", "Found no NVIDIA driver", "CUDA is not avail", "CUDA not avail")


def certain(log: Log) -> Iterator[Clue]:
    yield from log.clues(_CERTAIN)
    if found := log.first(*_VERSIONS_DIFFER):
        if log.first("pip-build-env-*/site-packages/torch/"):
            yield Clue(found.words, _TEMPORARY_TORCH, found.position)
        yield Clue(found.words, OTHER_TOOLKIT, found.position)
    if found := log.first("No module named 'torch'", "Torch is required to build", "Unable to import torch"):
        if log.first(*_SIGNS_OF_ISOLATION):
            yield Clue(found.words, _ISOLATED, found.position)
        elif log.first("setup.py"):
            yield Clue(found.words, _NO_TORCH, found.position)
    if (found := log.first(*_NO_GPU)) and log.first("setup.py") and log.first("Traceback", "error:"):
        yield Clue(found.words, _NO_GPU_AT_BUILD, found.position)


def uncertain(log: Log) -> Iterator[Clue]:
    return log.clues(_UNCERTAIN)


def unexplained(log: Log) -> Iterator[Clue]:
    return log.clues(_FAILED_FOR_NO_REASON)
