"""frozen.abi3.so came from `jitops wheel .` with ziglang 0.17.1, for x86-64 and glibc 2.17. Never build it again."""

from pathlib import Path

from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

SMALL = ["-Xclang", "-Oz"]  # jitops would ignore a plain -Oz

setup(
    name="frozen",
    version="1",
    py_modules=[],
    ext_modules=[
        CUDAExtension(
            "frozen",
            ["bindings.cpp", "services.cpp", "runtime.cpp", "kernels.cu"],
            include_dirs=[str(Path(__file__).resolve().with_name("include"))],
            extra_compile_args={
                "cxx": SMALL,
                "nvcc": ["-DFROZEN_OFFSET=100", "--fmad=false", "-Xcompiler", ",".join(SMALL)],
            },
        )
    ],
    cmdclass={"build_ext": BuildExtension},
)
