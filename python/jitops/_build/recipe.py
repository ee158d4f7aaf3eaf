"""What an extension is made from, whether `load` or a `setup.py` described it."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Recipe(NamedTuple):
    """Each flag is one word of a command line. Relative paths in flags start at the working folder."""

    name: str
    root: Path  # Paths below it are compiled as relative ones, so a copy of the sources finds the same cache entries.
    sources: Sequence[Path]
    cxx_flags: Sequence[str]
    nvcc_flags: Sequence[str]
    link_flags: Sequence[str]
