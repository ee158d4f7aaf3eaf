"""A source file, with everything that decides what it compiles to. Finding that out runs no compiler."""

import os
import platform
import re
import sysconfig
from pathlib import Path

from jitops import _native
from jitops._build import BuildError, flags, installed_torch, portable, store, toolchain
from jitops._build.recipe import Recipe

_LANGUAGES = {".cu": "cuda", ".c": "c"} | dict.fromkeys((".cpp", ".cc", ".cxx", ".c++", ".cp", ".C", ".CPP"), "c++")
_HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".cuh", ".inl")
LINKER_INPUT_SUFFIXES = (".o", ".a", ".so")

_TORCH_NVCC_FLAGS = [
    "-D__CUDA_NO_HALF_OPERATORS__",
    "-D__CUDA_NO_HALF_CONVERSIONS__",
    "-D__CUDA_NO_BFLOAT16_CONVERSIONS__",
    "-D__CUDA_NO_HALF2_OPERATORS__",
]
# It is among the flags for which the shims are precompiled.
_REAL_PYBIND11 = "-DJITOPS_REAL_PYBIND11"
_THREAD_HEADERS = {"thread", "future", "pthread.h"}


class Unit:
    def __init__(
        self, path: Path, root: Path, options: flags.Flags, search_path: list[Path], pybind11_tag: str
    ) -> None:
        self.path, self.root, self.flags, self.search_path = path, root, options, search_path
        self.language = _LANGUAGES[path.suffix]
        try:
            scan = _native.scan_source(*self._arguments())
        except ValueError as error:
            raise BuildError(str(error)) from None
        self._contents: str = scan["digest"]
        self.files = [self.root / os.fsdecode(file) for file in scan["files"]]
        self.headers: list[str] = sorted(map(os.fsdecode, scan["headers"]))
        self.is_complete: bool = scan["is_complete"]  # False if a macro names some header, which the scan cannot follow
        self.uses_threads = not _THREAD_HEADERS.isdisjoint(self.headers)
        self.may_use_shims = (
            self.language == "cuda"
            or any(_native.shim_for(header) or header == "Python.h" for header in self.headers)
            or self.uses_threads
            or not self.is_complete
        )
        self.pybind11_tag, self.has_real_pybind11 = pybind11_tag, bool(pybind11_tag)
        self.python_headers = _python_headers() if "Python.h" in self.headers or self.has_real_pybind11 else None
        self.digest = store.key_of(
            self._contents,
            self.relative(path),
            [self.relative(folder) for folder in search_path],
            options.prologue_text(),
            (options.standard, options.optimization, options.code_generation, options.device_options),
            processor_for(options),
            self.python_headers and (self.python_headers, sysconfig.get_config_var("SOABI"), portable.is_wanted()),
            self.has_real_pybind11 and (pybind11_tag, installed_torch.version_text()),
            toolchain.headers_digest(),
            self.language == "cuda" and toolchain.front_end_digest(),
        )

    def relative(self, path: Path) -> str:
        """As a word of the compiler's command, which runs in the root."""
        name = str(path.relative_to(self.root) if path.is_relative_to(self.root) else path)
        return f"./{name}" if name.startswith(("-", "@", "=", "$")) else name

    def host_source(self) -> bytes:
        try:
            return _native.host_source(*self._arguments(), [option.encode() for option in self.flags.device_options])
        except ValueError as error:
            raise BuildError(str(error)) from None

    def check_unchanged(self) -> None:
        """An object made from newer text must not be kept under the older text's name."""
        if _native.scan_source(*self._arguments())["digest"] != self._contents:
            raise BuildError(f"{self.path}, or a header of it, changed while it was being compiled; build again")

    def _arguments(self) -> tuple[bytes, list[bytes], bytes, bytes]:
        folders = [bytes(folder) for folder in self.search_path]
        return bytes(self.path), folders, os.fsencode(self.flags.prologue_text()), bytes(self.root)


def units_of(recipe: Recipe, pybind11_tag: str = "") -> list[Unit]:
    """With a tag, they use the real pybind11, and share its tables only with units that have the same."""
    common = [f"-DTORCH_EXTENSION_NAME={recipe.name}", "-DTORCH_API_INCLUDE_EXTENSION_H"]
    if version := installed_torch.cuda_version():
        major, minor = map(int, version.split(".")[:2])
        common += [f"-D{name}={major * 1000 + minor * 10}" for name in ("CUDA_VERSION", "CUDART_VERSION")]
    host = flags.for_host([*common, *recipe.cxx_flags])
    device = flags.for_nvcc([*common, *_TORCH_NVCC_FLAGS, *recipe.nvcc_flags])
    for each in (host, device):
        each.code_generation += [_REAL_PYBIND11] * bool(pybind11_tag)
    host_path, device_path = host.search_path(), device.search_path()

    units = []
    for path in dict.fromkeys(recipe.sources):
        if not path.is_file():
            raise BuildError(f"there is no source file {path}")
        if path.suffix == ".cu":
            units.append(Unit(path, recipe.root, device, device_path, pybind11_tag))
        elif path.suffix in _LANGUAGES:
            units.append(Unit(path, recipe.root, host, host_path, pybind11_tag))
        elif path.suffix not in (*_HEADER_SUFFIXES, *LINKER_INPUT_SUFFIXES):
            raise BuildError(f"cannot compile {path}: a source's name must end in one of {' '.join(_LANGUAGES)}")
    if not units:
        raise BuildError(f"{recipe.name} has no source file to compile")
    return units


def processor_for(options: flags.Flags) -> tuple[str, list[str]]:
    """Machines may share a cache, and `-march=native` means something else on each."""
    if not any(flag.endswith("=native") for flag in options.code_generation):
        return platform.machine(), []
    features = re.findall(r"^(?:flags|Features)\s*:(.*)", Path("/proc/cpuinfo").read_text("ascii"), re.MULTILINE)
    return platform.machine(), features[:1]


def real_pybind11() -> Path | None:
    """The folder of torch's copy, if Python's headers are there too."""
    torch = installed_torch.folder()
    folder = torch and torch / "include" / "pybind11"
    return folder if folder and folder.is_dir() and _python_headers() else None


def _python_headers() -> str | None:
    folder = sysconfig.get_path("include")
    return folder if Path(folder, "Python.h").is_file() else None
