"""Runs as every Python starts: `jitops compat enable` copies this class into a .pth file.

It must cost next to nothing and outlive jitops, so it imports nothing until a package with a stand-in is imported.
"""

import sys

TYPE_CHECKING = False  # typing is slow to import
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec


class JitopsTrigger:
    def __init__(self, enabled: "dict[str, bool]") -> None:
        self.waiting = enabled
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, *_: object, **__: object) -> "ModuleSpec | None":
        stand_in = "cpp_extension" if name in ("torch.utils.cpp_extension", "torch.utils.ffi") else name
        if stand_in not in self.waiting:
            return None
        replace = self.waiting.pop(stand_in)
        try:
            from jitops.compat import install
        except ImportError:
            return None
        from importlib.util import find_spec

        install(stand_in, replace=replace)
        # The new finder is ahead of this one, and so has missed its turn.
        return find_spec(name)
