"""What jitops supplies to device code in place of CUDA's, torch's and the standard library's headers."""

import math
import re
from pathlib import Path

import pytest
import torch

import jitops
from support.machine import nvrtc_path

HALVES = {torch.float16: ("__half", "__half2"), torch.bfloat16: ("__nv_bfloat16", "__nv_bfloat162")}
ATOMIC_DTYPES = [*HALVES, torch.float32, torch.float64, torch.uint8, torch.int16, torch.int32, torch.int64]


def source(name):
    return Path(__file__).with_name(f"shims_{name}.cu")


def load(name):
    return jitops.load(source(name))


def run_checks(kernel, file, threads, device):
    report = torch.zeros(3, dtype=torch.int32, device=device)
    kernel[1, threads](report)
    count, failed_line, _ = report.tolist()
    assert failed_line == 0, f"line {failed_line} of {source(file)}"
    assert count >= threads


@pytest.mark.parametrize(
    ("file", "name", "threads"),
    [
        *(("cuda", name, 1) for name in ["constants", "overloads", "roundings", "integers", "atomics"]),
        *(("cuda", name, 1) for name in ["through_pointers", "memory"]),
        ("cuda", "warps", 64),
        ("std", "traits", 1),
        ("std", "containers", 1),
        ("std", "thrusts_iterators", 1),
        ("halves", "conversions", 1),
        ("torch", "helpers", 1),
        ("torch", "reductions", 64),
        ("torch", "complex_numbers", 64),
        ("own", "own", 32),
    ],
)
def test_kernels_that_check_themselves(device, file, name, threads):
    run_checks(load(file)[name], file, threads, device)


@pytest.mark.parametrize("dtype", HALVES, ids=str)
def test_torchs_halves_mix_with_other_numbers(device, dtype):
    run_checks(load("torch").mixed.template(dtype, "float"), "torch", 1, device)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
def test_functions_that_the_c_library_lacks(device, dtype):
    given = (torch.arange(-1023, 1024, 22) / 1024).to(dtype)
    got = torch.empty(len(given), 11, dtype=dtype, device=device)
    load("cuda").special[len(given), 1](given.to(device), got)
    x, special = given.double(), torch.special
    columns = [x.erfinv(), x.erfinv(), special.erfcx(20 * x), special.erfc(-5 * x / math.sqrt(2)) / 2]
    columns += [special.ndtri((x + 1) / 2), x.sign() * x.abs() ** (-1 / 3), (3 * math.pi * x).sin(), special.i0(9 * x)]
    columns += [special.i1(9 * x), (3 * math.pi * x).cos(), 10**x]
    tolerance = 2e-6 if dtype == torch.float32 else 1e-12
    torch.testing.assert_close(got.cpu(), torch.stack(columns, 1).to(dtype), rtol=tolerance, atol=0)


@pytest.mark.parametrize("dtype", HALVES, ids=str)
def test_arithmetic_on_every_half(device, dtype):
    left = torch.arange(2**16).short().view(dtype)
    right = left[torch.randperm(2**16, generator=torch.Generator().manual_seed(0))]
    right[::7] = left[::7]
    got = torch.empty(22, 2**16, dtype=dtype, device=device)
    load("halves").arithmetic.template(*HALVES[dtype])[128, 256](left.to(device), right.to(device), got)
    a, b = left.float(), right.float()
    least = torch.where((a < b) | b.isnan(), a, b)  # torch.fmin keeps a signalling NaN
    both = [a + b, a - b, a * b, a / b, least, a.maximum(b), a < b, ~(a < b), (a < b) | (a > b)]
    pairs_only = [a.abs(), -a, (a * b).nan_to_num(0).clamp(0, 1), a.floor()]
    expected = torch.stack([each.to(dtype) for each in both + pairs_only + both])
    torch.testing.assert_close(got.cpu(), expected, rtol=0, atol=0, equal_nan=True)


@pytest.mark.parametrize("dtype", HALVES, ids=str)
def test_maths_on_halves_is_within_one_step(device, dtype):
    given = torch.linspace(0.01, 9, 512).to(dtype)
    got = torch.empty(8, 512, dtype=dtype, device=device)
    load("halves").approximations.template(*HALVES[dtype])[1, 256](given.to(device), got)
    x = given.double()
    expected = torch.stack([x.exp(), x.log(), x.sqrt(), x.rsqrt(), 1 / x, x.sin(), x.tanh(), x * x + x])
    torch.testing.assert_close(got.cpu().double(), expected, rtol=torch.finfo(dtype).eps, atol=0)


@pytest.mark.parametrize("dtype", HALVES, ids=str)
def test_cudas_halves_shuffle_and_add_atomically(device, dtype):
    ones, pairs = torch.zeros(4, dtype=dtype, device=device), torch.zeros(2, dtype=dtype, device=device)
    load("halves").sums.template(*HALVES[dtype])[1, 32](ones, pairs)
    assert (ones.tolist(), pairs.tolist()) == ([6, 5, 5, 0], [32, 32])


@pytest.mark.parametrize("dtype", ATOMIC_DTYPES, ids=str)
def test_torchs_atomics(device, dtype):
    values = torch.tensor([0, 1, 5, 9, 3, 0, 1, 99], dtype=dtype, device=device)
    load("torch").updates.template(dtype)[1, 40](values)
    assert values.tolist() == [40, 81, 39, 1, 24, 20, 21, 99]


@pytest.mark.compiler
@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("asserts", "an assertion failed: *report == 1"),
        ("divided_warp", "with no mask in a divided warp"),
        ("traps", "called __trap()"),
        ("breaks", "called __brkpt()"),
    ],
)
def test_what_stops_the_emulator(name, message):
    with pytest.raises(RuntimeError, match=re.escape(message)):
        load("cuda")[name][1, 32](torch.zeros(1, dtype=torch.int32))


def load_every_kernel():
    """Prebuilding instantiates a template of one type for each float type itself."""
    files = {name: load(name) for name in ["cuda", "std", "halves", "torch", "own"]}
    templates = [files["torch"].mixed.template(torch.float16, "float")]
    templates += [files["torch"].updates.template(dtype) for dtype in (torch.uint8, torch.int64)]
    for name in ["arithmetic", "approximations", "sums"]:
        templates += [files["halves"][name].template(*types) for types in HALVES.values()]
    return files, templates


@pytest.mark.parametrize(("major", "arch"), [("12.0", "6.0"), (12, "8.0"), (13, "7.5"), (13, "9.0")])
def test_nvrtc_compiles_them(machine, major, arch):
    program = "from authoring.test_device_shims import load_every_kernel; kept = load_every_kernel()"
    (machine.folder / "mine.py").write_text(program)
    result = machine.jitops("prebuild", "--arch", arch, "--no-builtins", "mine", JITOPS_NVRTC=nvrtc_path(major))
    assert "could not compile" not in result.stderr, result.stderr
    built = {entry["kernel"].partition("<")[0] for entry in machine.entries()}
    assert built == {name for file in load_every_kernel()[0].values() for name in file}
