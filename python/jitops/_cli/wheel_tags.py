"""Finds out from a wheel's binaries which Pythons and systems they suit, and says what keeps them from others."""

import re
from collections.abc import Mapping

from jitops._build import portable
from jitops._doctor.elf import Library

_OLDEST_GLIBC = (2, 17)
# All that jitops' own modules ask of Python.
_STABLE_NAMES = re.compile(
    r"PyGILState_(Ensure|Release)|PyEval_(Save|Restore)Thread|PyImport_ImportModule|PyCapsule_Import"
)
# The libraries that every manylinux system has, and the newest versions that the oldest has, but for glibc's.
_SYSTEM_LIBRARY = re.compile(r"(lib(c|m|dl|rt|pthread|util|resolv|gcc_s|stdc\+\+)|ld-linux[\w-]*)\.so\.\d+")
_NEWEST = {"GCC": (4, 8, 0), "GLIBCXX": (3, 4, 19), "CXXABI": (1, 3, 7)}
_USE_ZIG = "With `pip install 'jitops[compiler]'` and no CXX, it is built for glibc 2.17"


def python_tag(built: str, binaries: Mapping[str, Library], limits: list[str]) -> str:
    """`built` is what setuptools chose, such as cp311-cp311."""
    python, abi = built.split("-")
    if tied := [name for name, binary in binaries.items() if _is_tied(name, binary)]:
        limits.append(f"the wheel suits only this Python, because {tied[0]} uses more than Python's stable ABI")
        return built
    # A package that asks for the stable ABI itself may have a plain module that needs a later one.
    minor = max(portable.OLDEST_PYTHON[1], int(python[3:]) if abi == "abi3" else 0)
    return f"cp3{minor}-abi3"


def platform_tag(built: str, binaries: Mapping[str, Library], limits: list[str]) -> str:
    """`built` is what setuptools chose, such as linux_x86_64."""
    own = {binary.path.name for binary in binaries.values()}
    glibc: tuple[int, ...] = _OLDEST_GLIBC
    for name, binary in binaries.items():
        lacking = [each for each in binary.needed if each not in own and not _SYSTEM_LIBRARY.fullmatch(each)]
        for version in (each for key, some in binary.needed_versions.items() if key not in own for each in some):
            family, _, number = version.replace("ABI_DT_RELR", "2.36").partition("_")
            numbers = tuple(map(int, number.split("."))) if re.fullmatch(r"\d+(\.\d+)*", number) else None
            if numbers and family == "GLIBC":
                glibc = max(glibc, numbers[:2])
            elif not numbers or numbers > _NEWEST.get(family, ()):
                lacking.append(version)
        if lacking:
            remedy = "`auditwheel repair` can add a library to it" if ".so" in lacking[0] else _USE_ZIG
            limits.append(f"the wheel is not manylinux, because {name} needs {lacking[0]}. {remedy}")
            return built
    if glibc > _OLDEST_GLIBC:
        limits.append(f"the wheel needs glibc {glibc[0]}.{glibc[1]} or newer. {_USE_ZIG}")
    return f"manylinux_{glibc[0]}_{glibc[1]}_{built.partition('_')[2]}"


def _is_tied(name: str, binary: Library) -> bool:
    if portable.TIE in binary.exports or ".cpython-" in name:
        return True
    asked = [symbol for symbol in binary.imports if re.match("_?Py", symbol)]
    return not name.endswith(".abi3.so") and not all(map(_STABLE_NAMES.fullmatch, asked))
