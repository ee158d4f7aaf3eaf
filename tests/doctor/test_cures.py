"""Each test breaks a real build, runs the first command of the doctor's remedy, and ends with the extension running."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from support.building import share_cache
from support.environments import enter_virtual_environment, write_files

pytestmark = pytest.mark.compiler

BINDING = (
    '#include <torch/extension.h>\nvoid halve(at::Tensor x);\nPYBIND11_MODULE(halves, m) { m.def("halve", &halve); }'
)
HOST = "#include <torch/extension.h>\nvoid halve(at::Tensor x) { x.div_(2); }"
KERNEL = """
#include <torch/extension.h>
__global__ void halve_kernel(float* x) { x[threadIdx.x] /= 2; }
void halve(at::Tensor x) { halve_kernel<<<1, x.numel()>>>(x.data_ptr<float>()); }
"""
SETUP = """
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension
modules = [CUDAExtension("halves", ["binding.cpp", "halve.cu"])]
setup(name="halves", version="1", ext_modules=modules, cmdclass={"build_ext": BuildExtension})
"""
LOAD = "import torch.utils.cpp_extension\nhalves = torch.utils.cpp_extension.load('halves', {})\n"
USE = "x = torch.ones(2, device={!r}); halves.halve(x); assert x.tolist() == [0.5, 0.5]"


@pytest.fixture
def user(machine):
    share_cache(machine).variables |= {"PIP_NO_INDEX": "1", "TORCH_EXTENSIONS_DIR": machine.folder / "built"}
    enter_virtual_environment(machine)
    return machine


@pytest.fixture
def follow_remedy(user, doctor):
    def follow(failure, cause):
        (finding,) = doctor(failure.stdout + failure.stderr)
        assert finding["cause"] == cause
        program, *arguments = shlex.split(re.search("`(.*?)`", finding["remedy"])[1])
        assert program == "jitops"
        user.jitops(*arguments)

    return follow


def test_a_package_with_no_toolkit(user, follow_remedy):
    write_files(user.folder / "source", {"setup.py": SETUP, "binding.cpp": BINDING, "halve.cu": KERNEL})
    user.variables["CUDA_HOME"] = user.folder / "lost"
    install = user.start(["-m", "pip", "install", "--no-build-isolation", "./source"])
    follow_remedy(user.finish(install, status=1), "no-toolkit")
    write_files(user.folder, {"use.py": "import torch, halves\n" + USE.format("cuda")})
    user.jitops("emulate", "use.py")


def test_a_load_with_no_ninja(user, follow_remedy):
    write_files(user.folder, {"binding.cpp": BINDING, "halve.cpp": HOST})
    (user.folder / "bin").mkdir()
    for tool in ("c++", "as", "ld", "which"):
        (user.folder / "bin" / tool).symlink_to(shutil.which(tool))
    user.variables["PATH"] = user.folder / "bin"
    program = LOAD.format(["binding.cpp", "halve.cpp"]) + USE.format("cpu")
    follow_remedy(user.python(program, status=1), "build-tool")
    user.python(program)


def test_a_header_that_torch_removed(user, follow_remedy, monkeypatch):
    # One source, so that the compiler stops at its first line and never reads torch's own headers.
    write_files(user.folder, {"halves.cpp": f"#include <THC/THC.h>\n{HOST}\n{BINDING}"})
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")  # for ninja
    program = LOAD.format(["halves.cpp"]) + USE.format("cpu")
    follow_remedy(user.python(program, status=1), "torch-version")
    user.python(program)
