"""Asks the extensions of this process for their kernels, which they otherwise name one by one, at first use."""

import ctypes
import os
import sys
from types import ModuleType

_Refused = ctypes.CFUNCTYPE(None, ctypes.c_char_p)


def has_extensions() -> bool:
    return "jitops._extension.bridge" in sys.modules  # each of them imports it


def name_all_kernels() -> list[str]:
    """Makes them known to the runtime. Returns its reason for each that it refuses."""
    refusals: list[str] = []
    refused = _Refused(lambda message: refusals.append(os.fsdecode(message)))
    for path in _shared_libraries():
        try:
            name_kernels = ctypes.CDLL(path, os.RTLD_NOLOAD).jitops_ext_name_kernels
        except (OSError, AttributeError):
            continue  # jitops did not build it
        name_kernels.restype = None
        name_kernels(refused)
    return list(dict.fromkeys(refusals))


def _shared_libraries() -> list[str]:
    """Python's modules, and the libraries that only register operators with torch."""
    if not has_extensions():
        return []
    files = [vars(module).get("__file__") for module in list(sys.modules.values()) if type(module) is ModuleType]
    paths = {file for file in files if isinstance(file, str) and file.endswith(".so")}
    return sorted(paths | sys.modules["torch"].ops.loaded_libraries)
