"""Turns a log, as it was saved or pasted, back into plain text."""

import codecs
import html
import re
import unicodedata
from collections import deque
from typing import IO, NamedTuple

from jitops._doctor.wordings import UNDEFINED_REFERENCE

CHUNK_BYTES = 1 << 20
_CHUNKS_KEPT = 32

_OTHER_FORMATS = {
    (b"PK\3\4", b"\x1f\x8b", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"): "an archive; unpack it, and pass the .so or the log",
    (b"!<arch>\n",): "a static library; pass the .so that it was linked into, or the linker's messages",
    (b"MZ\x90", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"): "a binary for Windows or macOS, which Linux cannot load",
    (b"\x89PNG", b"\xff\xd8\xff", b"%PDF"): "a picture or a PDF; pass the error as text",
    (b"version https://git-lfs",): "a Git LFS pointer, not the file itself; run git lfs pull",
}
_LEGACY_ENCODINGS = ("gb18030", "big5", "shift_jis", "euc_jp", "cp1251", "koi8_r", "cp1254")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")

# Colours and links, also where copying has spelled the escape character out or dropped it.
_ESCAPE = re.compile(
    r"(?:\x1b|\\x1b|\\u001b|\\033|\\e|\^\[|[␛←\ufffd])\[[\d;?]*[A-Za-z]|\x1b\][^\a\x1b\n]*(?:\a|\x1b\\)|\[[\d;]+m"
)
_INVISIBLE = re.compile("[\0-\x08\x0e-\x1f\x7f\xad\u200b-\u200f\u2060\ufeff]")
_QUOTE = re.compile('[`"\xb4\u2018-\u201f«»\u2039\u203a「」『』]')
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
    encoding = _wide_encoding(head)
    sample = head[:4096].decode(encoding or "latin-1", "replace")
    if len(re.findall("[\0-\x06\x0e-\x1a\ufffd]", sample)) > 1 + len(sample) // 50:
        raise ValueError(f"{label} is neither a Linux library (ELF) nor text")

    chunks, count = deque([head], _CHUNKS_KEPT), 1
    # After a short read the input has ended, and a terminal would wait for a second Ctrl-D.
    while len(chunks[-1]) == CHUNK_BYTES:
        chunks.append(stream.read(CHUNK_BYTES))
        count += 1
    data = b"".join(chunks)
    text = _clean(data.decode(encoding, "replace") if encoding else _decode(data))
    if not text.strip():
        raise ValueError(f"{label} is empty; errors go to standard error, so capture them with 2>&1")
    return Paste(text, [f"Only the log's last {_CHUNKS_KEPT} MiB were examined."] if count > _CHUNKS_KEPT else [])


def _wide_encoding(head: bytes) -> str | None:
    for encoding in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"):
        starts_in_ascii = re.match("[\t-~]{8}", head[:32].decode(encoding, "replace"))
        if starts_in_ascii or head.startswith("\ufeff".encode(encoding)):
            return encoding
    return None


def _decode(data: bytes) -> str:
    text = data.decode("utf-8", "surrogateescape")
    if not _STRAY_BYTE.search(text):
        return text
    # An older encoding can be told by a linker's words in it.
    for wording in UNDEFINED_REFERENCE:
        words = max(wording.split("{}"), key=len).strip()
        for encoding in _LEGACY_ENCODINGS:
            encoded = words.encode(encoding, "ignore")
            if not words.isascii() and encoded.decode(encoding) == words and encoded in data:
                return data.decode(encoding, "replace")
    return _STRAY_BYTE.sub(lambda byte: codecs.decode(bytes([ord(byte[0]) & 0xFF]), "cp1252", "replace"), text)


def _clean(text: str) -> str:
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), _ESCAPE.sub("", text))
    # Notebooks and JSON logs keep their line ends and quotes escaped.
    text = text.replace("\\r\\n", "\n").replace("\\n", "\n").replace('\\"', '"').replace("\\_", "_")
    text = "\n".join(text.replace("\r\r\n", "\n").splitlines())
    text = unicodedata.normalize("NFKC", _QUOTE.sub("'", _INVISIBLE.sub("", text)))
    return _RIGHT_BORDER.sub("", _MARGIN.sub("", text))
