"""NVIDIA's libraries for device code, in jitops.load and jitops.op."""

import shutil
from pathlib import Path

import pytest
import torch

import jitops

pytestmark = pytest.mark.usefixtures("gpu_or_compiler")

SOURCE = r"""
#include <cooperative_groups.h>
#include <curand_kernel.h>
#include <cub/cub.cuh>
namespace cg = cooperative_groups;

__global__ void plain() { cg::this_thread_block().sync(); }
__global__ void whole_grid(float* y) { cg::this_grid().sync(); }
__global__ void wide_tile(float* y) { cg::tiled_partition<64>(cg::this_thread_block()).sync(); }
__global__ void seeded() { curandState state; curand_init(0, 0, 0, &state); }

__global__ void reverse_tiles(int* y) {
  __shared__ int tile[8];
  const cg::thread_block block = cg::this_thread_block();
  const int start = block.size() * block.group_index().x;
  tile[block.thread_rank()] = y[start + block.thread_rank()];
  block.sync();
  const int place = block.group_dim().x * block.thread_index().y + block.thread_index().x;
  y[start + place] = tile[7 - place];
}

__global__ void count_odd(int* counts) {
  if (threadIdx.x % 2 == 0) return;
  const cg::coalesced_group active = cg::coalesced_threads();
  if (active.thread_rank() == 0) atomicAdd(counts, active.size());
  const cg::thread_group four = cg::tiled_partition(active, 4);
  four.sync();
  atomicAdd(counts + 1, four.thread_rank());
}

template <class State>
__global__ void draw(float* y) {
  State state;
  curand_init(1, threadIdx.x, 3, &state);
  for (int i = threadIdx.x; i < 4096; i += blockDim.x) {
    y[i] = curand_uniform(&state);
    y[4096 + i] = curand_normal_double(&state);
    y[8192 + i] = curand_poisson(&state, 9.0);
  }
}
"""


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    path = tmp_path_factory.mktemp("libraries") / "kernels.cu"
    path.write_text(SOURCE)
    return jitops.load(path)


def test_a_block_knows_its_place_and_its_threads(kernels, device):
    y = torch.arange(16, dtype=torch.int32, device=device)
    kernels.reverse_tiles[2, (4, 2)](y)
    assert y.tolist() == [*range(7, -1, -1), *range(15, 7, -1)]


def test_coalesced_threads(kernels, device):
    counts = torch.zeros(2, dtype=torch.int32, device=device)
    kernels.count_odd[1, 64](counts)
    assert counts.tolist() == [32, 8 * 6]


@pytest.mark.parametrize("state", ["curandState", "curandStateMRG32k3a"])
def test_distributions(kernels, device, state):
    y = torch.zeros(3, 4096, device=device)
    kernels.draw.template(state)[1, 8](y)
    assert y[0].unique().numel() > 4090
    torch.testing.assert_close(y.mean(1).cpu(), torch.tensor([0.5, 0, 9]), atol=0.05, rtol=0.02)
    torch.testing.assert_close(y.var(1).cpu(), torch.tensor([1 / 12, 1, 9]), atol=0, rtol=0.1)


@pytest.mark.gpu
def test_the_emulator_draws_a_gpus_numbers(kernels):
    on_cpu, on_gpu = torch.zeros(3, 4096), torch.zeros(3, 4096, device="cuda")
    for y in (on_cpu, on_gpu):
        kernels.draw.template("curandState")[1, 8](y)
    assert torch.equal(on_cpu[0, :8], on_gpu[0, :8].cpu())


def test_in_an_operator(device):
    helpers = "#include <cooperative_groups.h>\n"
    rank = jitops.op(
        "rank(x: float32[N]) -> (y: float32[N])",
        "y(n) = x(n) + cooperative_groups::this_grid().thread_rank();",
        helpers=helpers,
        over="n",
    )
    assert rank(torch.ones(1, device=device)).item() == 1


@pytest.mark.compiler
def test_the_emulator_names_what_it_cannot_run(kernels):
    with pytest.raises(RuntimeError, match="needs a cooperative launch"):
        kernels.whole_grid[2, 1](torch.zeros(1))
    with pytest.raises(RuntimeError, match="cannot run tiles of more than 32 threads"):
        kernels.wide_tile[1, 64](torch.zeros(1))


@pytest.mark.compiler
@pytest.mark.skipif(torch.cuda.is_available() or any(Path("/usr/local").glob("cuda*")), reason="there may be a toolkit")
def test_a_missing_wheel_is_named_and_other_kernels_need_none(machine):
    shutil.copytree(Path(jitops.__file__).parent, machine.folder / "jitops", ignore=shutil.ignore_patterns("_headers"))
    (machine.folder / "kernels.cu").write_text(SOURCE)
    program = "import jitops; k = jitops.load('kernels.cu'); k.plain[1, 2](); print('ran'); k.seeded[1, 1]()"
    hidden = dict.fromkeys(["PYTHONPATH", "CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH"])
    result = machine.finish(machine.start(["-S", "-c", program], **hidden), status=1)
    assert result.stdout == "ran\n"
    assert "run pip install nvidia-curand" in result.stderr
