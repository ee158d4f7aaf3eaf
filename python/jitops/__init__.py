"""GPU operators that compile on first use. `from jitops import ops` brings the operators."""

import os as _os
import sys as _sys

from jitops import _native
from jitops._authoring.loading import load
from jitops._authoring.operators import op

__all__ = ["load", "op"]
__version__: str = _native.version

# NVRTC may lie in any folder from which pip's packages are imported, or in a conda environment.
for _root in [*_sys.path, _sys.prefix]:
    if isinstance(_root, str) and _os.path.isabs(_root):  # noqa: PTH117 (pathlib is slow to import)
        _native.add_search_root(_os.fsencode(_root))
