"""Tells the user, once for each package, that jitops has stepped in."""

import sys

_told: set[str] = set()


def tell(module: str, message: str) -> None:
    # Not a warning, which `-W error` would turn into the very failure that the stand-in is there to prevent.
    package = module.partition(".")[0]
    if package not in _told and sys.stderr is not None:
        _told.add(package)
        sys.stderr.write(f"jitops: {message}\n")  # in one write, since ranks share a terminal
