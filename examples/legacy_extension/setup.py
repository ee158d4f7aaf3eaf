from setuptools import setup
from torch.utils.cpp_extension import CUDA_HOME, BuildExtension, CUDAExtension

if CUDA_HOME is None:
    raise RuntimeError("voxel_pool needs the CUDA toolkit. Install it, and set CUDA_HOME.")

setup(
    name="voxel_pool",
    version="0.1.0",
    description="Averages the features of the points in each voxel",
    packages=["voxel_pool"],
    ext_modules=[
        CUDAExtension(
            "voxel_pool._C",
            ["src/voxel_pool.cpp", "src/voxel_pool_cuda.cu"],
            extra_compile_args={"cxx": ["-std=c++11"], "nvcc": ["-O2", "-gencode=arch=compute_61,code=sm_61"]},
        )
    ],
    cmdclass={"build_ext": BuildExtension},
)
