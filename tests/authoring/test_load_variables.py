"""__device__ variables, which kernels share."""

import shutil
from pathlib import Path

import pytest
import torch

import jitops


def test_a_files_kernels_share_them(device, tmp_path):
    # Variables last as long as the process, and each path has its own.
    first, second = (
        shutil.copy(Path(__file__).with_name("variables.cu"), tmp_path / name) for name in ("a.cu", "b.cu")
    )
    kernels, out = jitops.load(first), torch.full((10,), 3.0, device=device)
    kernels.count[1, 3](out)
    kernels.put[1, 3](torch.ones(3, device=device))
    kernels.put[1, 1](torch.ones(1, dtype=torch.float64, device=device))
    jitops.load(first).get[1, 1](out)
    assert out.tolist() == [24, 8, 1, 1, 7, 21, 31, 3, 9, 3]
    kernels.shadow[1, 1](out)
    assert out[:4].tolist() == [8, 15, 7, 3]
    jitops.load(second).get[1, 1](out)
    assert out.tolist() == [0, 0, 0, 0, 0, 20, 30, 3, 1, 0]


def test_each_kernel_has_its_own_table_of_functions(device):
    kernels, x = jitops.load(Path(__file__).with_name("variables.cu")), torch.tensor([3.0, 4], device=device)
    kernels.indirect.template(0)[1, 2](x)
    kernels.indirect.template(1)[1, 2](x)
    assert x.tolist() == [13, 5]


def test_an_operators_passes_and_dtypes_share_them(device):
    counted = jitops.op(
        f"counted_{device}(x: T[N]) -> (y: T[N])",
        "y(n) = x(n) * ++calls;",
        helpers="__device__ int calls = 0;",
        backward="grad_x(n) = 10 * calls;",
    )
    x = torch.ones(1, device=device, requires_grad=True)
    assert counted(x.double()).item() == 1
    y = counted(x)
    y.backward()
    assert (y.item(), x.grad.item()) == (2, 20)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("__device__ float t[1]; void set(float* v) { cudaMemcpyToSymbol(t, v, 4); }", "only host code fills"),
        (
            "namespace a { __device__ float t[1]; } using a::t; void set(float* v) { cudaMemcpyToSymbol(a::t, v, 4); }",
            "reads t, which only host code fills",
        ),
        ("__managed__ float t[1];", "lacks __managed__ variables"),
        (
            "__device__ void f() {} __device__ void (*t[1])() = {f}; __global__ void set() { t[0] = nullptr; }",
            "t, a pointer to a __device__ function, can be neither changed",
        ),
    ],
)
def test_what_cannot_be_shared_is_refused(device, tmp_path, source, message):
    (tmp_path / "k.cu").write_text(source + "\n__global__ void k(float* y) { y[0] = t[0] != 0; }")
    with pytest.raises(RuntimeError, match=message):
        jitops.load(tmp_path / "k.cu").k[1, 1](torch.zeros(1, device=device))
