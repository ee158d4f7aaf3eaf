"""`jitops emulate` puts this folder on PYTHONPATH, so that this runs as each Python of its process tree starts."""

import importlib.util
import os
import sys
from importlib.machinery import PathFinder


def _run_hidden_sitecustomize() -> None:
    """The environment may have a module of this name too."""
    folder = os.path.dirname(__file__)  # noqa: PTH120 (pathlib is slow to import)
    sys.path[:] = [each for each in sys.path if each != folder]
    spec = PathFinder.find_spec("sitecustomize")
    if spec is not None and spec.loader is not None:
        sys.modules["sitecustomize"] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


try:
    _run_hidden_sitecustomize()
finally:
    from jitops._emulate import start

    start()
