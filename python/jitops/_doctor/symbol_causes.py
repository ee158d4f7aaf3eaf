"""Why a symbol is missing. Whose it is decides most; what torch and the library really define decides the rest."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher

from jitops._doctor import library_causes
from jitops._doctor.findings import REBUILD, Cure, Finding, Verdict
from jitops._doctor.installed import Torch
from jitops._doctor.offers import is_torchs_own, stand_in_for
from jitops._doctor.remedies import conclude
from jitops._doctor.symbols import Definitions, Symbol

_TORCH = re.compile(
    r"(at|c10d?|torch|caffe2)::|aoti_torch_|torch_(library|call|get)_|pybind11::detail::type_caster::"
    r"|_?TH(P[A-Z]|C[A-Z_]|Cuda|NN_|[A-Z][a-z])"
)
_TORCH_CUDA = re.compile(r"::cuda::|::CUDA|^THC|^aoti_torch_\w*cuda")
_TORCH_TYPE = re.compile(r"\b(at|c10|torch)::")
_CUDA = re.compile(
    r"_*(cu(da|blas|dnn|fft|rand|solver|sparse|pti)?|nccl|nvrtc|nvJitLink|nvml|nvtx)[A-Z][A-Za-z0-9]*(_v?\d+|_pt\w\w)*$"
)
_DEVICE_LINK = re.compile(r"__cudaRegisterLinkedBinary|(__)?fatbin(Data|wrap)")
_PYTHON = re.compile(r"_?Py[A-Z_]")
_RUNTIME = re.compile(r"std::|__gnu_cxx::|__cxxabiv1::|__(cxa|gxx|libc|isoc\d+)_|(new|delete)(\[\])?$")
_KERNEL_WORD = re.compile(r"laun?ch|kernel|forward|backward|cuda|[cg]pu|wrapper", re.IGNORECASE)
_OTHER_PROJECTS = {
    "OpenCV": r"cv::",
    "Protocol Buffers, glog or gflags": r"(google|gflags|fL[A-Z]\d*)::",
    "Boost": r"boost::",
    "TensorRT": r"nvinfer1::|createInfer",
    "OpenMP (-fopenmp)": r"(GOMP|omp|__kmpc)_",
    "MKL, BLAS or LAPACK": r"(MKL|mkl|cblas|LAPACKE|iJIT)_|[sdcz][a-z]{3,5}_$",
    "MPI": r"(MPI|ompi)_",
    "an image or compression library": r"(png|jpeg|ZSTD)_|TIFF|(in|de)flate",
    "the C library (-pthread, -ldl)": r"pthread_|dl(open|sym|close|error)$",
}


@dataclass(frozen=True)
class MissingSymbol:
    symbol: Symbol
    library: str = ""
    version: str = ""
    linking: bool = False  # a linker reported it, not the loader
    # With the file in hand: what it defines, and what the libraries that it loads or lies beside export.
    own: Definitions | None = None
    nearby: Definitions | None = None


def explain(missing: MissingSymbol, torch: Torch | None) -> Finding:
    symbol = missing.symbol
    verdict = (
        _from_definitions(missing)
        or _from_torch(missing, torch)
        or _from_platform(missing, torch)
        or _from_name(missing)
    )
    return conclude(symbol.text, verdict, missing.library, demangled=symbol.readable, linking=missing.linking)


def _nearest(symbol: Symbol, others: list[Symbol]) -> Symbol:
    return max(others, key=lambda other: SequenceMatcher(None, symbol.spelling, other.spelling).quick_ratio())


def _abi_verdict(symbol: Symbol, provider: str) -> Verdict:
    ours = int(symbol.uses_new_abi)
    return Verdict(
        "cxx-abi",
        f"It exists in {provider}, but for the other layout of std::string. The code that asks for it was compiled "
        f"with _GLIBCXX_USE_CXX11_ABI={ours}, and the code that defines it with {1 - ours}.",
        f"Compile every file with -D_GLIBCXX_USE_CXX11_ABI={1 - ours}, or install a build that was made so.",
        Cure.BUILD_IF_EXTENSION,
    )


def _from_definitions(missing: MissingSymbol) -> Verdict | None:
    symbol, own, nearby = missing.symbol, missing.own, missing.nearby
    if own is None or nearby is None:
        return None
    if own.home_of(symbol):
        return Verdict(
            "own-code",
            "The library defines it, but only for one source file, while another one calls it.",
            "Remove `static` from its definition, and rebuild.",
        )
    if home := nearby.home_of(symbol):
        return Verdict(
            "not-linked", f"{home} defines it, but the library was not linked with that.", f"Link it with {home}."
        )
    for definitions in (own, nearby):
        if twin := definitions.in_other_abi(symbol):
            return _abi_verdict(symbol, definitions.homes[twin.text])
    if not (namesakes := own.namesakes(symbol)) or _TORCH.match(symbol.name) or _RUNTIME.match(symbol.name):
        return None  # headers leave inline overloads of torch's and the C++ library's functions in every extension
    defined = _nearest(symbol, namesakes)
    if defined.has_c_linkage != symbol.has_c_linkage:
        asked, given = ("C", "C++") if symbol.has_c_linkage else ("C++", "C")
        return Verdict(
            "own-code",
            f"The library declares it with {asked} linkage, but defines `{defined.readable}` with {given} linkage.",
            'Put extern "C" on both the declaration and the definition, or on neither, and rebuild.',
        )
    return Verdict(
        "own-code",
        f"The library declares this, but defines `{defined.readable}`. Neither torch nor the ABI flag is at fault.",
        "Make the declaration and the definition agree, to the last const and &, and rebuild.",
    )


def _from_torch(missing: MissingSymbol, torch: Torch | None) -> Verdict | None:
    symbol = missing.symbol
    if not _TORCH.match(symbol.name):
        return None
    if missing.linking and re.search(r"::data(_ptr)?<long>\(void\)", symbol.readable):
        explanation = "On Windows `long` has 32 bits, and torch has no tensors of that type."
        return Verdict("own-code", explanation, "Write int64_t for long in the extension's sources, and rebuild.")
    if torch is None:
        return library_causes.NO_TORCH
    if home := torch.exports.home_of(symbol):
        return _exported_verdict(missing, torch, home)
    if symbol.is_garbled and torch.exports.any_continues(symbol):
        return None
    if torch.exports.in_other_abi(symbol):
        return _abi_verdict(symbol, str(torch))
    if _TORCH_CUDA.search(symbol.name) and not torch.cuda:
        return library_causes.torch_lacks_cuda(torch)
    if is_torchs_own(missing.library):
        return library_causes.MIXED_TORCHES
    namesakes = [] if symbol.is_garbled else torch.exports.namesakes(symbol)
    instead = f"has `{_nearest(symbol, namesakes).readable}` instead" if namesakes else "exports nothing of this name"
    explanation = (
        f"The code was compiled against another version of torch: {torch} {instead}. No version of CUDA supplies it."
    )
    if symbol.uses_old_abi if torch.uses_new_abi else symbol.uses_new_abi:
        explanation += " Its C++ ABI differs too, but changing that flag alone will not help."
    if missing.linking:
        return Verdict("torch-version", explanation, "Take headers and libraries from one torch, and build afresh.")
    return Verdict("torch-version", explanation, f"{REBUILD} Or install the torch that it was built for.", Cure.BUILD)


def _exported_verdict(missing: MissingSymbol, torch: Torch, home: str) -> Verdict:
    if missing.linking or missing.own is not None:
        return Verdict(
            "not-linked",
            f"{home} of {torch} exports it, but the code was not linked with that library.",
            f"Link with -L{torch.libraries} -l{home.removeprefix('lib').removesuffix('.so')}.",
        )
    if is_torchs_own(missing.library):
        return library_causes.MIXED_TORCHES
    return Verdict(
        "import-order",
        f"{home} of {torch} exports it, so most likely that was not loaded when the extension was.",
        f"{library_causes.IMPORT_TORCH_FIRST} If you do, the extension was not linked with {home}, or the process "
        "that failed has another torch: run `jitops doctor` on the extension's file, in that environment.",
    )


def _from_platform(missing: MissingSymbol, torch: Torch | None) -> Verdict | None:
    """CUDA, Python, the C and C++ runtimes, and libraries that are known by their names."""
    name, version = missing.symbol.name, missing.version
    never_linked = missing.linking and not version
    if _DEVICE_LINK.match(name):
        return Verdict(
            "not-linked",
            "The CUDA sources were compiled as relocatable device code, and the device link was left out.",
            "Compile without -rdc=true and -dc, or add the object that `nvcc -dlink` makes.",
        )
    if (_CUDA.match(name) and missing.symbol.has_c_linkage) or library_causes.CUDA_LIBRARY.match(version):
        if never_linked:
            return Verdict("not-linked", "It is CUDA's, and its library is not linked.", "Link it, as with -lcudart.")
        return library_causes.other_cuda("The CUDA libraries at hand lack it", missing.library, torch)
    if _PYTHON.match(name):
        if missing.linking:
            return Verdict("not-linked", "It is Python's.", "Link with `python3-config --embed --ldflags`.")
        return library_causes.other_python("The Python that loads the library lacks it")
    if _RUNTIME.match(name) or library_causes.SYSTEM_VERSION.match(version):
        if never_linked:
            return Verdict("not-linked", "It is the C++ runtime's.", "Link with the g++ that compiled, not with gcc.")
        return library_causes.old_runtime(version or name)
    project = next((project for project, pattern in _OTHER_PROJECTS.items() if re.match(pattern, name)), None)
    if version or is_torchs_own(missing.library):
        return Verdict(
            "system-library",
            f"It belongs to {project or 'another library'}, and the copy at hand is not the version that is needed.",
            "See which copy `ldd` finds. Take its folder out of LD_LIBRARY_PATH, or install the matching version.",
        )
    if project:
        return Verdict(
            "not-linked",
            f"It belongs to {project}, which was not linked, or not in the version whose headers were used.",
            "Add that library to the link, after the objects that use it, and rebuild.",
        )
    return None


def _from_name(missing: MissingSymbol) -> Verdict:
    symbol = missing.symbol
    if symbol.is_garbled:
        return Verdict(
            "unknown",
            "This C++ name cannot be read. It was probably cut short or changed in copying.",
            "Paste the whole line, or run `jitops doctor` on the library itself.",
        )
    if missing.linking:
        return Verdict(
            "not-linked",
            "It is not torch's, and none of the objects and libraries given to the linker defines it.",
            "Add the source or library that defines it to the target; CMake ignores .cu files unless CUDA is one of "
            'its languages. If it is there, compare the definition with the declaration, extern "C" included.',
        )
    is_own = (
        _TORCH_TYPE.search(symbol.readable)
        or _KERNEL_WORD.search(symbol.name)
        or stand_in_for(symbol.name)
        or ("::" not in symbol.name and (missing.own is not None or not symbol.has_c_linkage))
        or (missing.own is not None and missing.own.shares_scope_with(symbol))
    )
    if not is_own:
        return Verdict(
            "unknown",
            "It is not torch's, CUDA's or Python's. It may be the extension's own and never defined, or belong to a "
            "library that was not linked.",
            "Search the extension's sources for the name. If they only call it, link the library that defines it.",
        )
    linkage = 'with extern "C" on both or neither' if symbol.has_c_linkage else "to the last const and &"
    return Verdict(
        "own-code",
        "The extension declares and calls this function of its own, but nothing in it defines the function with that "
        f"{'linkage' if symbol.has_c_linkage else 'signature'}. Another torch, CUDA or ABI flag will not help.",
        f"Check that the file which defines it is among the sources, and that the definition matches the declaration, "
        f"{linkage}. Then rebuild.",
    )
