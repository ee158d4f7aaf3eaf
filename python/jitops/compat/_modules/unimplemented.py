"""An extension that must import for its package to, but whose functions jitops lacks."""

from jitops.compat._modules._shared import placeholders

__all__: list[str] = []
__getattr__ = placeholders("this extension")
