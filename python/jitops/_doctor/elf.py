"""Reads a shared library as data."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from elftools.elf.elffile import ELFFile

MAGIC = b"\x7fELF"

# pyelftools takes seconds over libtorch_cpu's symbols, so it finds the tables and `struct` reads them.
_SYMBOL = struct.Struct("<IBxH16x")  # name, binding and type, section
_GLOBAL_BINDING = 1

_FATBIN_MAGIC = 0xBA55ED50
_FATBIN = struct.Struct("<I2xHQ")  # magic, header's size, images' size
_IMAGE = struct.Struct("<H2xIQ12xI")  # kind, header's size, image's size, architecture
_PTX_KIND = 1


class UnreadableError(ValueError):
    pass


@dataclass
class Library:
    path: Path
    kind: str
    machine: str
    needed: list[str] = field(default_factory=list)
    rpath: list[Path] = field(default_factory=list)
    runpath: list[Path] = field(default_factory=list)
    needed_versions: dict[str, list[str]] = field(default_factory=dict)
    versions: list[str] = field(default_factory=list)
    exports: set[str] = field(default_factory=set)
    imports: list[str] = field(default_factory=list)  # without the weak ones, which may be absent
    sections: dict[str, tuple[int, int]] = field(default_factory=dict)  # offset and size

    @staticmethod
    def read(path: Path) -> "Library":
        try:
            with path.open("rb") as file:
                return _parse(path, ELFFile(file))
        except Exception as error:  # pyelftools meets damage with errors of every type
            raise UnreadableError(str(error) or type(error).__name__) from error

    def section(self, name: str) -> bytes:
        offset, size = self.sections.get(name, (0, 0))
        with self.path.open("rb") as file:
            file.seek(offset)
            return file.read(size)

    def symbols(self, table: str, strings: str) -> Iterator[tuple[str, int, bool]]:
        """Each symbol's name, its binding, and whether it is defined here."""
        entries, names = self.section(table), self.section(strings).decode("latin-1")
        for start, info, section in _SYMBOL.iter_unpack(entries[: len(entries) - len(entries) % _SYMBOL.size]):
            if name := names[start : names.find("\0", start)]:
                yield name, info >> 4, section != 0

    def definitions(self) -> set[str]:
        """The exports, and the hidden and static symbols too unless the file was stripped."""
        return self.exports | {name for name, _, defined in self.symbols(".symtab", ".strtab") if defined}

    def gpu_targets(self) -> set[tuple[int, bool]]:
        """The architecture of each piece of device code, and whether it is PTX."""
        data, targets = self.section(".nv_fatbin"), set()
        magic = struct.pack("<I", _FATBIN_MAGIC)
        position = 0
        while 0 <= (position := data.find(magic, position)) <= len(data) - _FATBIN.size:
            _, header, size = _FATBIN.unpack_from(data, position)
            position += max(header, _FATBIN.size)
            end = min(position + size, len(data))
            while position + _IMAGE.size <= end:
                kind, header, size, architecture = _IMAGE.unpack_from(data, position)
                targets.add((architecture, kind == _PTX_KIND))
                position = min(position + max(header + size, _IMAGE.size), end)
        return targets


def _parse(path: Path, elf: Any) -> Library:
    library = Library(path, elf["e_type"], elf["e_machine"])
    if elf.elfclass != 64 or not elf.little_endian:
        return library
    size = path.stat().st_size
    # Only the sections that matter are constructed: a hash table's constructor parses all of it.
    names = elf.get_section(elf.get_shstrndx())
    for index in range(elf.num_sections()):
        elf.stream.seek(elf["e_shoff"] + index * elf["e_shentsize"])
        header = elf.structs.Elf_Shdr.parse_stream(elf.stream)
        if header["sh_type"] == "SHT_NOBITS":
            continue
        if header["sh_offset"] + header["sh_size"] > size:
            raise ValueError("a section lies beyond the end of the file")
        library.sections[names.get_string(header["sh_name"])] = header["sh_offset"], header["sh_size"]
        if header["sh_type"] == "SHT_DYNAMIC":
            _read_tags(library, elf.get_section(index))
        elif header["sh_type"] == "SHT_GNU_verneed":
            for entry, versions in _chain(elf.get_section(index), "vn_next"):
                library.needed_versions[entry.name] = [each.name for each in versions]
        elif header["sh_type"] == "SHT_GNU_verdef":
            library.versions = [next(versions).name for _, versions in _chain(elf.get_section(index), "vd_next")]
    for name, binding, defined in library.symbols(".dynsym", ".dynstr"):
        if defined:
            library.exports.add(name)
        elif binding == _GLOBAL_BINDING:
            library.imports.append(name)
    return library


def _chain(section: Any, link: str) -> Iterator[Any]:
    """Stops at the last entry, as the loader does, whatever count a damaged header gives."""
    for entry, names in section.iter_versions():
        yield entry, names
        if entry[link] == 0:
            return


def _read_tags(library: Library, dynamic: Any) -> None:
    def folders(text: str) -> list[Path]:
        origin = str(library.path.absolute().parent)  # glibc does not follow a library's symbolic link
        return [Path(each.replace("${ORIGIN}", origin).replace("$ORIGIN", origin)) for each in text.split(":")]

    for tag in dynamic.iter_tags():
        if tag["d_tag"] == "DT_NEEDED":
            library.needed.append(tag.needed)
        elif tag["d_tag"] == "DT_RPATH":
            library.rpath = folders(tag.rpath)
        elif tag["d_tag"] == "DT_RUNPATH":
            library.runpath = folders(tag.runpath)
