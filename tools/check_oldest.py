"""Builds jitops and runs its tests on the oldest supported set, Python 3.10, torch 2.4 and NVRTC 12.0: `make oldest`.

It needs micromamba, mamba or conda. The environment is kept in build/release. Arguments go to pytest, in place of
the usual selection.
"""

import os
import subprocess
import sys
from pathlib import Path

from build_wheel import PYTHONS, ROOT, environment, run

WORK = ROOT / "build" / "oldest"

# What depends on these three versions. The emulator has NVRTC compile each user's kernel that a test runs.
SELECTION = [
    *(f"tests/{folder}" for folder in ("ops", "authoring", "extension", "public")),
    *(f"tests/compat/test_{name}.py" for name in ("install", "small_modules", "torchvision")),
    "tests/runtime/test_other_frameworks.py",
    # Built-in kernels in the emulator are plain C++, and the newer ONNX exporter needs torch 2.7.
    "-knot ([emulator or emulator- or -emulator or dynamo or exported_first)",
    # The last onnxruntime for Python 3.10 has no DeformConv. The export to opset 16 does without.
    "--deselect=tests/ops/test_onnx.py::test_exports_agree_with_eager_mode[torchscript-20]",
    "--deselect=tests/ops/test_onnx.py::test_every_operator_exports_or_is_refused_by_name[deform_conv2d",
]


def prepare() -> Path:
    """conda-forge picks a small build of torch where there is no GPU."""
    packages = [f"python={PYTHONS[0]}", "pytorch=2.4.1", "torchvision", "pip>=25.1"]
    python = environment("oldest-tests", *packages) / "python"
    os.environ["PATH"] = os.pathsep.join([str(python.parent), os.environ["PATH"]])
    install = [str(python), "-m", "pip", "install", "--quiet"]
    run(*install, f"--group={ROOT / 'pyproject.toml'}:oldest")
    run(*install, "--no-build-isolation", f"-Cbuild-dir={WORK / 'cmake'}", ROOT)
    return python


def main() -> int:
    os.environ.pop("PYTHONPATH", None)  # it could hide this environment's packages
    python = prepare()
    # The usual cache has kernels that a newer NVRTC has passed, and these would not be compiled again.
    os.environ["TEST_CACHE_DIR"] = str(WORK / "cache")
    return subprocess.run([python, "-m", "pytest", *(sys.argv[1:] or SELECTION)], cwd=ROOT, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
