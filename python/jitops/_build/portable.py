"""What changes in a build that `jitops wheel` starts, whose modules must run on other machines and Pythons."""

import os

VARIABLE = "_JITOPS_PORTABLE"
OLDEST_PYTHON = (3, 10)
# A module exports this if it needs the Python that built it. Its imports cannot tell: the full API has inline parts.
TIE = "jitops_needs_this_python"

# C would take a macro that the stable ABI lacks for a function.
STABLE_ABI_HEADER = f"""\
#ifndef Py_LIMITED_API
#define Py_LIMITED_API 0x{OLDEST_PYTHON[0]:02x}{OLDEST_PYTHON[1]:02x}0000
#endif
#ifndef __cplusplus
#pragma GCC diagnostic error "-Wimplicit-function-declaration"
#endif
""".encode()
FULL_API_HEADER = b'char %s __attribute__((weak, visibility("default")));\n' % TIE.encode()


def is_wanted() -> bool:
    return VARIABLE in os.environ
