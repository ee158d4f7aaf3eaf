"""Follows a library's dependencies as the system's loader would, but only reads them."""

import os
import platform
import re
import sys
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from jitops._doctor.elf import Library, UnreadableError

_TRIPLET = f"{platform.machine()}-linux-gnu"
_DEFAULT_FOLDERS = (f"/lib/{_TRIPLET}", f"/usr/lib/{_TRIPLET}", "/lib64", "/usr/lib64", "/lib", "/usr/lib")


@dataclass
class Dependencies:
    found: dict[str, Library]
    missing: dict[str, Library]  # each with the library that asks for it

    def exports(self) -> dict[str, str]:
        return {symbol: name for name, library in reversed(self.found.items()) for symbol in library.exports}


@cache
def read_if_library(path: Path) -> Library | None:
    try:
        return Library.read(path) if path.is_file() else None
    except (UnreadableError, OSError):
        return None


@cache
def _system_libraries() -> list[Path]:
    """The paths in the loader's cache, whose strings end in zeros in each of its formats."""
    try:
        contents = Path("/etc/ld.so.cache").read_bytes()
    except OSError:
        return []
    return [Path(os.fsdecode(each)) for each in re.findall(rb"(?<=\0)/[^\0]+", contents)]


def _search(name: str, asker: Library, inherited: list[Path]) -> Library | None:
    if "/" in name:
        return read_if_library(Path(name))
    variable = [Path(each) for each in re.split("[:;]", os.environ.get("LD_LIBRARY_PATH", "")) if each]
    folders = [*variable, *asker.runpath] if asker.runpath else [*inherited, *variable]
    paths = [
        *(folder / name for folder in folders),
        *(path for path in _system_libraries() if path.name == name),
        *(Path(folder, name) for folder in _DEFAULT_FOLDERS),
    ]
    return next((each for each in map(read_if_library, paths) if each and each.machine == asker.machine), None)


def python() -> Library | None:
    """A program's $ORIGIN, unlike a library's, is the folder of its real file."""
    return read_if_library(Path(sys.executable).resolve())


def resolve(roots: Iterable[Library | None], loaded: Mapping[str, Library] | None = None) -> Dependencies:
    """The roots and all that they need. A library that is `loaded` already is taken without a search."""
    interpreter = python()
    base = interpreter.rpath if interpreter else []
    result = Dependencies({root.path.name: root for root in roots if root}, {})
    waiting = deque((root, base) for root in result.found.values())
    while waiting:
        asker, inherited = waiting.popleft()
        inherited = asker.rpath + inherited
        for name in asker.needed:
            if name in result.found or name in result.missing:
                continue
            if library := (loaded or {}).get(name) or _search(name, asker, inherited):
                result.found[name] = library
                waiting.append((library, inherited))
            else:
                result.missing[name] = asker
    return result
