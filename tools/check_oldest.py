"""Runs the tests on the oldest supported set, which is Python 3.10, torch 2.4 and NVRTC 12.0: `make oldest`.

It needs the release wheel, and micromamba, mamba or conda. Arguments go to pytest, in place of the usual folders.
"""

import os
import subprocess
import sys
from pathlib import Path

from build_wheel import PYTHONS, ROOT, environment, run

# The rest check the packaging, other people's packages or libtorch, none of which depends on these three.
SELECTION = ["tests/ops", "tests/authoring", "tests/extension", "tests/runtime", "tests/doctor", "tests/public"]
CUDA_12_0 = [f"nvidia-cuda-{part}-cu12==12.0.*" for part in ("nvrtc", "runtime", "cccl", "nvcc")]


def prepare(wheel: Path) -> Path:
    """conda-forge picks a small build of torch where there is no GPU."""
    python = environment("oldest-tests", f"python={PYTHONS[0]}", "pytorch=2.4.1", "torchvision", "uv") / "python"

    def pip(command: str, *arguments: str | Path) -> None:
        run(python.with_name("uv"), "pip", command, "--quiet", "--python", python, *arguments)

    pip(
        "install", f"--group={ROOT / 'pyproject.toml'}:test", "torch==2.4.1", "nvidia-curand-cu12==10.3.1.*", *CUDA_12_0
    )
    pip("uninstall", "nvidia-cuda-nvrtc")  # version 13, which jitops would prefer
    pip("install", "--reinstall-package=jitops", wheel)
    return python


def main() -> int:
    wheel = max((ROOT / "dist").glob("jitops-*.whl"), key=os.path.getmtime, default=None)
    if wheel is None:
        sys.exit("There is no wheel in dist/; `make wheel` builds one.")
    os.environ.pop("PYTHONPATH", None)  # it could hide the wheel's jitops
    python = prepare(wheel)
    os.environ["PATH"] = os.pathsep.join([str(python.parent), os.environ["PATH"]])
    arguments = sys.argv[1:] or ["-n", "auto", "--maxprocesses=8", "--dist=loadgroup", *SELECTION]
    return subprocess.run([python, "-m", "pytest", *arguments], cwd=ROOT, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
