"""Symbols, and the search among those that libraries define."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from jitops import _native

# What precedes a mangled name's first identifier: a vtable's or typeinfo's mark, nesting, a method's qualifiers.
_PREAMBLE = re.compile(r"^_Z(?:T[VTISHW])?L?(?:NK?[RO]?)?")
_DESCRIPTION = re.compile(r"^[\w -]+ (?:for|to) ")  # "vtable for ", "non-virtual thunk to "
_NEW_ABI = re.compile(r"__cxx11::|\[abi:cxx11\]")
_LONG_STRING = "std::basic_string<char,std::char_traits<char>,std::allocator<char>>"
_TEMPLATE_ARGUMENTS = re.compile(r"<[^<>]*>")


@dataclass(frozen=True)
class Symbol:
    """A loader gives a symbol mangled, and a linker gives it as C++; `text` is either."""

    text: str

    @property
    def is_mangled(self) -> bool:
        return self.text.startswith("_Z")

    @cached_property
    def readable(self) -> str:
        return (self.is_mangled and self.text.isascii() and _native.demangle(self.text)) or self.text

    @property
    def is_garbled(self) -> bool:
        return self.is_mangled and self.readable == self.text

    @property
    def has_c_linkage(self) -> bool:
        return self.readable.isidentifier() and not self.is_mangled

    @cached_property
    def name(self) -> str:
        """The qualified name, without return type, template arguments or parameters."""
        if self.is_garbled:
            return "::".join(_leading_identifiers(_PREAMBLE.sub("", self.text)))
        text, removed = _NEW_ABI.sub("", _DESCRIPTION.sub("", self.readable)), 1
        while removed:
            text, removed = _TEMPLATE_ARGUMENTS.subn("", text)
        scope, operator, _ = text.partition("(")[0].partition("::operator")
        return scope.strip().rpartition(" ")[2] + operator

    @property
    def mangled_prefix(self) -> str:
        """The name as it is mangled, up to the first template argument, constructor or operator."""
        parts: list[str] = []
        for part in self.name.split("::"):
            if not part.isidentifier() or part == "operator" or parts[-1:] == [part]:
                break
            parts.append(part)
            if "::".join(parts) + "<" in self.readable:
                break
        return "".join(f"{len(part)}{part}" for part in parts)

    @property
    def uses_new_abi(self) -> bool:
        return "cxx11" in self.text

    @property
    def uses_old_abi(self) -> bool:
        return re.search(r"std::(string|basic_string|list)\b", self.readable) is not None

    @cached_property
    def spelling(self) -> str:
        """Equal for equal symbols, however they are mangled or spaced."""
        return "".join(self.readable.split()).replace(_LONG_STRING, "std::string")

    @property
    def spelling_in_either_abi(self) -> str:
        return _NEW_ABI.sub("", self.spelling).replace(_LONG_STRING, "std::string")


def _leading_identifiers(mangled: str) -> Iterator[str]:
    if mangled.startswith("St"):
        yield "std"
        mangled = mangled[2:]
    while length := re.match(r"\d{1,3}", mangled):
        end = length.end() + int(length[0])
        yield mangled[length.end() : end]
        mangled = mangled[end:]


class Definitions:
    """Symbols, each with the name of the library that defines it."""

    def __init__(self, homes: Mapping[str, str]) -> None:
        self.homes = homes
        self._namesakes: dict[tuple[str, str], list[Symbol]] = {}

    @cached_property
    def _sorted(self) -> list[tuple[str, str]]:
        return sorted((_PREAMBLE.sub("", text), text) for text in self.homes)

    def _starting_with(self, prefix: str) -> Iterator[Symbol]:
        for index in range(bisect_left(self._sorted, (prefix, "")), len(self._sorted)):
            key, text = self._sorted[index]
            if not key.startswith(prefix):
                return
            yield Symbol(text)

    def namesakes(self, symbol: Symbol) -> list[Symbol]:
        """Everything of the same qualified name. Only likely ones are demangled, for torch has over 100,000."""
        name, prefix = key = symbol.name, symbol.mangled_prefix
        if key not in self._namesakes:
            likely = self._starting_with(prefix) if prefix else ()
            plain = [Symbol(name)] if name in self.homes else []
            self._namesakes[key] = plain + [each for each in likely if each.name == name]
        return self._namesakes[key]

    def home_of(self, symbol: Symbol) -> str | None:
        if symbol.is_mangled or symbol.has_c_linkage:
            return self.homes.get(symbol.text)
        return next(
            (self.homes[each.text] for each in self.namesakes(symbol) if each.spelling == symbol.spelling), None
        )

    def in_other_abi(self, symbol: Symbol) -> Symbol | None:
        others = (each for each in self.namesakes(symbol) if each.uses_new_abi != symbol.uses_new_abi)
        return next((each for each in others if each.spelling_in_either_abi == symbol.spelling_in_either_abi), None)

    def any_continues(self, symbol: Symbol) -> bool:
        """Whether a mangled symbol is the beginning of one of these."""
        return any(each.text.startswith(symbol.text) for each in self._starting_with(_PREAMBLE.sub("", symbol.text)))

    def shares_scope_with(self, symbol: Symbol) -> bool:
        """Whether any of these lies in the symbol's outermost namespace or class."""
        scope = symbol.name.partition("::")[0]
        return any(self._starting_with(f"{len(scope)}{scope}"))
