"""Explains errors that name a header, program, library or identifier that a build lacks. The name decides the cause."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from jitops._doctor import build_causes
from jitops._doctor.findings import Cure, Verdict
from jitops._doctor.phrases import Clue, Log
from jitops._doctor.wordings import NO_SUCH_FILE, UNKNOWN_NAME

_REMOVED_FROM_TORCH = (
    r"(.*/)?(THC?|THNN|THCUNN)(/.*|[A-Z]\w*)?\.(h|hpp|cuh)"
    r"|TH(C[A-Z_u]|[A-Z][a-z])\w*|THNN_\w+|.*::(lazyInitCUDA|\w*THCState)"
)
_TENSORS_OF_THE_C_API = r"TH\w*(Tensor|Storage)\w*|THNN_\w+"
_REPLACEMENTS = {
    "AT_CHECK": "TORCH_CHECK",
    "THCudaCheck": "C10_CUDA_CHECK",
    "THCCeilDiv": "at::ceil_div",
    "THC/THC.h": "ATen/cuda/CUDAContext.h",
    "THCState_getCurrentStream": "at::cuda::getCurrentCUDAStream()",
}
_CUDA_HEADER = (
    r"(cuda\w*|cu(blas|sparse|solver|rand|fft|Complex)\w*|nvrtc|vector_types|device_launch_\w+|driver_types)\.h"
)
_CUDA_HEADER += r"|(crt|nv|thrust|cub|cuda)/.*"
_SEPARATE_LIBRARY = r"(cudnn|nccl|nvToolsExt)\w*\.h|(cutlass|cute)/.*"
_INCOMPLETE_TOOLKIT = build_causes.NO_TOOLKIT._replace(
    explanation="The CUDA toolkit lacks this, or CUDA_HOME names a folder without it. conda's `cudatoolkit` and "
    "`cuda-nvcc`, and pip's nvidia-* packages, each have only a part of the toolkit."
)
_NO_PYTHON_HEADERS = Verdict(
    "build-tool", "Python's headers are not installed.", "Install them, as with `apt install python3-dev`.", Cure.BUILD
)
_OTHER_HEADER = Verdict(
    "system-library",
    "The code includes a header that is not torch's or CUDA's own, and the compiler does not find it.",
    "If it belongs to the project, run `git submodule update --init --recursive`. Otherwise install the development "
    "package of its library, or add its folder to CPATH.",
)
_OTHER_LIBRARY = Verdict(
    "system-library",
    "The linker does not find this library.",
    "Install its development package, or add its folder to LIBRARY_PATH.",
)
_NO_TORCH_HEADERS = Verdict(
    "build-tool",
    "The compiler was not given torch's include folders, or this torch is too old to have the header.",
    "Build with torch.utils.cpp_extension's CUDAExtension or CppExtension, and torch 1.0 or newer.",
)
_STRICTER_COMPILER = Verdict(
    "compiler",
    "The code relies on a standard header that it does not include, and that older compilers brought in by the way.",
    "Add the include, such as <cstdint>, <cfloat>, <limits> or <stdexcept>, or build with an older g++.",
    Cure.BUILD,
)
_ERROR_LINE = re.compile(r"^[ \t]*(\S{1,400}?)(?::\d+(?::\d+)?|\(\d+\)) ?: (?:fatal )?error[ :].{1,200}", re.MULTILINE)


def _other_torch(name: str) -> Verdict:
    is_thc = re.fullmatch(_REMOVED_FROM_TORCH, name)
    instead = f" `{_REPLACEMENTS[name]}` took its place." if name in _REPLACEMENTS else ""
    return Verdict(
        "torch-version",
        f"The code was written for an old torch: 1.11 removed the TH and THC interfaces.{instead}"
        if is_thc
        else f"The code was written for another version of torch, since the one that built it lacks this.{instead}",
        "Port the code, or install the torch that the project names, with a CUDA toolkit of the same version.",
        Cure.STAND_IN if re.fullmatch(_TENSORS_OF_THE_C_API, name) else Cure.BUILD,
    )


def _about_file(path: str) -> Verdict | None:
    if re.search(r"(nvcc(\.exe)?|cicc|ptxas|cudafe\+\+)$", path):
        return build_causes.NO_TOOLKIT
    if re.search(r"(^|[/-])(gcc|g\+\+|c\+\+|cc|clang(\+\+)?)(-\d+)?$", path):
        return build_causes.NO_COMPILER
    return build_causes.NO_NINJA if re.search(r"(^|/)ninja$", path) else None


def _about_header(name: str) -> Verdict:
    if name in ("torch/extension.h", "torch/torch.h", "ATen/ATen.h"):
        return _NO_TORCH_HEADERS
    if re.fullmatch(rf"{_REMOVED_FROM_TORCH}|(ATen|c10|torch|caffe2)/.*", name):
        return _other_torch(name)
    if re.fullmatch(_CUDA_HEADER, name):
        return _INCOMPLETE_TOOLKIT
    if re.fullmatch(_SEPARATE_LIBRARY, name):
        return _OTHER_HEADER._replace(explanation="The header's library is installed apart from the CUDA toolkit.")
    if name in ("optional", "string_view", "variant", "filesystem"):
        return build_causes.OLD_STANDARD._replace(cure=Cure.BUILD_WITH_PACKAGED_COMPILER)
    return _NO_PYTHON_HEADERS if name in ("Python.h", "pyconfig.h", "crypt.h") else _OTHER_HEADER


def _about_library(name: str) -> Verdict:
    if re.match(r"cu(da|blas|sparse|solver|rand|fft)|nvrtc", name):
        return _INCOMPLETE_TOOLKIT
    if re.match(r"(c10|torch)_cuda", name):
        explanation = "The extension is for CUDA, and the torch that it is built against is for the CPU alone."
        return Verdict("cpu-only-build", explanation, "Install a CUDA build of torch, and build again.")
    return _OTHER_LIBRARY


def _about_identifier(name: str) -> Verdict | None:
    if re.fullmatch(rf"{_REMOVED_FROM_TORCH}|(AT|C10|TORCH)_\w+|(at|c10|torch|caffe2)::.*", name):
        return _other_torch(name)
    if re.fullmatch(r"__(h[a-z]{2,4}2?|dp[24]a|\w*bfloat16\w+|ldg)|nvcuda::wmma|atomicAdd_\w+", name):
        return build_causes.TARGET_TOO_OLD
    if re.fullmatch(r"__(shfl\w*|ballot|any|all|nv_\w+)|(cuda|cublas)[A-Z]\w+|(CUDA|CUBLAS)_[A-Z\d_]+", name):
        return build_causes.OTHER_TOOLKIT
    if re.fullmatch(
        r"std::(optional|nullopt\w*|string_view|variant|\w+_v|(?!u?int)\w+_t|make_unique|index_sequence)", name
    ):
        return build_causes.OLD_STANDARD
    if re.fullmatch(r"(std::)?u?int(\d+|ptr)_t|(FLT|DBL|INT)_M(AX|IN)|std::(numeric_limits|\w+_error|\w+_ptr)", name):
        return _STRICTER_COMPILER
    return None


def _names(log: Log, *phrases: str) -> Iterator[tuple[str, int]]:
    return ((found.parts[0], found.position) for phrase in phrases for found in log.find(phrase))


def _absent_files(log: Log) -> Iterator[tuple[str, int]]:
    """Each name that stands before a colon and `No such file`, in any language."""
    for found in (found for words in NO_SUCH_FILE for found in log.find(words)):
        if name := re.search(r"([\w./\\+-]{1,200})'?(?:failed)?:$", log.before(found.position, 210), re.ASCII):
            yield name[1], found.position


def _identifiers(log: Log) -> Iterator[tuple[str, int]]:
    for wording in UNKNOWN_NAME:
        order = re.findall(r"\{(\w+)\}", wording)
        for found in log.find(wording.format(name="*", scope="*")):
            parts = dict(zip(order, found.parts, strict=True))
            scope = re.sub(r"^(const)?(class|struct)?", "", parts.get("scope", ""))
            yield f"{scope}::{parts['name']}" if scope else parts["name"], found.position


def _explain(names: Iterable[tuple[str, int]], about: Callable[[str], Verdict | None]) -> Iterator[Clue]:
    return (Clue(name, verdict, position) for name, position in names if (verdict := about(name)))


def clues(log: Log) -> Iterator[Clue]:
    absent = list(_absent_files(log))
    programs = [*absent, *_names(log, "No such file or directory: '*'", "Permission denied: '*'")]
    yield from _explain(programs, _about_file)
    # A program may also complain of a missing file, but without a compiler's `file:line:column: error:`.
    is_header = re.compile(r"(:\d+:[^:]{1,20}|includefile|fatalerror):'?$")
    headers = [(name, at) for name, at in absent if is_header.search(log.before(at).rpartition(name)[0])]
    headers += _names(log, "fatal error: '*' file not found", "cannot open source file '*'")
    yield from _explain(headers, _about_header)
    libraries = [(each[1], 0) for each in islice(re.finditer(r"cannot find -l([\w+.-]+)", log.text), 20)]
    libraries += _names(log, "cannot open input file '*.lib'")
    yield from _explain(libraries, _about_library)
    # After the first few, a compiler's errors follow from each other.
    yield from islice(_explain(dict(_identifiers(log)).items(), _about_identifier), 20)


def first_error(log: Log) -> Iterator[Clue]:
    """For an error of no known kind, the file that has it tells whom to suspect."""
    if not log.first(": error") and not log.first(": fatal error"):
        return
    error = _ERROR_LINE.search(log.text)
    if error is None or not re.search(r"\.(c|cc|cpp|cu|cuh|h|hpp|inl)$|/include/", error[1]):
        return
    if re.search(
        r"torch[/\\]include|/usr/include/|/include/c\+\+/|/lib/gcc/|cuda[\w.-]*/(bin/\.\./)?(targets|include)", error[1]
    ):
        verdict = Verdict(
            "compiler",
            "The first error is in a header of torch's, CUDA's or the system's, so most likely the compiler, the "
            "toolkit and torch do not suit each other.",
            "Use the toolkit of the version that `torch.version.cuda` gives, and a g++ that it supports.",
            Cure.BUILD,
        )
    else:
        verdict = Verdict(
            "own-code",
            "The first error is in the extension's own source. If it builds for others, it was written for another "
            "version of torch or CUDA.",
            "Correct that line, or install the versions that the project names. If the code is merely old, try "
            "`jitops install` on its source, which accepts the spellings of every torch since 0.4.",
        )
    yield Clue(error[0].strip(), verdict, 0)
