"""Explains a function that is declared but never defined: the "undefined symbol" of an author's own making."""

import difflib
import re
from collections.abc import Sequence
from pathlib import Path

from jitops import _native
from jitops._build.units import Unit
from jitops._doctor.elf import Library

_MOST_SYMBOLS = 3
_LOCAL_BINDING = 0
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)


def describe(symbols: Sequence[str], units: Sequence[Unit], objects: Sequence[Path]) -> str:
    users: dict[str, Unit] = {}
    definitions: dict[str, tuple[Unit, bool]] = {}  # with whether other files can see it
    for unit, path in zip(units, objects, strict=True):
        for name, binding, is_defined in Library.read(path).symbols(".symtab", ".strtab"):
            if not is_defined:
                users.setdefault(name, unit)
            elif "." not in name:  # files, sections and the optimiser's clones have dots
                definitions.setdefault(name, (unit, binding != _LOCAL_BINDING))

    lines = ["cannot link the extension"]
    for symbol in symbols[:_MOST_SYMBOLS]:
        lines.append(f"{_readable(symbol)} is declared but never defined")
        if symbol in users:
            lines.append(f"  declared at {_place(symbol, users[symbol], is_definition=False)}")
        lines += _nearest(symbol, definitions)
    if len(symbols) > _MOST_SYMBOLS:
        lines.append(f"{len(symbols) - _MOST_SYMBOLS} more are undefined")
    return "\n".join(lines)


def _nearest(symbol: str, definitions: dict[str, tuple[Unit, bool]]) -> list[str]:
    bare_names = {name: _bare_name(name) for name in definitions}
    close = difflib.get_close_matches(_bare_name(symbol), set(bare_names.values()), n=1, cutoff=0.8)
    if not close:
        return ["  Nothing like it is defined: a source file or a library is missing from the extension's list."]
    wanted = _readable(symbol)
    candidates = [name for name, bare in bare_names.items() if bare == close[0]]
    best = max(candidates, key=lambda name: difflib.SequenceMatcher(None, wanted, _readable(name)).ratio())
    unit, is_visible = definitions[best]
    lines = [f"  the nearest definition is {_readable(best)}", f"  at {_place(best, unit, is_definition=True)}"]
    if not is_visible:
        return [*lines, "  It is static, or in an anonymous namespace, so other files cannot call it."]
    if best.startswith("_Z") != symbol.startswith("_Z"):
        return [*lines, '  One has C linkage and the other C++: declare both `extern "C"`, or neither.']
    return [*lines, "  Make the two agree."]


def _readable(symbol: str) -> str:
    return _native.demangle(symbol) if symbol.startswith("_Z") else symbol


def _bare_name(symbol: str) -> str:
    """`pool` for `void ops::pool<float>(int)`."""
    text, count = re.sub(r"\(anonymous namespace\)|\[abi:\w+\]", "", _readable(symbol)), 1
    while count:
        text, count = re.subn(r"<[^<>]*>", "", text)
    return re.split(r"::| ", text.partition("(")[0].strip())[-1]


def _place(symbol: str, unit: Unit, is_definition: bool) -> str:
    """Objects have no debugging information, so this looks in the text for the name, after a type."""
    after = r"\s*(<[^;(){}]*>\s*)?\([^;{}]*\)[\w\s]*\{" if is_definition else r"\s*(\([^;{}]*\)[\w\s]*|\[[^;]*\])?;"
    pattern = re.compile(
        rf"(?:(?<!\breturn)(?<!\belse)(?<=[\w>])\s+|[*&]\s*|::)({re.escape(_bare_name(symbol))}){after}"
    )
    # Headers come before the file that includes them.
    for file in sorted(unit.files, key=lambda file: (file == unit.path) != is_definition):
        text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), file.read_text("utf-8", "replace"))
        if found := pattern.search(text):
            line = text.count("\n", 0, found.start(1)) + 1
            start = text.rfind("\n", 0, found.start(1)) + 1
            return f"{unit.relative(file)}:{line}: {' '.join(text[start : found.end()].split()).rstrip(' {')[:300]}"
    return unit.relative(unit.path)
