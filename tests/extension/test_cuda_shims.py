"""The host side of the CUDA runtime, at::cuda, THC and cuBLAS, checked against torch."""

import math
import re
import statistics
import subprocess
from pathlib import Path

import pytest
import torch

import jitops
from support import emulated
from support.machine import nvrtc_path

FIXTURE = Path(__file__).parent / "fixtures" / "cuda_shims"
HEADERS = Path(jitops.__file__).parent / "_headers"

gpu = pytest.mark.gpu


@pytest.fixture(scope="module")
def shims():
    from jitops.cpp_extension import load

    return load("cuda_shims", [str(FIXTURE / "runtime.cu"), str(FIXTURE / "libraries.cpp")])


def whole_numbers(*sizes, dtype=torch.float32, device="cuda"):
    """Their products are exact, however they are summed."""
    return torch.randint(-4, 5, sizes).to(device, dtype)


@pytest.mark.compiler
def test_numbers_equal_nvidias(tmp_path):
    tables = [HEADERS / "shims" / "cuda" / name for name in ("error_codes.h", "device_attributes.h", "constants.h")]
    text = "".join(table.read_text() for table in tables)
    names = re.findall(r"\b((?:cuda|CUDA_|CUBLAS_)\w+)(?: =|,) -?\d", text)
    assert {"cudaErrorNotReady", "cudaDevAttrWarpSize", "cudaStreamNonBlocking", "CUBLAS_OP_T"} <= set(names)
    # The runtime's wheel leaves out crt/, which vector_types.h needs and numbers do not.
    (tmp_path / "crt").mkdir()
    (tmp_path / "crt" / "host_defines.h").write_text("#define __device_builtin__\n")
    folder = Path(nvrtc_path(13)).parents[1] / "include"
    if not (folder / "driver_types.h").exists():
        pytest.skip("no driver_types.h")
    cublas = (folder / "cublas_api.h").read_text() if (folder / "cublas_api.h").exists() else ""
    lines = ["namespace ours {", *(f'#include "{table}"' for table in tables), "}"]
    lines += [f"constexpr long long our_{name} = ours::{name};" for name in names]
    lines += ["#define __VECTOR_TYPES_H__", "struct dim3 {};", "#include <cuda.h>", "#include <driver_types.h>"]
    lines += ["#include <library_types.h>", *re.findall(r"typedef enum \{.*?\} cublas\w+;", cublas, re.DOTALL)]
    lines += [f"static_assert(our_{name} == {name});" for name in names if cublas or "CUBLAS" not in name]
    (tmp_path / "numbers.cpp").write_text("\n".join(lines))
    command = ["c++", "-std=c++17", "-fsyntax-only", "-I", tmp_path, "-I", folder, tmp_path / "numbers.cpp"]
    subprocess.run(command, check=True)


@gpu
def test_host_code_has_nvccs_maths(shims):
    normal = statistics.NormalDist()
    expected = {
        "mixed": 2.25 + 3 + 0.5 + 1,
        "with_std": 5,
        "abs": 1.5,
        "rsqrt": 3**-0.5,
        "sinpi": 0,
        "cospi": -(0.5**0.5),
        "normcdf": normal.cdf(-0.3),
        "normcdfinv": normal.inv_cdf(1e-200),
        "erfinv_small": 1e-9 * math.pi**0.5 / 2,
        "erfinv_large": normal.inv_cdf(0.05) / 2**0.5,
    }
    results = shims.host_maths()
    assert results.pop("sincos") == pytest.approx(math.sin(0.5) + math.cos(0.5), rel=1e-6)
    assert results == pytest.approx(expected, rel=1e-14, abs=0)


@gpu
def test_the_last_error_belongs_to_a_thread_and_is_read_once(shims):
    failure, success = "cudaErrorMemoryAllocation", "cudaSuccess"
    assert shims.last_errors() == [failure, failure, success, failure, success]


@gpu
def test_a_device_is_described_as_torch_describes_it(shims):
    real = torch.cuda.get_device_properties(0)
    numbers = {"major": real.major, "minor": real.minor, "processors": real.multi_processor_count}
    numbers |= {"memory": real.total_memory, "depth": 64, "warp": 32, "count": torch.cuda.device_count()}
    assert shims.describe(0) == (real.name, numbers)
    with pytest.raises(RuntimeError, match=r"CUDA error: invalid (device ordinal|argument)"):
        shims.describe(99)


@gpu
def test_a_limit_can_be_raised(shims):
    assert shims.raise_stack_limit(4096) == 4096


@gpu
def test_copies_pass_through_every_kind_of_memory(shims):
    values = whole_numbers(100)
    expected = values + 1
    shims.round_trip(values)
    assert torch.equal(values, expected)


@gpu
@emulated.needs_real_gpu
def test_a_pointer_tells_its_kind_of_memory(shims):
    assert shims.locate(torch.zeros(4)) == (0, False, True)
    assert shims.locate(torch.zeros(4).pin_memory()) == (1, True, True)
    assert shims.locate(torch.zeros(4, device="cuda")) == (2, True, False)


@gpu
@emulated.needs_real_gpu
def test_a_graph_captures_a_plain_memset(shims):
    values = torch.zeros(5, dtype=torch.uint8, device="cuda")
    assert not shims.fill_with_twos(values.clone())
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        assert shims.fill_with_twos(values)
    assert values.tolist() == [0] * 5
    graph.replay()
    assert values.tolist() == [2] * 5


@gpu
def test_copies_and_fills_of_rows(shims):
    rows = torch.arange(35, dtype=torch.uint8, device="cuda").view(5, 7)
    expected = torch.cat([torch.full_like(rows[:, :2], 255), rows[:, 2:5], rows[:, :2]], dim=1)
    shims.move_columns(rows, 2)
    assert torch.equal(rows, expected)
    with pytest.raises(RuntimeError, match="pitch is less than the width"):
        shims.move_columns(rows, 8)


@gpu
def test_streams_events_and_callbacks(shims):
    values = torch.zeros(20, device="cuda")
    assert shims.across_streams(values) == 2
    assert values.tolist() == [3] * 20


@gpu
def test_host_and_kernels_share_device_variables(shims):
    values = torch.full((4,), 10.0, device="cuda")
    assert shims.through_symbols(values, [2, 3, 4]) == (4, 4)
    assert values.tolist() == [10, 20, 30, 40]
    with pytest.raises(RuntimeError, match="16 bytes at offset 4 of a device variable of 16 bytes"):
        shims.through_symbols(values, [2, 3, 4, 5])


@gpu
def test_a_kernel_is_a_value(shims):
    values = torch.zeros(20, device="cuda")
    blocks, threads, resident = shims.kernel_as_value(values)
    assert values.tolist() == [3] * 20
    assert max(resident) == 1024
    assert threads == max(resident, key=lambda size: (size * resident[size], size))
    assert blocks == resident[threads] * torch.cuda.get_device_properties(0).multi_processor_count


@gpu
def test_an_unchecked_launch_raises(shims):
    with pytest.raises(RuntimeError, match="2048"):
        shims.launch_too_wide()


@gpu
@pytest.mark.parametrize("on_side_stream", [False, True])
def test_a_stream_guard_sets_and_restores_torchs_stream(shims, on_side_stream):
    stream = torch.cuda.Stream() if on_side_stream else torch.cuda.default_stream()
    with torch.cuda.stream(stream):
        values = torch.zeros(9, dtype=torch.uint8, device="cuda")
        before, during, after = shims.on_pool_stream(values)
        assert before == after == stream.cuda_stream != during
        assert torch.cuda.current_stream() == stream
        assert values.tolist() == [1] * 9


@gpu
def test_torchs_allocator_lends_raw_memory(shims):
    values = whole_numbers(100)
    assert torch.equal(shims.copy_through_allocator(values), values)
    with pytest.raises(RuntimeError, match="invalid device pointer"):
        shims.free_unknown_block(values)


@gpu
def test_checks_name_their_cause(shims):
    shims.check_argument(1)
    with pytest.raises(RuntimeError, match="invalid argument 2: the size is -3"):
        shims.check_argument(-3)
    with pytest.raises(RuntimeError, match="Expected a CUDA device, but got cpu"):
        shims.guard_device_of(torch.zeros(1))


@gpu
def test_check_device_wants_every_tensor_on_the_gpu(shims):
    values = torch.zeros(2, device="cuda")
    assert shims.on_current_gpu(values, values + 1)
    assert not shims.on_current_gpu(values, values.cpu())


@gpu
def test_grids_and_index_widths(shims):
    values = torch.empty(6000, device="cuda")
    assert shims.grid_for(values[:2049]) == (5, 3, True)
    assert shims.grid_for(values[::2]) == (6, 3, False)


@gpu
@pytest.mark.parametrize("library", ["TH", "THC", "ATen", "cuBLAS"])
def test_gemm(shims, library):
    device = "cpu" if library == "TH" else "cuda"
    for op_a, op_b, (m, n, k), beta in [
        ("n", "n", (3, 4, 5), 0),
        ("t", "n", (3, 4, 5), 3),
        ("n", "t", (1, 4, 5), 1),
        ("t", "t", (3, 1, 1), 0),
        ("n", "n", (3, 4, 0), 3),
    ]:
        a = whole_numbers(8, 8, device=device)[: k if op_a == "n" else m, : m if op_a == "n" else k]
        b = whole_numbers(8, 9, device=device)[: n if op_b == "n" else k, : k if op_b == "n" else n]
        padded = whole_numbers(8, 7, device=device)
        expected = padded.clone()
        expected[:n, :m] = 2 * (b if op_b == "n" else b.T) @ (a if op_a == "n" else a.T) + beta * padded[:n, :m]
        if beta == 0:
            padded[:n, :m] = math.nan
        shims.gemm(library, op_a, op_b, a, b, beta, padded[:n, :m])
        assert torch.equal(padded, expected), (op_a, op_b)


@gpu
def test_gemm_refuses_columns_that_overlap(shims):
    square = whole_numbers(3, 3)
    with pytest.raises(RuntimeError, match="leading dimension of 2 is too small for 3 rows"):
        shims.gemm("THC", "n", "n", square.as_strided((3, 3), (2, 1)), square, 0, square.clone())


@gpu
def test_gemm_ex_sums_halves_as_floats(shims):
    a, b = whole_numbers(5, 3, dtype=torch.half) * 255, whole_numbers(2, 4, 5, dtype=torch.half) * 255
    c = torch.full((2, 4, 3), math.nan, device="cuda")
    shims.widening_gemm(a, b, c)
    assert torch.equal(c, b.float() @ a.float())


@gpu
@pytest.mark.parametrize("order", [[0, 1, 2], [1, 1, 1], [2, 1, 0], [0, 2, 1]])
def test_gemm_of_listed_matrices(shims, order):
    a, b, c = whole_numbers(3, 3, 4, 4)
    pointers = [[matrix.data_ptr() for matrix in batch] for batch in ([a[index] for index in order], b, c)]
    shims.listed_gemm(torch.tensor(pointers, device="cuda"), 4)
    assert torch.equal(c, b @ a[order])


@gpu
@pytest.mark.parametrize("op", "nt")
def test_gemv(shims, op):
    a = whole_numbers(3, 6, dtype=torch.double)[:, :5]
    matrix = a.T if op == "n" else a
    x, y = (whole_numbers(2 * size, dtype=torch.double)[::2] for size in reversed(matrix.shape))
    expected = matrix @ x + y
    shims.gemv(op, a, x, y)
    assert torch.equal(y, expected)


@gpu
def test_vector_operations(shims):
    x, y, a = whole_numbers(12)[::3], whole_numbers(4), whole_numbers(4, 4)
    expected_y = 2 * (2 * x + y)
    expected_a = a + 2 * torch.outer(expected_y, x)
    dot, norm = shims.vector_operations(torch.tensor(2.0, device="cuda"), x, y, a)
    assert torch.equal(y, expected_y)
    assert torch.equal(a, expected_a)
    assert (dot, norm) == (x.dot(y).item(), pytest.approx(y.norm().item(), rel=1e-6))
