"""What is compiled once for all modules: the shims' precompiled headers, and their out-of-line code."""

from collections.abc import Sequence
from pathlib import Path

from jitops._build import diagnostics, store, toolchain
from jitops._build.toolchain import Compiler
from jitops._build.units import Unit, processor_for

_SUPPORT = toolchain.HEADERS / "shims" / "support"


def header(name: str, flags: Sequence[str], unit: Unit, compiler: Compiler, scratch: Path) -> Path:
    """`name` is "torch" or "cuda"."""
    # clang refuses a precompiled header whose sources have moved or been touched.
    times = compiler.is_clang and [(str(path), int(path.stat().st_mtime)) for path in toolchain.header_files()]
    arguments = [*flags, "-xc++-header", str(_SUPPORT / f"precompiled_{name}.h")]
    return _make(".gch", arguments, times, unit, compiler, scratch)


def support_object(unit: Unit, compiler: Compiler, scratch: Path) -> Path:
    """For the module that the unit is part of."""
    flags = ["-O2", "-std=gnu++17", "-ffunction-sections", *compiler.fixed_flags(), *unit.flags.code_generation]
    return _make(".shims.o", [*flags, "-c", str(_SUPPORT / "all.cpp")], None, unit, compiler, scratch)


def _make(suffix: str, arguments: list[str], more: object, unit: Unit, compiler: Compiler, scratch: Path) -> Path:
    def write(output: Path) -> None:
        result = compiler.run([f"-I{toolchain.HEADERS}", *arguments, "-o", output])
        if result.returncode != 0:
            raise diagnostics.shims_error(result, unit)

    key = store.key_of(toolchain.headers_digest(), compiler.identity, arguments, processor_for(unit.flags), more)
    return store.make(key + suffix, scratch, write)
