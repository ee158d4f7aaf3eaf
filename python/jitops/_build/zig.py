"""What is special about the compiler of `jitops[compiler]`, which is clang behind a driver of zig's own."""

import os
import shlex
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import chain, repeat
from pathlib import Path
from subprocess import CompletedProcess

from jitops import _native
from jitops._build import BuildError, diagnostics, store
from jitops._build.toolchain import Compiler

# zig builds its C++ library again for each way of optimising and stripping, so every link has the same.
LINK_FLAGS = ["-shared", "-O2", "-s"]

_UNWINDER = (
    *("DeleteException", "GetIP", "GetIPInfo", "GetLanguageSpecificData", "GetRegionStart", "RaiseException"),
    *("Resume", "Resume_or_Rethrow", "SetGR", "SetIP"),
)


def prepare(compiler: Compiler, scratch: Path) -> Path:
    """Does zig's slow first link. Its result stands for the system's libgcc_s in every later one.

    Without that, each module would hold an unwinder of its own, and crash when glibc ends a thread with the system's.
    """

    def write(output: Path) -> None:
        source = scratch / "unwinder.cpp"
        source.write_text("".join(f'extern "C" void _Unwind_{name}() {{}}\n' for name in _UNWINDER), "ascii")
        with ThreadPoolExecutor(1) as pool:
            link = pool.submit(compiler.run, [*LINK_FLAGS, "-Wl,-soname,libgcc_s.so.1", source, "-o", output])
            if not wait([link], 2).done:
                from tqdm import tqdm  # slow to import

                label = "jitops: the compiler is building its C++ library, once (a CPU minute or two)"
                with tqdm(desc=label, bar_format="{desc}: {elapsed}", disable=sys.stderr is None) as bar:
                    while not wait([link], 1 if sys.stderr and sys.stderr.isatty() else 10).done:
                        bar.refresh()
        if link.result().returncode != 0:
            raise BuildError(f"{link.result().args[0]} cannot link C++\n{diagnostics.last_words(link.result())}")

    return store.make(f"{store.key_of(compiler.identity, LINK_FLAGS, _UNWINDER)}.unwinder", scratch, write)


def setuptools_variables() -> dict[str, str]:
    """If zig is the compiler, these give it a package's plain and Cython modules too."""
    zig = _native.report("zig")
    if not zig["is_chosen"]:
        return {}
    cxx = _native.host_compiler()
    cc = ["cc" if word == "c++" else word for word in cxx]
    commands = {"CC": cc, "LDSHARED": [*cc, *LINK_FLAGS], "LDCXXSHARED": [*cxx, *LINK_FLAGS]}
    variables = {name: os.environ.get(name, shlex.join(words)) for name, words in commands.items()}
    cache = zig["cache"] or str(store.writable_folder() / "zig")
    return variables | {"CXX": shlex.join(cxx), "ZIG_GLOBAL_CACHE_DIR": cache}


def link(compiler: Compiler, arguments: Sequence[str | Path], output: Path) -> tuple["CompletedProcess[str]", list[str]]:
    """Also lists the undefined symbols, of which zig's linker cannot be made to warn."""
    from jitops._doctor.elf import Library  # pyelftools is slow to import

    unwinder = output.with_name(f"{output.stem}.libgcc_s.so")
    store.publish(prepare(compiler, output.parent), unwinder)  # zig tells a file's kind by its name
    command = [*LINK_FLAGS, unwinder, *arguments, "-o", output]
    result = compiler.run(command)
    if result.returncode != 0:
        return result, []
    module = Library.read(output)
    # Whatever glibc supplies has a version, and index 1 means none.
    versions = chain(memoryview(module.section(".gnu.version")).cast("H")[1:], repeat(1))
    symbols = zip(module.symbols(".dynsym", ".dynstr"), versions, strict=False)
    undefined = [name for (name, _, _), version in symbols if version <= 1 and name in module.imports]
    undefined = [name for name in undefined if not name.startswith(("_Unwind_", "Py", "_Py"))]
    if undefined:  # the extension's own libraries may have them
        refusal = compiler.run([*command[:-1], output.with_suffix(".strict"), "-Wl,-z,defs"]).stdout
        undefined = [name for name in undefined if _is_named(name, refusal)]
    return result, undefined


def _is_named(symbol: str, log: str) -> bool:
    name = _native.demangle(symbol) if symbol.startswith("_Z") else symbol
    return "too many errors" in log or name.partition("(")[0].partition("<")[0] in log
