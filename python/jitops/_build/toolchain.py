"""The host's compiler, and the shims that it compiles against."""

import functools
import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import jitops
from jitops import _native
from jitops._build import BuildError, store

_PACKAGE = Path(jitops.__file__).parent
HEADERS = _PACKAGE / "_headers"


class Compiler:
    def __init__(self) -> None:
        program, *arguments = _native.host_compiler()
        found = shutil.which(program)
        if found is None:
            raise BuildError(
                f"building an extension needs a C++ compiler, and there is no {program!r}; run"
                " `pip install 'jitops[compiler]'`, install g++ 12 or newer or clang, or name one in CXX"
            )
        self._command = [str(Path(found).absolute()), *arguments]
        zig = _native.report("zig")
        self.is_zig: bool = zig["is_chosen"]
        self._variables = {"LC_ALL": "C"}
        if self.is_zig:
            # zig would keep a second copy of every object for ever.
            self._zig_scratch = tempfile.TemporaryDirectory(prefix="jitops-zig-")
            self._variables["ZIG_LOCAL_CACHE_DIR"] = self._zig_scratch.name
            self._variables["ZIG_GLOBAL_CACHE_DIR"] = zig["cache"] or str(store.writable_folder() / "zig")
        answer = self.run(["--version"])
        if answer.returncode != 0:
            said = answer.stdout.partition("\n")[0]
            raise BuildError(f"{found} does not work as a C++ compiler ({said or 'it says nothing'}); name one in CXX")
        self.identity = (self._command, answer.stdout)
        self.is_clang = "clang" in answer.stdout

    def run(self, arguments: Sequence[str | Path], folder: Path | None = None) -> "subprocess.CompletedProcess[str]":
        """Its messages are in `stdout`, untranslated. The include path is only what the arguments say."""
        variables = {name: value for name, value in os.environ.items() if name not in ("CPATH", "CPLUS_INCLUDE_PATH")}
        return subprocess.run(
            [*self._command, *arguments],
            cwd=folder,
            env=variables | self._variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="surrogateescape",
            check=False,
        )

    def fixed_flags(self) -> list[str]:
        """Old host code has only ever run unoptimised, and leans on that: it overflows, puns types, and runs off
        the end of functions that promise a value. With g++, that sanitizer is the one way to allow the last."""
        common = ["-fPIC", "-fno-semantic-interposition", "-fvisibility-inlines-hidden", "-fwrapv"]
        common += ["-fno-strict-aliasing", "-w", "-pipe", "-fdiagnostics-color=never"]
        if self.is_zig:  # these undo its own defaults
            common += ["-g0", "-UNDEBUG", "-fno-sanitize=undefined", "-Wno-date-time"]
        if self.is_clang:
            return [*common, "-fno-strict-return", "-Wno-c++11-narrowing", "-Wno-register", "-ferror-limit=5"]
        return [*common, "-fsanitize=unreachable", "-fsanitize-undefined-trap-on-error", "-fmax-errors=5"]


def header_files() -> list[Path]:
    return sorted(Path(folder, name) for folder, _, names in os.walk(HEADERS, followlinks=True) for name in names)


@functools.cache
def headers_digest() -> str:
    return store.key_of(_native.version, _native.hash_bytes(b"\0".join(path.read_bytes() for path in header_files())))


@functools.cache
def front_end_digest() -> str:
    """Of the code that splits a .cu file, so that a cached object is found without splitting it again."""
    return _native.hash_bytes((_PACKAGE / "lib" / "libjitops.so").read_bytes())
