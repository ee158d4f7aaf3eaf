"""Macros, defines and conditions in a loaded file, and copies of what jitops.load returns."""

import copy
import pickle
import re

import numpy as np
import pytest
import torch

import jitops

SCALED = "#ifndef SCALE\n#define SCALE 1\n#endif\n__global__ void k(float* y) { y[0] = SCALE; }\n"


@pytest.fixture
def load(tmp_path):
    def load(source, **settings):
        (tmp_path / "k.cu").write_text(source)
        return jitops.load(tmp_path / "k.cu", **settings)

    return load


def run(kernel, device, count=1):
    y = torch.zeros(count, device=device)
    kernel[1, 1](y)
    return y.tolist()


def test_what_macros_make(device, load):
    kernels = load("""
        template <class T> struct Width { enum { value = 1 }; };
        #define WIDEN(T) template <> struct Width<T> { enum { value = 2 }; };
        #define FOR_EACH_TYPE(_) _(float) _(double)
        #define WIDEN_BOTH(A, B) WIDEN(A) WIDEN(B)
        FOR_EACH_TYPE(WIDEN)
        WIDEN_BOTH(int, short)
        __device__ float act_relu(float x) { return x > 0 ? x : 0; }
        #define ACT(name, x) act_##name(x)
        #define BEGIN namespace ops {
        #define KERNEL(name) template <int kCount> __global__ void name##_kernel(float* y)
        #define THREADS (4 * WARPS)
        #define WARPS 8
        BEGIN
        KERNEL(made) {
          y[0] = Width<double>::value, y[1] = Width<short>::value, y[2] = Width<char>::value;
          y[3] = ACT(relu, 5.f), y[4] = kCount;
        }
        }""")
    assert list(kernels) == ["ops::made_kernel"]
    assert run(kernels.made_kernel.template("THREADS"), device, 5) == [2, 2, 1, 5, 32]


def test_a_kernel_that_a_macro_renames_has_both_names(device, load):
    kernels = load(
        "__global__ void NAME(float* y) { *y = __cplusplus / 100 * !!__cpp_concepts; }", defines={"NAME": "real"}
    )
    assert list(kernels) == ["real"]
    assert kernels.NAME is kernels.real
    assert run(kernels.NAME, device) == [2020]


def test_defines_are_as_nvcc_takes_them(device, load):
    defines = {"SQUARE(x)": "((x)*(x))", "A": np.float64, "B": torch.float16, "C": np.dtype("int64")}
    defines |= {"D": None, "E": True, "F": np.float32(1.5)}
    values = ["SQUARE(1 + 2)", "sizeof(A)", "sizeof(B)", "C(2.5)", "D", "E", "F"]
    body = "".join(f"y[{at}] = {value};" for at, value in enumerate(values))
    kernels = load(f"__global__ void k(float* y) {{ {body} }}", defines=defines)
    assert run(kernels.k, device, 7) == [9, 8, 2, 2, 1, 1, 1.5]
    assert list(load(SCALED, defines=[])) == ["k"]
    with pytest.raises(TypeError, match="defines must be a dict"):
        load(SCALED, defines=["A=4"])


@pytest.mark.parametrize(
    "lines", ["#include <config.h>", '#if __has_include("config.h")\n#include "config.h"\n#endif'], ids=["angles", "if"]
)
def test_a_header_beside_the_file_is_read(device, load, tmp_path, lines):
    (tmp_path / "config.h").write_text("#define SCALE 3")
    assert run(load(f"{lines}\n{SCALED}").k, device) == [3]


def test_a_missing_header_is_never_skipped_in_silence(device, load, capfd):
    with pytest.raises(RuntimeError, match=r"cannot find device_config\.h; name its folder in include_dirs"):
        run(load(f'#include "device_config.h"\n{SCALED}').k, device)
    load(f"#include <vector>\n#include <project/config.h>\n{SCALED}")
    assert re.findall(r"k\.cu\((\d)\): skipping (\S+),", capfd.readouterr().err) == [("2", "<project/config.h>")]


def test_many_includes(load, tmp_path):
    for number in range(300):
        (tmp_path / f"{number}.h").write_text(f"__global__ void k{number}() {{}}")
    assert len(list(load("".join(f'#include "{number}.h"\n' for number in range(300))))) == 300


def test_host_code_may_be_wrong(device, load):
    kernels = load("""
        #include "THCDeviceUtils.cuh"
        #include "cublasLt.h"
        #define CHECK(x) x
        namespace py = pybind11; namespace F = torch::nn::functional; const auto y = torch::dtype(torch::kInt);
        void host() {
        #if LIBRARY_VERSION_AT_LEAST(1, 5) && defined(A)
          CHECK(same<int, float>());
        #endif
          CHECK(a, "message");
        #include "generated.inc"
        }
        CHECK(a, b)
        __global__ void k(float* y) { const float py = 3, F = 2; y[0] = py - F; }
        __global__ void wrong(float* y) { y[0] = CHECK(1, 2); }""")
    assert run(kernels.k, device) == [1]
    with pytest.raises(RuntimeError, match=r"k\.cu\(15\): the macro CHECK takes 1 arguments, got 2"):
        run(kernels.wrong, device)


BY_ARCH = """
    __global__ void k(float* y) { y[0] = __CUDA_ARCH__; }
    #if __CUDA_ARCH__ >= 800
    __global__ void recent(float* y) { y[0] = 1; }
    #endif
    #if __CUDA_ARCH__ < 700
    #error too old
    #endif
"""


def test_code_sees_its_gpu(device, load):
    major, minor = torch.cuda.get_device_capability() if device == "cuda" else (7, 0)
    kernels = load(BY_ARCH)
    assert list(kernels) == ["k", "recent"]
    if major >= 7:
        assert run(kernels.k, device) == [100 * major + 10 * minor]
    if major >= 8:
        assert run(kernels.recent, device) == [1]


@pytest.mark.parametrize(("arch", "built"), [("6.0", set()), ("7.5", {"k"}), ("9.0", {"k", "recent"})])
def test_each_gpu_gets_its_own_branches(machine, arch, built):
    (machine.folder / "k.cu").write_text(BY_ARCH)
    (machine.folder / "mine.py").write_text("import jitops; jitops.load('k.cu')")
    result = machine.jitops("prebuild", "--arch", arch, "--no-builtins", "mine")
    assert {entry["kernel"] for entry in machine.entries()} == built
    assert ("#error too old" in result.stderr) == (not built)


@pytest.mark.parametrize(
    "clone", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))], ids=["copy", "pickle"]
)
def test_a_model_that_keeps_kernels_can_be_copied(device, load, clone):
    model = torch.nn.Module()
    model.kernels = load("template <int kA> __global__ void k(float* y) { y[0] = kA * B; }", defines={"B": 3})
    model.kernel = model.kernels.k.template(2)
    other = clone(model)
    assert list(other.kernels) == ["k"]
    assert run(other.kernel, device) == run(other.kernels.k.template(2), device) == [6]


def test_a_pickle_needs_its_file(load, tmp_path):
    kernels = load(SCALED)
    saved = pickle.dumps(kernels.k)
    (tmp_path / "k.cu").unlink()
    assert list(copy.deepcopy(kernels)) == ["k"]
    with pytest.raises(ValueError, match=r"cannot read the file .*k\.cu"):
        pickle.loads(saved)
