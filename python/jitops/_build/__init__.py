"""Builds a PyTorch extension with the host's C++ compiler alone, against the shims."""


class BuildError(RuntimeError):
    """An extension cannot be built. torch's builder raises a RuntimeError too, which is what callers catch."""
