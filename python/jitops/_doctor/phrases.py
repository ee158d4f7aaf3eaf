"""Finds known phrases in a log, whatever their case and however its lines were wrapped."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import islice
from typing import NamedTuple

from jitops._doctor.findings import Verdict

_MOST_REPEATS = 200  # of a phrase's words; every rank of a job repeats the same error
_REACH = 600  # how far a phrase may extend from its longest run of plain words
_SIGNS = {
    "*": r"([\w.+:/\\@~<>=,-]{1,200}?)",
    "...": r".{0,300}?",
    "'": "['\ufffd]+",  # a curly quote from a Windows code page could not be decoded
}
_SIGN = re.compile(r"(\*|\.\.\.|')")


def squeeze(text: str) -> str:
    return "".join(text.split())


class Found(NamedTuple):
    words: str  # the phrase, with what each `*` stood for
    parts: tuple[str, ...]
    position: int  # in the squeezed text


class Clue(NamedTuple):
    words: str
    verdict: Verdict
    position: int


class Log:
    def __init__(self, text: str) -> None:
        self.text = text
        self.squeezed = squeeze(text).replace("\u0130", "I")  # the one letter that grows in lower case
        self.lowered = self.squeezed.lower()

    def find(self, phrase: str) -> Iterator[Found]:
        """In a phrase, `*` stands for a name, number or path, and `...` for a few lines of anything."""
        anchor, pattern = _compile(phrase)
        for place in islice(re.finditer(re.escape(anchor), self.lowered), _MOST_REPEATS):
            nearby = pattern.finditer(self.lowered, max(0, place.start() - _REACH), place.end() + _REACH)
            if match := next((each for each in nearby if each.start() <= place.start() < each.end()), None):
                parts = tuple(self.squeezed[slice(*match.span(group + 1))] for group in range(pattern.groups))
                yield Found(phrase.replace("*", "{}").format(*parts), parts, match.start())

    def first(self, *phrases: str) -> Found | None:
        return next((found for phrase in phrases for found in self.find(phrase)), None)

    def clues(self, table: Mapping[Verdict, tuple[str, ...]]) -> Iterator[Clue]:
        for verdict, phrases in table.items():
            if found := self.first(*phrases):
                yield Clue(found.words, verdict, found.position)

    def before(self, position: int, length: int = _REACH) -> str:
        return self.squeezed[max(0, position - length) : position]


@cache
def _compile(phrase: str) -> tuple[str, re.Pattern[str]]:
    """A long log is searched only for the phrase's longest run of plain words, which is quick."""
    pieces = _SIGN.split(squeeze(phrase).lower())
    pattern = "".join(_SIGNS.get(piece) or re.escape(piece) for piece in pieces)
    return max(pieces[::2], key=len), re.compile(pattern, re.ASCII)
