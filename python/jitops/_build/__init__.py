"""Builds a PyTorch extension with the host's C++ compiler alone, against the shims."""


class BuildError(RuntimeError):
    """An extension cannot be built. torch's builder raises a RuntimeError too, which is what callers catch."""


class UnsupportedLibraryError(BuildError):
    """A module needs a library such as CUTLASS. Its package's other modules may do without."""

    def __init__(self, message: str, library: str = "") -> None:
        super().__init__(message)
        self.library = library


class LookAlikeError(BuildError):
    """A file failed where the real pybind11 may succeed."""

    def __init__(self, message: str, unit: object = None) -> None:
        super().__init__(message)
        self.unit = unit
