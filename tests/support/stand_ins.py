"""What the tests of the stand-in modules share."""

import importlib
from collections import Counter
from pathlib import Path

import torch

from jitops import _native, compat

MISSING_SYMBOL = "_ZN2at5goneXXEv"


def write_broken_extension(path):
    """A real extension that needs a symbol which nothing defines. It is patched, so that no compiler is needed."""
    sound = Path(_native.__file__).read_bytes()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(sound.replace(b"PyExc_TypeError\0", f"{MISSING_SYMBOL}\0".encode()))


def mmcv_ops():
    """mmcv-lite's own wrappers, over the stand-in."""
    compat.install("mmcv")
    return importlib.import_module("mmcv.ops")


def count_mmcv_calls(monkeypatch):
    """Counts the calls that reach the stand-in, by function and the type of device of their first tensor."""
    from jitops.compat._modules import mmcv_ext

    mmcv_ops()
    extension, calls = importlib.import_module("mmcv._ext"), Counter()

    def counted(name):
        ours = getattr(mmcv_ext, name)
        assert getattr(extension, name) is ours

        def function(*arguments, **keywords):
            result = ours(*arguments, **keywords)
            calls[name, arguments[0].device.type if arguments else "cpu"] += 1
            return result

        return function

    for name in mmcv_ext.__all__:
        monkeypatch.setattr(extension, name, counted(name))
    return calls


def required(case, name="output", value=0):
    """A reference array, corrected where the original is defective."""
    array = getattr(case, name)
    return array.masked_fill(case.defect_mask, value) if hasattr(case, "defect_mask") else array


def stale(like):
    """A buffer of which every element must be overwritten."""
    return torch.full_like(like, 77)
