"""Links objects into a module that needs no library of torch's, CUDA's or Python's."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from subprocess import CompletedProcess

from jitops import _native
from jitops._build import BuildError, diagnostics, zig
from jitops._build.recipe import Recipe
from jitops._build.toolchain import Compiler
from jitops._build.units import LINKER_INPUT_SUFFIXES, Unit

_REPLACED_LIBRARY = re.compile(
    r"(c10|torch|caffe2|ATen|python3|cudart|cublas|cusparse|cusolver|curand|cufft|cudnn|nvrtc)(_\w+|Lt|[.\d]+\w?)?"
    r"|cuda|cudadevrt|nvToolsExt|shm|gomp|omp|iomp5|stdc\+\+"
)
_IGNORED_FLAG = re.compile(r"-(fopenmp.*|flto.*|ffast-math|O.*|g\w*|shared|std=.*|Wl,(--no-undefined|-z,defs))|\s*")
_UNDEFINED = re.compile(r"(?:undefined reference to [`']|undefined (?:hidden )?symbol:? [`']?)([^'\s]+)")

# Names in C++ stay inside: each module has its own standard library and shims, which must not mix with another's.
_EXPORTS = "{ local: _Z*; };\n"


def link_flags(recipe: Recipe) -> list[str]:
    """The user's flags and files, less the libraries that the shims replace."""
    words = [*(str(path) for path in recipe.sources if path.suffix in LINKER_INPUT_SUFFIXES), *recipe.link_flags]
    return [word for word in _joined(words) if not _IGNORED_FLAG.fullmatch(word) and not _is_replaced(word)]


def linked_contents(flags: Sequence[str]) -> list[str]:
    """The hashes of the archives and objects that these flags copy into a module."""
    folders = [flag[2:] for flag in flags if flag.startswith("-L")]
    names = [flag[3:] if flag[2:3] == ":" else f"lib{flag[2:]}.a" for flag in flags if flag.startswith("-l")]
    paths = [Path(folder, name) for folder in folders for name in names]
    paths += [Path(part) for flag in flags for part in [flag, *flag.split(",")[1:]] if part.endswith((".o", ".a"))]
    return [_native.hash_bytes(path.read_bytes()) for path in paths if path.is_file()]


def link(
    compiler: Compiler, units: Sequence[Unit], objects: Sequence[Path], flags: Sequence[str], output: Path
) -> None:
    exports = output.with_suffix(".exports")
    exports.write_text(_EXPORTS, "ascii")
    own = ["-pthread", "-Xlinker", f"--version-script={exports}", "-Wl,-Bsymbolic,--gc-sections"]
    sanitizers = {flag for unit in units for flag in unit.flags.code_generation if flag.startswith("-fsanitize=")}
    run = zig.link if compiler.is_zig else _link_with_system_compiler
    result, unresolved = run(compiler, [*own, *sanitizers, *objects, *flags], output)

    if undefined := [name for name in dict.fromkeys(unresolved) if not re.match("_?Py", name)]:
        from jitops._build.undefined import describe  # pyelftools is slow to import

        raise BuildError(describe(undefined, units, objects[: len(units)]))
    if result.returncode != 0:
        result.stdout = re.sub(r"\b_Z\w+", lambda symbol: _native.demangle(symbol[0]), result.stdout)
        twice = [line for line in result.stdout.splitlines() if re.search("multiple definition|duplicate symbol", line)]
        raise BuildError(f"cannot link the extension\n{twice[0] if twice else diagnostics.last_words(result)}")


def _link_with_system_compiler(
    compiler: Compiler, arguments: Sequence[str | Path], output: Path
) -> tuple["CompletedProcess[str]", list[str]]:
    has_archive = compiler.run(["-print-file-name=libstdc++.a"]).stdout.startswith("/")
    own = ["-shared", "-shared-libgcc", *["-static-libstdc++"] * has_archive, "-Wl,--exclude-libs,libstdc++.a"]
    # Python's functions must stay undefined, so the linker only lists what is, and the caller checks the list.
    own += ["-Wl,-z,defs,--warn-unresolved-symbols,--no-demangle"]
    result = compiler.run([*own, *arguments, "-o", output])
    return result, _UNDEFINED.findall(result.stdout)


def _joined(words: Sequence[str]) -> Iterator[str]:
    rest = iter(words)
    for word in rest:
        yield word + next(rest, "") if word in ("-l", "-L") else word


def _is_replaced(word: str) -> bool:
    found = re.fullmatch(r"-l(?!:)(.+)|(?:-l:|.*/)lib([^/]+?)\.(?:a|so[.\d]*)", word)
    return bool(found and _REPLACED_LIBRARY.fullmatch(found[1] or found[2]))
