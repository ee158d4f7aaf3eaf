"""Turns a log, as it was saved or pasted, back into plain text."""

import codecs
import html
import json
import re
import unicodedata
from collections import deque
from collections.abc import Iterator
from typing import IO, NamedTuple

CHUNK_BYTES = 1 << 20
_CHUNKS_KEPT = 32

_OTHER_FORMATS = {
    (b"PK\3\4", b"\x1f\x8b", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"): "an archive; unpack it, and pass the .so or the log",
    (b"!<arch>\n",): "a static library; pass the .so that it was linked into, or the linker's messages",
    (b"MZ\x90", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"): "a binary for Windows or macOS, which Linux cannot load",
    (b"\x89PNG", b"\xff\xd8\xff", b"%PDF"): "a picture or a PDF; pass the error as text",
    (b"version https://git-lfs",): "a Git LFS pointer, not the file itself; run git lfs pull",
}
_WINDOWS_PATH = re.compile(r':(?<=\b[A-Za-z]:)\\[^\\n"]')  # its `\nvcc` is no line end

# Colours and links, also where copying has spelled the escape character out or dropped it.
_ESCAPE = re.compile(
    r"(?:\x1b|\\x1b|\\u001b|\\033|\\e|\^\[|[␛←\ufffd])\[[\d;?]*[A-Za-z]|\x1b\][^\a\x1b\n]*(?:\a|\x1b\\)|\[[\d;]+m"
)
_INVISIBLE = re.compile("[\0-\x08\x0e-\x1f\x7f\xad\u200b-\u200f\u2060\ufeff]")
# The first two are curly quotes as a terminal shows them that takes UTF-8 for Windows-1252.
_QUOTE = re.compile('\xe2\u20ac[\u02dc\u2122]|[`"\xb4\u2018-\u201f«»\u2039\u203a「」『』]')
_ENTITY = re.compile(r"&(?:lt|gt|amp|quot|apos|nbsp|#\d{1,6}|#x[\da-fA-F]{1,5});")
# What mail, pytest, torchrun, Docker, CI services and boxed tracebacks put around every line, wrapped ones too.
_MARGIN = re.compile(
    r"^(?:[ \t]*(?:>(?=[> \n])|[│┃|]|E  |\[rank\d+\]:|#\d+ [\d.]+ |\[?\d{4}-\d\d-\d\d[T ][\d:.,]+Z?\]?))+ ?",
    re.MULTILINE,
)
_RIGHT_BORDER = re.compile(r"[│┃]$", re.MULTILINE)


class Paste(NamedTuple):
    text: str
    notes: list[str]


def read(head: bytes, stream: IO[bytes], label: str) -> Paste:
    """Reads the log that starts with `head` and goes on in `stream`."""
    for magics, description in _OTHER_FORMATS.items():
        if head.startswith(magics):
            raise ValueError(f"{label} is {description}")
    # UTF-8, UTF-16 or UTF-32, with or without a mark. Every English message survives in any other encoding too.
    pieces = codecs.iterdecode(_chunks(head, stream), json.detect_encoding(head), "replace")
    kept = deque(enumerate(pieces), _CHUNKS_KEPT)
    text = "".join(piece for _, piece in kept)
    if len(re.findall("[\0-\x06\x0e-\x1a]", text[:4096])) > 1 + len(text[:4096]) // 50:
        raise ValueError(f"{label} is neither a Linux library (ELF) nor text")
    text = _clean(text)
    if not text.strip():
        raise ValueError(f"{label} is empty; errors go to standard error, so capture them with 2>&1")
    notes = [f"Only the log's last {_CHUNKS_KEPT} MiB were examined."] if kept[0][0] > 0 else []
    if "\ufffd" * 4 in text:
        notes.append("Some words are not in UTF-8, and were not read. `iconv -f ENCODING -t UTF-8` converts them.")
    return Paste(text, notes)


def _chunks(head: bytes, stream: IO[bytes]) -> Iterator[bytes]:
    yield (chunk := head)
    # After a short read the input has ended, and a terminal would wait for a second Ctrl-D.
    while len(chunk) == CHUNK_BYTES:
        yield (chunk := stream.read(CHUNK_BYTES))


def _clean(text: str) -> str:
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), _ESCAPE.sub("", text))
    # Notebooks and JSON logs keep their line ends and quotes escaped.
    if not _WINDOWS_PATH.search(text):
        text = text.replace("\\r\\n", "\n").replace("\\n", "\n").replace('\\"', '"').replace("\\_", "_")
    text = "\n".join(text.replace("\r\r\n", "\n").splitlines())
    text = unicodedata.normalize("NFKC", _QUOTE.sub("'", _INVISIBLE.sub("", text)))
    return _RIGHT_BORDER.sub("", _MARGIN.sub("", text))
