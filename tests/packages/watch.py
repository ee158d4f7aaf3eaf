"""Sees which functions of an extension are called, and whether they launch anything.

Many packages swallow a failed import or launch and fall back to Python, so a right answer proves little by itself.
"""

import importlib
import sys
from importlib.util import find_spec, module_from_spec

from jitops import _native


def import_without_parent(name):
    """Leaves out the top-level `__init__.py`, for packages in which that imports a whole training framework."""
    parent = name.partition(".")[0]
    if parent not in sys.modules:
        sys.modules[parent] = module_from_spec(find_spec(parent))
    return importlib.import_module(name)


class Watch:
    def __init__(self, *modules):
        self.exported, self.called, self.launching = set(), set(), set()
        for module in modules:
            for name, function in list(vars(module).items()):
                if callable(function) and not name.startswith("_"):
                    self.exported.add(name)
                    setattr(module, name, self._counting(name, function))

    def _counting(self, name, function):
        def call(*arguments, **keywords):
            before = _native.extension_launches()
            result = function(*arguments, **keywords)
            self.called.add(name)
            if _native.extension_launches() > before:
                self.launching.add(name)
            return result

        return call

    def assert_complete(self, host_only=()):
        """Every exported function was called, and all but those named launched a kernel."""
        assert self.exported
        assert self.called == self.exported, f"never checked: {self.exported - self.called}"
        assert self.called - self.launching == set(host_only), f"launched nothing: {self.called - self.launching}"
