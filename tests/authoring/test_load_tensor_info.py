"""A TensorInfo parameter of a loaded kernel takes a tensor."""

import numpy as np
import pytest
import torch

import jitops
from support.machine import nvrtc_path

SOURCE = """
#include <ATen/cuda/detail/TensorInfo.cuh>
using namespace at::cuda::detail;

template <class T, class Index>
__global__ void flatten(TensorInfo<const T, Index> from, T* to) {
  to[threadIdx.x] = from.data[IndexToOffset<const T, Index, -1>::get(threadIdx.x, from)];
}

struct Fill { char value; TensorInfo<float, int> matrix; };
__global__ void fill(Fill job, TensorInfo<int, int64_t> facts) {
  job.matrix.data[IndexToOffset<float, int, 2>::get(threadIdx.x, job.matrix)] = job.value;
  facts.data[0] = job.matrix.dims * MAX_TENSORINFO_DIMS + facts.isContiguous();
}
"""


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    path = tmp_path_factory.mktemp("tensor_info") / "kernels.cu"
    path.write_text(SOURCE)
    return jitops.load(path)


@pytest.mark.parametrize("index", ["int", "uint64_t"])
def test_any_rank_and_strides(kernels, device, index):
    x = torch.arange(24.0, device=device).view(2, 3, 4)
    for view in (x, x.permute(2, 0, 1)[1::2], x[1, :, :1].expand(3, 5), x[1, 2, 3]):
        out = torch.zeros(view.numel(), device=device)
        kernels.flatten.template(torch.float32, index)[1, view.numel()](view, out)
        assert torch.equal(out, view.flatten())


def test_in_a_struct(kernels, device):
    x, facts = torch.zeros(2, 3, device=device), torch.zeros(1, dtype=torch.int32, device=device)
    kernels.fill[1, 4]((7, x[:, ::2]), facts)
    assert (x.tolist(), facts.item()) == ([[7, 0, 7]] * 2, 51)


@pytest.mark.compiler
def test_what_the_types_cannot_hold(kernels):
    signed, unsigned = (kernels.flatten.template(torch.float32, index)[1, 3] for index in ("int", "uint64_t"))
    backwards, out = np.arange(3, dtype=np.float32)[::-1], np.zeros(3, np.float32)
    backwards.flags.writeable = False
    signed(backwards, out)
    assert out.tolist() == [2, 1, 0]
    with pytest.raises(ValueError, match="argument 1 has a negative stride"):
        unsigned(backwards, out)
    with pytest.raises(ValueError, match="argument 1 is too large for a TensorInfo with 32-bit indices"):
        signed(torch.zeros(1).expand(2**16, 2**16), torch.zeros(3))
    with pytest.raises(TypeError, match="argument 1 must be a tensor of float32"):
        signed(np.zeros(3), out)
    with pytest.raises(ValueError, match=r"argument 1\.1 is read-only"):
        kernels.fill[1, 1]((7, backwards), np.zeros(1, np.int32))


@pytest.mark.parametrize("major", ["12.0", 13])
def test_nvrtc_compiles_them(machine, major):
    path = machine.folder / "kernels.cu"
    path.write_text(SOURCE)
    program = f"import jitops; jitops.load({str(path)!r}).flatten.template('float', 'unsigned')"
    (machine.folder / "mine.py").write_text(program)
    machine.jitops("prebuild", "--arch", "9.0", "--no-builtins", "mine", JITOPS_NVRTC=nvrtc_path(major))
    assert {entry["kernel"].partition("<")[0] for entry in machine.entries()} == {"flatten", "fill"}
