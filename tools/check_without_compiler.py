"""Installs jitops[compiler] where there is no compiler, Python.h or toolkit, then builds the example and runs it.

Run `make compiler`. The environment has a copy of this Python without its headers, and borrows torch from this one.
"""

import argparse
import os
import shutil
import site
import subprocess
import sys
import tempfile
from pathlib import Path

from build_wheel import ROOT

EXAMPLES = ROOT / "examples"
CHECK_BARE = """
import pathlib, shutil, sys, sysconfig, jitops
from torch.utils.cpp_extension import CUDA_HOME
assert not any(map(shutil.which, ["c++", "cc", "g++", "gcc", "clang", "as", "ld", "nvcc"])), "found a compiler"
assert not pathlib.Path(sysconfig.get_path("include"), "Python.h").exists(), "found Python.h"
assert pathlib.Path(jitops.__file__).is_relative_to(sys.prefix), "found another jitops"
print(f"There is no compiler and no Python.h, and torch's CUDA_HOME is {CUDA_HOME}.")
"""
USE_LOAD = '''
import torch
from jitops.cpp_extension import load_inline
source = """
__global__ void halve_kernel(float* x) { x[blockIdx.x] /= 2; }
void halve(torch::Tensor x) { halve_kernel<<<x.numel(), 1>>>(x.data_ptr<float>()); }
"""
x = torch.tensor([2.0, 6.0]).cuda()
load_inline("halves", "void halve(torch::Tensor x);", source, functions="halve").halve(x)
assert x.tolist() == [1, 3]
print("load_inline works too.")
'''


def python_without_headers(folder: Path) -> Path:
    """Python finds its library and its headers beside its own file."""
    (folder / "bin").mkdir(parents=True)
    for library in Path(sys.base_prefix).glob("lib*"):
        (folder / library.name).symlink_to(library)
    return Path(shutil.copy(Path(sys.executable).resolve(), folder / "bin" / "python"))


def check(wheel: Path, folder: Path) -> None:
    environment = folder / "environment"
    python = environment / "bin" / "python"
    unwanted = ("CC", "CXX", "CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "PYTHONPATH")
    variables = {name: value for name, value in os.environ.items() if name not in unwanted}
    variables |= {"PATH": str(python.parent), "JITOPS_CACHE_DIR": str(folder / "cache")}

    def run(*command: str | Path) -> None:
        subprocess.run(command, check=True, env=variables, cwd=folder)

    run(python_without_headers(folder / "python"), "-m", "venv", "--without-pip", environment)
    run(sys.executable, "-m", "pip", "--python", python, "install", "--quiet", f"{wheel}[compiler]")
    (packages,) = environment.glob("lib/python*/site-packages")
    borrowed = [f"import site; site.addsitedir({each!r})\n" for each in site.getsitepackages()]
    (packages / "borrowed.pth").write_text("".join(borrowed))

    run(python, "-c", CHECK_BARE)
    run("jitops", "install", shutil.copytree(EXAMPLES / "legacy_extension", folder / "sources"), "--quiet")
    run("jitops", "emulate", EXAMPLES / "check_voxel_pool.py")
    (folder / "use_load.py").write_text(USE_LOAD)
    run("jitops", "emulate", "use_load.py")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", nargs="?", type=Path, help="jitops' wheel (default: one is built from this checkout)")
    wheel: Path | None = parser.parse_args().wheel
    with tempfile.TemporaryDirectory() as folder:
        if wheel is None:
            options = ["--quiet", "--no-deps", "--no-build-isolation", "-Cbuild-dir=build/dev", f"-w{folder}"]
            subprocess.run([sys.executable, "-m", "pip", "wheel", *options, ROOT], check=True)
            (wheel,) = Path(folder).glob("*.whl")
        check(wheel.absolute(), Path(folder))


if __name__ == "__main__":
    main()
