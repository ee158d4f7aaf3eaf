"""Every Python that `jitops install` starts for a build runs this first, since its folder leads PYTHONPATH."""

import importlib.util
import sys
from importlib.machinery import PathFinder
from pathlib import Path

_here = Path(__file__).parent
sys.path[:] = [folder for folder in sys.path if Path(folder) != _here]

# This hides any other module of its name, which must run too.
if (_spec := PathFinder.find_spec(__name__)) and _spec.loader:
    _spec.loader.exec_module(importlib.util.module_from_spec(_spec))

# A build may run the Python of another environment.
if importlib.util.find_spec("jitops"):
    from jitops._build import install_hooks

    install_hooks.install()
