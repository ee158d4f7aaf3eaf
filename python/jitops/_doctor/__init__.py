"""Explains why a library will not load, from the file itself or from a log. Nothing that it examines is loaded.

A clue is what went wrong, a verdict is why, and a finding adds what jitops has to offer.
"""

import sys
from contextlib import nullcontext
from pathlib import Path

from jitops._doctor import binary, elf, log, paste
from jitops._doctor.findings import Report
from jitops._doctor.installed import Torch


def diagnose(name: str) -> Report:
    """Examines a library or a log. The name `-` stands for standard input."""
    label = "standard input" if name == "-" else name
    try:
        with nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb") as stream:
            head = stream.read(paste.CHUNK_BYTES)
            if not head.startswith(elf.MAGIC):
                return log.examine(paste.read(head, stream, label), Torch.find())
    except OSError as error:
        raise ValueError(f"cannot read {label}: {error.strerror}") from None
    if name == "-" or not Path(name).is_file():
        raise ValueError(f"{label} holds a library; pass its path, which decides where its dependencies are found")
    return binary.examine(Path(name).absolute(), Torch.find())
