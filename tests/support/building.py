"""What the tests of the builder share."""

import os
import uuid

from jitops._build.toolchain import Compiler
from support.environments import write_files

SCALE = {
    "include/factor.h": "#define FACTOR 3\n",
    "scale.cpp": """\
#include <torch/extension.h>
at::Tensor scale_cuda(at::Tensor x);
int factor();
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("factor", &factor);
#ifdef WITH_CUDA
  m.def("scale", &scale_cuda);
#endif
}
""",
    "factor.cpp": '#include "factor.h"\nint factor() { return FACTOR; }\n',
    "scale_cuda.cu": """\
#include <torch/extension.h>
#include "factor.h"
__global__ void scale_kernel(float* x) { x[threadIdx.x] *= FACTOR; }
at::Tensor scale_cuda(at::Tensor x) {
  scale_kernel<<<1, x.numel()>>>(x.data_ptr<float>());
  return x;
}
""",
}


def write_new(folder, files):
    """With a comment that no earlier run had, so that the shared cache holds none of these files."""
    comment = f"\n// {uuid.uuid4()}\n"
    write_files(folder, {name: text + comment for name, text in files.items()})
    return [folder / name for name in files if not name.endswith(".h")]


def share_cache(machine):
    """A precompiled header takes longer than most tests."""
    machine.variables |= {"JITOPS_CACHE_DIR": os.environ["JITOPS_CACHE_DIR"], "JITOPS_LOG": None}
    return machine


def record_commands(monkeypatch):
    commands, run = [], Compiler.run

    def recording(compiler, arguments, *rest):
        commands.append([str(word) for word in arguments])
        return run(compiler, arguments, *rest)

    monkeypatch.setattr(Compiler, "run", recording)
    return commands


# It checks for a toolkit and a GPU in each of the usual ways, and has a plain module beside its two of torch's.
SETUP = """\
import shutil, subprocess
import torch
from setuptools import Extension, setup
from torch.utils.cpp_extension import CUDA_HOME, BuildExtension, CppExtension, CUDAExtension

assert torch.cuda.is_available() and torch.cuda.get_device_capability() >= (5, 0)
assert shutil.which("nvcc") == f"{CUDA_HOME}/bin/nvcc"
assert f"release {torch.version.cuda}," in subprocess.check_output([f"{CUDA_HOME}/bin/nvcc", "-V"], text=True)

class Build(BuildExtension):
    def build_extensions(self):
        self.extensions[0].define_macros.append(("WITH_CUDA", None))
        super().build_extensions()

flags = {"cxx": ["-g", "-fopenmp"], "nvcc": ["-gencode=arch=compute_35,code=sm_35", ""]}
shared = ["scale.cpp", "factor.cpp"]
modules = [
    CUDAExtension("scales.gpu", [*shared, "scale_cuda.cu"], include_dirs=["include"], extra_compile_args=flags),
    CppExtension("scales.cpu", shared, include_dirs=["include"]),
    Extension("scales.plain", ["plain.c"], extra_compile_args={"cxx": ["-DVALUE=9"]}),
]
commands = {"build_ext": Build.with_options(use_ninja=False)}
"""
PACKAGE = SCALE | {"scales/__init__.py": "", "plain.c": "int value(void) { return VALUE; }"}
USE_PACKAGE = """
    import ctypes, importlib.util
    from scales import cpu, gpu
    assert (gpu.factor(), cpu.factor(), hasattr(gpu, "scale"), hasattr(cpu, "scale")) == (3, 3, True, False)
    assert gpu.__file__.endswith("gpu.abi3.so")
    assert ctypes.CDLL(importlib.util.find_spec("scales.plain").origin).value() == 9
"""
