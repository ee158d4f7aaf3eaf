"""Hands source text to the runtime, with where it came from, so that errors point at the user's own line."""

import linecache
import os
from types import FrameType

Source = str | os.PathLike[str]
NativeSource = tuple[bytes | None, bytes | None, int]


def encoded(name: str, text: object) -> bytes:
    if not isinstance(text, str):
        raise TypeError(f"jitops: {name} must be a str, got {type(text).__name__}")
    if "\0" in text:
        raise ValueError(f"jitops: {name} holds a NUL")
    return text.encode(errors="surrogateescape")


def native_source(name: str, source: Source, caller: FrameType) -> NativeSource:
    if isinstance(source, os.PathLike) or _is_file_name(source):
        return None, os.fsencode(source), 1
    text = encoded(name, source)
    line = _find_first_line(source, caller)
    return text, os.fsencode(caller.f_code.co_filename) if line else None, line


def _is_file_name(text: object) -> bool:
    return isinstance(text, str) and text.endswith((".cu", ".cuh", ".h", ".hpp")) and not {";", "\n"} & set(text)


def _find_first_line(text: str, caller: FrameType) -> int:
    """Where the text stands in the caller's file, nearest to the call; 0 if it was not written there as it is."""
    wanted, lines = [line.strip() for line in text.splitlines()], _lines_of(caller)
    longest = max(wanted, key=len, default="")
    above = wanted.index(longest) if wanted else 0
    candidates = [at - above for at, line in enumerate(lines) if longest in line]
    starts = [
        start + 1
        for start in candidates
        if 0 <= start <= len(lines) - len(wanted)
        and all(map(str.__contains__, lines[start : start + len(wanted)], wanted))
    ]
    return min(starts, key=lambda start: (start < caller.f_lineno, abs(start - caller.f_lineno)), default=0)


def _lines_of(caller: FrameType) -> list[str]:
    """linecache knows notebooks' cells, archives and other encodings, but is slow for an ordinary file."""
    try:
        with open(caller.f_code.co_filename, "rb", buffering=0) as file:  # noqa: PTH123 (pathlib is slow to import)
            return file.read().decode().split("\n")
    except (OSError, ValueError):
        return linecache.getlines(caller.f_code.co_filename, caller.f_globals)
