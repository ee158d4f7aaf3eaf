"""Copies the wheel that setuptools made, with the tags that it deserves and the jitops that it needs."""

import base64
import csv
import hashlib
import io
import re
import tempfile
import zipfile
from pathlib import Path

import jitops
from jitops._build import store
from jitops._cli import wheel_tags
from jitops._doctor import elf


def repack(built: Path, folder: Path) -> tuple[Path, list[str]]:
    """The new wheel, and the reasons why it suits fewer machines than it could."""
    *start, python, abi, platform = built.stem.split("-")
    limits: list[str] = []
    with zipfile.ZipFile(built) as archive, tempfile.TemporaryDirectory() as scratch:
        files = {entry: archive.read(entry) for entry in archive.infolist() if not entry.is_dir()}
        binaries = {
            entry.filename: _read(Path(archive.extract(entry, scratch)))
            for entry, data in files.items()
            if data.startswith(elf.MAGIC)
        }
        binaries = {name: binary for name, binary in binaries.items() if binary.kind != "ET_REL"}
        if not binaries or platform == "any":
            store.publish(built, folder / built.name)
            return folder / built.name, limits
        tag = wheel_tags.python_tag(f"{python}-{abi}", binaries, limits)
        tag += f"-{wheel_tags.platform_tag(platform, binaries, limits)}"
        name = f"{'-'.join(start)}-{tag}.whl"
        _write(Path(scratch, name), files, tag)
        store.publish(Path(scratch, name), folder / name)
    return folder / name, limits


def _read(path: Path) -> elf.Library:
    try:
        return elf.Library.read(path)
    except elf.UnreadableError as error:
        raise RuntimeError(f"the package's {path.name} is damaged: {error}") from None


def _write(path: Path, files: dict[zipfile.ZipInfo, bytes], tag: str) -> None:
    def described(kind: str) -> zipfile.ZipInfo:
        return next(entry for entry in files if re.fullmatch(rf"[^/]+\.dist-info/{kind}", entry.filename))

    manifest, metadata, record = map(described, ("WHEEL", "METADATA", "RECORD"))
    files[manifest] = _with_header(files[manifest], r"Tag:.*", f"Tag: {tag}")
    # A module loads in the release that built it and in every later one.
    files[metadata] = _with_header(
        files[metadata], r"Requires-Dist: jitops", f"Requires-Dist: jitops>={jitops.__version__}"
    )
    del files[record]
    rows = io.StringIO()
    writer = csv.writer(rows, lineterminator="\n")
    writer.writerows([entry.filename, _digest(data), len(data)] for entry, data in files.items())
    writer.writerow([record.filename, "", ""])
    with zipfile.ZipFile(path, "w") as archive:
        for entry, data in (files | {record: rows.getvalue().encode()}).items():
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)


def _with_header(text: bytes, replaced: str, header: str) -> bytes:
    head, _, body = text.decode().partition("\n\n")
    kept = [line for line in head.rstrip("\n").split("\n") if not re.fullmatch(replaced, line)]
    return "\n".join([*kept, header, "", body]).encode()


def _digest(data: bytes) -> str:
    return f"sha256={base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip('=')}"
