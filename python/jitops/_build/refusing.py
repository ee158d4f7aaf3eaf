"""Stands in for a module that jitops cannot build, so that its package's other modules can be installed."""

from pathlib import Path

from jitops._build import store
from jitops._build.builder import build
from jitops._build.recipe import Recipe


def refusing_module(name: str, reason: str) -> Path:
    """A module whose import raises an ImportError that gives the reason."""
    short_name = name.rpartition(".")[2]
    text = "".join(f"\\{byte:03o}" for byte in reason.encode(errors="replace"))
    with store.scratch_folder() as folder:
        source = folder / "refusal.c"
        source.write_text(
            "extern void* PyExc_ImportError;\n"
            "void PyErr_SetString(void* type, const char* message);\n"
            f'void* PyInit_{short_name}(void) {{ PyErr_SetString(PyExc_ImportError, "{text}"); return 0; }}\n',
            "utf-8",
        )
        (built,) = build([Recipe(short_name, folder, [source], [], [], [])])
    return built
