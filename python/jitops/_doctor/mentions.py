"""Finds the symbols that a log reports as missing. Any line may have been wrapped, between words or inside one."""

import re
import string
from collections.abc import Iterator

from jitops._doctor.phrases import squeeze
from jitops._doctor.symbol_causes import MissingSymbol
from jitops._doctor.symbols import Symbol
from jitops._doctor.wordings import UNDEFINED_REFERENCE

_LONGEST_SYMBOL = 8192
_MOST_LINES = 32  # of one symbol
_LONGEST_PATH = 512
_TERMINAL_WIDTHS = (40, 60, 72, 76, 78, 79, 80, 100, 120, 132, 160)

_WORD = re.compile(r"[A-Za-z0-9_$]+")
_CONTINUATION = re.compile(r"[ \t]*\n[ \t]*([A-Za-z0-9_$]+)(?=[ \t]*(?:$|[,.')\](]))", re.MULTILINE)
_MANGLED_CONTINUATION = re.compile(r"\s*\n\s*([A-Za-z0-9_$]+)")
_REMARK = re.compile(r"(?i)thanks|thx|done|exit|aborted|killed|failed|help|\w*(error|warning)")
_HEADING = re.compile(r"(?!Lau|Kernel|Forward|Backward|Cuda)[A-Z][a-z]+")
_VERSION = re.compile(r",version([\w.]+)")
_PATH_LETTERS = string.ascii_letters + string.digits + "_./+~@-"
_LIBRARY_END = re.compile(r"(\.so(?:\.\d+)*)'? ?: ?(?:error:)?$")
_LINKER = re.compile(r"(lld|mold|ld):(error|warning):$")
# Where the linker's own words are in an old encoding, what is left is the place and the name.
_UNREADABLE_REFERENCE = re.compile(r"(?:\+0x[\da-f]+\)|\.so)[: ]*\ufffd[^!-&(-~\n]{3,80}([A-Za-z_][ -&(-~]*)")
_UNRESOLVED_ON_WINDOWS = re.compile(r"LNK20(?:01|19): ?[^'\n]{0,40}?(?:'(?:.{0,200}?__cdecl )?([^'\n]+)'|symbol (\w+))")
_WINDOWS_ORNAMENT = re.compile(r"\b(class |struct |enum |__imp_)")
_NAME = re.compile(r"[A-Za-z_][\w$:<>()\[\]{}*&,~+=!#/|^%. -]*", re.ASCII)


def _loosely(phrase: str) -> str:
    return r"\s*".join(re.escape(letter) for letter in phrase if letter != " ")


def find_symbols(text: str, squeezed: str) -> Iterator[MissingSymbol]:
    lowered = squeezed.lower()
    if "undefinedsymbol" in lowered:
        for match in re.finditer(_loosely("undefined symbol") + r"\s*(?::\s*'?|'|(?=_Z))", text, re.IGNORECASE):
            yield from _from_loader(text, match)
    for wording in UNDEFINED_REFERENCE:
        before, after = wording.split("{}")
        if squeeze(after or before).lower() in lowered:
            yield from _from_linker(text, before, after)
    if "\ufffd" in text:
        for match in _UNREADABLE_REFERENCE.finditer(text):
            yield from _linked(match[1], "")
    if "lnk20" in lowered:
        for match in _UNRESOLVED_ON_WINDOWS.finditer(text):
            yield from _linked(_WINDOWS_ORNAMENT.sub("", match[1] or match[2]), "")
    for match in re.finditer(r":symbol(\w{1,1024}?),?version([\w.]{1,64})notdefinedinfile", squeezed):
        yield MissingSymbol(Symbol(match[1]), library_before(squeezed, match.start() + 1), match[2])


def library_before(text: str, position: int) -> str:
    """The path in `PATH.so: `, if that ends at `position`."""
    *earlier, line = text[max(0, position - _LONGEST_PATH) : position].split("\n")
    line = line.strip()
    while earlier and not _LIBRARY_END.search(line):
        line = earlier.pop().strip() + line
    end = _LIBRARY_END.search(line)
    if end is None:
        return ""
    head = line[: end.start()]
    path = _path_at_end(head)
    while earlier and path == head:
        previous = earlier.pop().strip()
        tail = _path_at_end(previous)
        # The line before holds the path's start if it ends in a folder or half a name, and not in a file of its own.
        is_start = "/" in tail or previous.removesuffix(tail).endswith(("Error: ", "libraries: ")) or previous == tail
        if not is_start or len(previous) < _TERMINAL_WIDTHS[0] - 1:
            break
        if re.search(r"\.(so|o|py|cpp|cu)$", tail) or path.startswith(("./", "../")):
            break
        head, path = previous + path, tail + path
    return path + end[1]


def _path_at_end(text: str) -> str:
    return text[len(text.rstrip(_PATH_LETTERS)) :]


def find_libraries(text: str, squeezed: str, phrase: str) -> Iterator[tuple[str, int]]:
    """Each path that is followed by a colon and `phrase`, with its position."""
    if squeeze(phrase).lower() in squeezed:
        for match in re.finditer(_loosely(phrase), text, re.IGNORECASE):
            if path := library_before(text, match.start()):
                yield path, match.start()


def _from_loader(text: str, match: re.Match[str]) -> Iterator[MissingSymbol]:
    if _LINKER.search(squeeze(text[max(0, match.start() - 40) : match.start()])):
        yield from _linked(_unquoted_name(text, match.end()), "")
    elif word := _WORD.match(text, match.end(), match.end() + _LONGEST_SYMBOL):
        name, end = _unwrap_word(text, word)
        if text.startswith(("::", "("), end) and not name.startswith("_Z"):
            name = _unquoted_name(text, word.start())  # it has been through c++filt
        version = _VERSION.match(re.sub(r"[ \t]", "", text[end : end + 80]))
        yield MissingSymbol(Symbol(name), library_before(text, match.start()), version[1] if version else "")


def _unwrap_word(text: str, word: re.Match[str]) -> tuple[str, int]:
    """The whole of a symbol that may go on in the next lines, and where it ends."""
    name, end = word[0], word.end()
    if "_Z".startswith(name[:2]):
        longer, position = name, end
        for _ in range(_MOST_LINES):
            if not (more := _MANGLED_CONTINUATION.match(text, position)):
                break
            longer, position = longer + more[1], more.end()
            # A complete name can take more parameters, and most short words are a valid list of them.
            is_complete = name.startswith("_Z") and not Symbol(name).is_garbled
            if is_complete and not (_CONTINUATION.match(text, more.start()) and _is_wrap(text, more)):
                break
            if longer.startswith("_Z") and not Symbol(longer).is_garbled:
                name, end = longer, position
        if name.startswith("_Z"):
            return name, end
    while len(name) < _LONGEST_SYMBOL and (more := _CONTINUATION.match(text, end)) and _is_wrap(text, more):
        name, end = name + more[1], more.end()
    return name, end


def _is_wrap(text: str, more: re.Match[str]) -> bool:
    """Whether a word that stands alone on its line is the rest of the line before, and not a remark of its own."""
    *earlier, line = text[max(0, more.start() - _LONGEST_SYMBOL) : more.start()].split("\n")
    previous, word = len(earlier[-1]) if earlier else 0, more[1]
    if _REMARK.fullmatch(word) or len(word) > len(line):
        return False
    is_full = previous == len(line) or (len(line) in _TERMINAL_WIDTHS and (previous < len(line) or "Error:" in line))
    return is_full or not _HEADING.fullmatch(word)


def _from_linker(text: str, before: str, after: str) -> Iterator[MissingSymbol]:
    if after:
        for match in re.finditer(r"'\s*" + _loosely(after), text):
            opening = text.rfind("'", max(0, match.start() - _LONGEST_SYMBOL), match.start())
            if opening >= 0:
                yield from _linked(text[opening + 1 : match.start()], _asker(text, opening, before))
        return
    for match in re.finditer(rf"{_loosely(before)}\s*(?:{_loosely('symbol')}\s*(?='))?('*)\s*", text, re.IGNORECASE):
        closing = text.find("'", match.end(), match.end() + _LONGEST_SYMBOL)
        quoted = text[match.end() : closing] if match[1] and closing >= 0 else ""
        name = quoted if _NAME.fullmatch(_join(quoted).partition("@")[0]) else _unquoted_name(text, match.end())
        # Without quotes, these words may be someone's prose.
        if match[1] or re.search(r"[(_]|::|[a-z][A-Z]", name):
            yield from _linked(name, library_before(text, match.start()))


def _asker(text: str, opening: int, before: str) -> str:
    head = text[max(0, opening - _LONGEST_PATH) : opening].rstrip().removesuffix(before.strip())
    return library_before(head, len(head))


def _linked(text: str, library: str) -> Iterator[MissingSymbol]:
    name, _, version = _join(text).partition("@")
    if _NAME.fullmatch(name):
        yield MissingSymbol(Symbol(name), library, version.lstrip("@"), linking=True)


def _join(text: str) -> str:
    """Joins wrapped lines, with a space only where C++ names have one."""
    text = re.sub(r"(,|\b(?:unsigned|for))\s*\n\s*|(?<=[\w>)*])\s*\n\s*(?=const\b)", r"\1 ", text.strip())
    return " ".join(re.sub(r"\s*\n\s*", "", text).split())


def _unquoted_name(text: str, start: int) -> str:
    """A name ends at the first space outside its brackets."""
    window, depth = text[start : start + _LONGEST_SYMBOL], 0
    described = re.match(r"(vtable|typeinfo|VTT) for ", window)
    for index, letter in enumerate(window):
        depth += (letter in "(<") - (letter in ")>")
        if letter == "'" or (depth <= 0 and letter.isspace() and index >= (described.end() if described else 0)):
            return window[:index] + (" const" if re.match(r" const\b", window[index:]) else "")
    return window.partition("\n")[0]
