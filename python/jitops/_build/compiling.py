"""Compiles one unit to an object in the cache."""

import functools
import os
import re
import tempfile
from pathlib import Path

from jitops import _native
from jitops._build import diagnostics, portable, precompiled, store, toolchain
from jitops._build.toolchain import Compiler
from jitops._build.units import Unit, real_pybind11

_LOOP = re.compile(rb"\bfor\s*\(|\bwhile\s*\((?!\s*(0|false)\s*\))")
_ELEMENTS = re.compile(rb"data_ptr|data\s*<|accessor")
_OWN_NUMBERS = re.compile(rb"\b(float|double|int|long|char|bool|T|\w+_t)\s*(const\s*)?(\*|>)|\bstd::(?!vector\b)")
_CPU_ACCESSOR = re.compile(rb"\baccessor\s*<")
_CUDA_NAME = re.compile(
    rb"\b(u?(char|short|int|long|longlong)[1-4]|(float|double)[1-4]|dim3|half2?|nv_bfloat162?|__host__|__device__"
    rb"|cuda[A-Z]\w*|cublas\w*|CU[a-z]\w*|TH[A-Z]\w*)\b"
)
# Older releases of libstdc++ included these from its other headers, so old code uses them without asking.
_ONCE_IMPLIED = (
    *("algorithm", "array", "atomic", "cstdint", "cstdio", "cstdlib", "ctime", "functional", "iterator", "limits"),
    *("memory", "ostream", "stdexcept", "string", "system_error", "utility"),
)
# What torch's headers bring along, but ours leave out until it is named, because it slows every file down.
_RARE_HEADERS = {
    b"shims/torch/special_functions.h": re.compile(
        rb"_bessel|_neumann|legendre|laguerre|ellint_|hermite|riemann_zeta|expint|beta[fl]?\s*\(|::beta"
    ),
    b"condition_variable": re.compile(rb"condition_variable|cv_status"),
}


def compile_unit(unit: Unit, compiler: Compiler, scratch: Path) -> Path:
    job = _Job(unit, compiler, scratch)
    key = store.key_of(unit.digest, compiler.identity, job.flags, unit.is_complete or job.text_digest())
    return store.make(f"{key}.o", scratch, job.write_object)


@functools.lru_cache(1024)  # a package's files share most of their headers
def _rare_headers(text: bytes) -> list[bytes]:
    return [header for header, names in _RARE_HEADERS.items() if names.search(text)]


class _Job:
    def __init__(self, unit: Unit, compiler: Compiler, scratch: Path) -> None:
        self._unit, self._compiler, self._scratch = unit, compiler, scratch
        self._folder = Path(tempfile.mkdtemp(dir=scratch))
        self._host_source: bytes | None = None
        self._texts = [file.read_bytes() for file in unit.files]
        if unit.has_real_pybind11 and (pybind11 := real_pybind11()):
            (self._folder / "include").mkdir()
            (self._folder / "include" / "pybind11").symlink_to(pybind11)
        # torch compiles a .c file as C++, so one may well include torch's headers.
        self._is_c = unit.language == "c" and not any(map(_native.shim_for, set(unit.headers) - {"omp.h"}))
        self._uses_shims = unit.may_use_shims and not self._is_c
        language = [] if self._is_c else [f"-std=gnu++{unit.flags.standard}", "-fpermissive"]
        self._includes_cuda = bool({*map(_native.shim_for, unit.headers)} - {None, "shims/torch.h", "shims/omp.h"})
        # g++ 12 crashes on a header that was precompiled at another level, so each level has its own.
        level, self._shim = ("-O0", "cuda") if self._is_glue() else (unit.flags.optimization, "torch")
        self.flags = [level, *language, *compiler.fixed_flags(), *unit.flags.code_generation]

    def text_digest(self) -> str:
        """For a file whose headers only the preprocessor can list."""
        if self._unit.language == "cuda":
            return _native.hash_bytes(self._split())
        self._run(["-E", "-P"], self._folder / "text")
        return _native.hash_bytes((self._folder / "text").read_bytes())

    def write_object(self, output: Path) -> None:
        if self._unit.language == "cuda":
            self._split()  # while another thread may be precompiling
        if self._uses_shims:
            # Both compilers read NAME.gch in place of a force-included NAME.
            header = precompiled.header(self._shim, self.flags, self._unit, self._compiler, self._scratch)
            (self._folder / "shims.h.gch").symlink_to(header)
        self._run(["-c"], output)
        self._unit.check_unchanged()

    def _split(self) -> bytes:
        self._host_source = self._host_source or self._unit.host_source()
        return self._host_source

    def _is_glue(self) -> bool:
        """Glue only checks, allocates and launches. It is left unoptimised, as nvcc leaves it, and so compiles in a
        third of the time. Anything that may be a CPU kernel is optimised."""
        text = b"".join(self._texts)
        if self._unit.language == "cuda":
            return not _CPU_ACCESSOR.search(text)
        # Glue is compiled with CUDA's names declared, which a file that has no CUDA header may use for itself.
        if not self._includes_cuda and _CUDA_NAME.search(text):
            return False
        if _ELEMENTS.search(text):
            return not _LOOP.search(text)
        # Most headers have a loop for some check, and a loop in a file that has no numbers of its own only calls torch.
        own = self._unit.path.read_bytes()
        return not _LOOP.search(own) or (b"Tensor" in own and not _OWN_NUMBERS.search(own))

    def _run(self, action: list[str], output: Path) -> None:
        unit = self._unit
        for header in unit.headers:
            self._forward(header)
        folders = [self._folder / "include", *map(unit.relative, unit.search_path), toolchain.HEADERS]
        command = [*action, *self.flags, *(f"-I{folder}" for folder in folders), *self._inputs(), "-o", str(output)]
        if unit.python_headers:
            command += ["-idirafter", unit.python_headers]
        # For a wheel, Python's stable ABI is tried first.
        may_widen_api = bool(unit.python_headers) and portable.is_wanted() and not unit.has_real_pybind11
        self._write("python_api.h", portable.STABLE_ABI_HEADER if may_widen_api else portable.FULL_API_HEADER)
        if may_widen_api and self._is_c:
            command.remove("-w")  # it would silence that header's check
        # The shims bring them already. They come only after a failure, since their names could clash with the file's.
        may_add_implied = not self._uses_shims and not self._is_c
        while (result := self._compiler.run(command, unit.root)).returncode != 0:
            if may_add_implied and diagnostics.has_unknown_standard_name(result.stdout):
                may_add_implied = False
                text = "".join(f"#include <{header}>\n" for header in _ONCE_IMPLIED)
                command += ["-include", self._write("implied.h", text.encode())]
                continue
            # The scan misses a header of torch's if a macro names it, or a system's header includes it.
            missing = diagnostics.missing_header(result.stdout)
            if missing is not None and self._forward(missing):
                continue
            if not may_widen_api:
                raise diagnostics.compile_error(result, unit)
            may_widen_api = False
            self._write("python_api.h", portable.FULL_API_HEADER)

    def _inputs(self) -> list[str]:
        unit = self._unit
        threads = b"\nJITOPS_USES_THREADS\n" * (unit.uses_threads and self._uses_shims)
        shims = ["-include", self._write("shims.h", f'#include "shims/{self._shim}.h"\n'.encode())] * self._uses_shims
        if self._uses_shims and (rare := sorted({header for text in self._texts for header in _rare_headers(text)})):
            shims += ["-include", self._write("rare.h", b"".join(b"#include <%s>\n" % header for header in rare))]
        if unit.python_headers and portable.is_wanted():
            shims += ["-include", str(self._folder / "python_api.h")]
        if self._uses_shims and unit.has_real_pybind11:
            header = toolchain.HEADERS / "shims" / "python" / "real_pybind11.h"
            shims += [f"-DJITOPS_PYBIND11_TAG=_{unit.pybind11_tag}", "-include", str(header)]
        if unit.language == "cuda":
            return [*shims, self._write("host.cpp", self._split() + threads)]
        # `assert` was defined with the precompiled header, before NDEBUG could be.
        prologue = os.fsencode(unit.flags.prologue_text()) + b"#include <assert.h>\n" * self._uses_shims + threads
        language = "-xc" if self._is_c else "-xc++"
        return [*shims, "-include", self._write("flags.h", prologue), language, unit.relative(unit.path)]

    def _forward(self, header: str) -> bool:
        """Writes a header of this name that includes the shim for it. False if there is no shim, or no need."""
        shim = _native.shim_for(header)
        if header == "Python.h":
            # Many files include it only from habit.
            shim = None if self._unit.python_headers else "shims/torch.h"
        if header.startswith("pybind11/") and self._unit.has_real_pybind11:
            shim = None  # that folder is a link to torch's own
        path = self._folder / "include" / header
        if shim is None or header.startswith("/") or ".." in header.split("/") or path.exists():
            return False
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f'#include "{shim}"\n', "ascii")
        return True

    def _write(self, name: str, text: bytes) -> str:
        (self._folder / name).write_bytes(text)
        return str(self._folder / name)
