"""What a cached cubin says that its kernel needs."""

import io
import struct
from pathlib import Path
from typing import NamedTuple

from elftools.elf.elffile import ELFFile

_HAS_BYTES = 4  # the format of an attribute whose value is the length of what follows
_MAX_THREADS, _MAX_REGISTERS = 0x05, 0x1B


class Resources(NamedTuple):
    threads: int
    most_registers: int  # that its launch bounds allow a thread
    shared_bytes: int


def resources_of(entry_path):
    entry = Path(entry_path).read_bytes()
    sections = list(ELFFile(io.BytesIO(entry[entry.index(b"\x7fELF") :])).iter_sections())
    data = next(each for each in sections if each.name.startswith(".nv.info.jitops_")).data()
    attributes, at = {}, 0
    while at < len(data):
        form, attribute, value = struct.unpack_from("<BBH", data, at)
        attributes[attribute] = struct.unpack_from("<I", data, at + 4)[0] if form == _HAS_BYTES else value
        at += 4 + (value if form == _HAS_BYTES else 0)
    shared = sum(each["sh_size"] for each in sections if each.name.startswith(".nv.shared.jitops_"))
    return Resources(attributes[_MAX_THREADS], attributes[_MAX_REGISTERS], shared)
