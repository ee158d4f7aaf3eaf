"""Sees which functions of an extension are called, and whether they launch anything.

Many packages swallow a failed import or launch and fall back to Python, so a right answer proves little by itself.
"""

import importlib
import sys
from contextlib import contextmanager
from importlib.util import find_spec, module_from_spec

from jitops import _native
from jitops._extension import library


def import_without_parent(name):
    """Leaves out the top-level `__init__.py`, for packages in which that imports a whole training framework."""
    parent = name.partition(".")[0]
    if parent not in sys.modules:
        sys.modules[parent] = module_from_spec(find_spec(parent))
    return importlib.import_module(name)


@contextmanager
def must_launch(is_wanted=True):
    """For kernels that no exported function launches, such as those of a backward pass written in C++."""
    before = _native.extension_launches()
    yield
    assert (_native.extension_launches() > before) == is_wanted


class Watch:
    """Watches the functions of modules, which it replaces."""

    def __init__(self, *modules):
        self.exported, self.called, self.launching = set(), set(), set()
        for module in modules:
            for name, function in list(vars(module).items()):
                if callable(function) and not isinstance(function, type) and not name.startswith("_"):
                    setattr(module, name, self.counting(name, function))

    def counting(self, name, function):
        def call(*arguments, **keywords):
            self.called.add(name)
            before = _native.extension_launches()
            result = function(*arguments, **keywords)
            if _native.extension_launches() > before:
                self.launching.add(name)
            return result

        self.exported.add(name)
        return call

    def assert_complete(self, host_only=()):
        """Every exported function was called, and all but those named launched a kernel."""
        assert self.exported
        assert self.called == self.exported, f"never checked: {self.exported - self.called}"
        assert self.called - self.launching == set(host_only), f"launched nothing: {self.called - self.launching}"


_operator_watches = {}
_unwatched_kernel = library._by_position


def watch_operators(namespace):
    """The Watch of `torch.ops.NAMESPACE`. It sees calls from TorchScript and from C++ too.

    Kernels are wrapped as they are registered, so this file must be imported before the extension. plugin.py does that.
    """
    return _operator_watches.setdefault(namespace, Watch())


def _watched_kernel(name, *rest):
    namespace, _, operator = name.partition("::")
    return watch_operators(namespace).counting(operator, _unwatched_kernel(name, *rest))


library._by_position = _watched_kernel
