import math

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

from jitops import ops
from support import reference
from support.backends import assert_rounded_from, relaid, running, tuned_only

NAN, INF = math.nan, math.inf
MODES = ["bilinear", "nearest", "bicubic"]
PADDINGS = ["zeros", "border", "reflection"]


def random_grid(*shape, reach=1.5):
    """In steps of 1/64, so that positions are exact in any precision, and some land on pixels and on halves."""
    return ((torch.rand(*shape, 2) * 2 - 1) * reach * 64).round() / 64


def sample_and_spread(function, input, grid, grad, *settings, wants=(True, True), **options):
    leaves = [tensor.detach().requires_grad_(wanted) for tensor, wanted in zip((input, grid), wants, strict=True)]
    output = function(*leaves, *settings, **options)
    return output, *torch.autograd.grad(output, [leaf for leaf in leaves if leaf.requires_grad], grad)


def compare_with_torch(backend, input, grid, *settings, layout="contiguous", channels_last=False, wants=(True, True)):
    settings = settings or ("bilinear", "zeros", False)
    grad = torch.randn(*input.shape[:2], *grid.shape[1:3]).to(input.dtype)
    exact = sample_and_spread(F.grid_sample, input.double(), grid.double(), grad.double(), *settings, wants=wants)
    tensors = (
        relaid(backend(input), layout),
        relaid(backend(grid), layout),
        relaid(backend(grad), "channels_last" if channels_last else "contiguous" if "last" in layout else layout),
    )
    results = sample_and_spread(ops.grid_sample, *tensors, *settings, wants=wants, channels_last=channels_last)
    assert results[0].is_contiguous(memory_format=torch.channels_last if channels_last else torch.contiguous_format)
    if wants[0] and layout in ("contiguous", "channels_last"):
        assert results[1].is_contiguous(memory_format=getattr(torch, layout.replace("contiguous", "contiguous_format")))
    dtypes = [input.dtype] + [input.dtype] * wants[0] + [grid.dtype] * wants[1]
    for got, want, dtype in zip(results, exact, dtypes, strict=True):
        assert got.dtype == dtype
        # Sums are taken in the input's precision, or in float32, and their error grows with their terms.
        got = got.float() if dtype == torch.float64 != input.dtype else got
        assert_rounded_from(got, want, atol=1e-5 * max(1, float(want.detach().abs().max())))


@reference.cases("grid_sample")
def test_reference(backend, case):
    tensors = map(backend, (case.input, case.grid, case.grad_output))
    results = sample_and_spread(ops.grid_sample, *tensors, **case.params)
    for got, want in zip(results, (case.output, case.grad_input, case.grad_grid), strict=True):
        reference.assert_matches(got, want, case)


@reference.reports("grid_sample")
def test_reported(backend, report):
    inputs = reference.reported_inputs(report, backend)
    reference.assert_reported(ops.grid_sample(**inputs, **report["params"]), report)


@pytest.mark.parametrize("mode", MODES)
@given(
    seed=st.integers(0, 2**31),
    shape=st.tuples(st.integers(1, 3), st.sampled_from([3, 24]), st.integers(1, 9), st.integers(1, 12)),
    size=st.tuples(st.integers(1, 19), st.integers(1, 37)),
    padding=st.sampled_from(PADDINGS),
    align_corners=st.booleans(),
    reach=st.sampled_from([1.0, 1.5, 7.0]),
    layout=st.sampled_from(["contiguous", "channels_last", "sliced", "transposed", "misaligned"]),
)
def test_agrees_with_torch(backend, mode, seed, shape, size, padding, align_corners, reach, layout):
    # Each pair of a mode and a layout is another kernel for the emulator to compile.
    if backend.name == "emulator" and mode != "bilinear":
        layout = "contiguous"
    torch.manual_seed(seed)
    grid = random_grid(shape[0], *size, reach=reach)
    compare_with_torch(backend, torch.randn(shape), grid, mode, padding, align_corners, layout=layout)


@pytest.mark.parametrize(
    ("dtype", "grid_dtype", "layout", "channels_last"),
    [
        (torch.float16, torch.float32, "contiguous", False),
        (torch.float16, torch.float16, "channels_last", True),
        (torch.bfloat16, torch.bfloat16, "channels_last", False),
        (torch.float32, torch.float32, "channels_last", True),
        (torch.float32, torch.float64, "contiguous", True),
        (torch.float64, torch.float16, "channels_last", True),
    ],
    ids=str,
)
def test_feature_maps(backend, dtype, grid_dtype, layout, channels_last):
    """Several slabs of channels and tiles of points, the last of each partly filled."""
    input, grid = torch.randn(2, 136, 7, 12).to(dtype), random_grid(2, 11, 35).to(grid_dtype)
    compare_with_torch(backend, input, grid, layout=layout, channels_last=channels_last)


@pytest.mark.parametrize("wants", [(True, False), (False, True)], ids=["input", "grid"])
@pytest.mark.parametrize(("channels", "size"), [(1, (700, 1)), (1, (1, 700)), (8, (9, 20))])
def test_one_gradient_alone(backend, wants, channels, size):
    compare_with_torch(backend, torch.randn(2, channels, 9, 12), random_grid(2, *size), wants=wants)


@pytest.mark.parametrize("channels", [1, 3, 20])
def test_a_smooth_warp(backend, channels):
    """Neighbouring points share pixels, which random ones seldom do."""
    grid = F.affine_grid(torch.tensor([[[1.1, 0.1, 0], [-0.1, 1.1, 0]]]), [1, 1, 37, 70], False)
    compare_with_torch(backend, torch.randn(1, channels, 32, 64), (grid * 1024).round() / 1024)


@pytest.mark.parametrize(
    ("dtype", "layout", "channels_last", "padding", "wants"),
    [
        (torch.float32, "contiguous", False, "zeros", (True, True)),
        (torch.float16, "misaligned", False, "reflection", (True, False)),
        (torch.float16, "contiguous", False, "border", (True, True)),
        (torch.float32, "channels_last", True, "border", (True, True)),
        (torch.bfloat16, "channels_last", False, "zeros", (True, True)),
    ],
    ids=str,
)
def test_a_gradient_larger_than_the_cache(backend, dtype, layout, channels_last, padding, wants):
    """It is gathered. Points crowd toward the middle, where many spill from their cells, and some leave the map."""
    images = 2
    if backend.name == "gpu":
        images += torch.cuda.get_device_properties(0).L2_cache_size // (40 * 21 * 37 * 4)
    input, grid = (
        torch.randn(images, 40, 21, 37).to(dtype),
        (random_grid(images, 23, 35, reach=1.1) ** 3 * 64).round() / 64,
    )
    options = {"layout": layout, "channels_last": channels_last, "wants": wants}
    compare_with_torch(backend, input, grid, "bilinear", padding, False, **options)


@pytest.mark.parametrize("width", [12, 13])
@pytest.mark.parametrize("padding", ["zeros", "border"])
def test_lists_of_points(backend, width, padding):
    """A long list has a kernel of its own, if there is enough of it to fill the GPU."""
    for images, points in ((2, 700), (150 if backend.device == "cuda" else 4, 4500)):
        grid = (random_grid(images, points, 1) * 1024).round() / 1024
        compare_with_torch(
            backend, torch.randn(images, 1, 9, width), grid, "bilinear", padding, False, wants=(False, True)
        )
    compare_with_torch(backend, torch.randn(2, 1, 9, width), random_grid(2, 700, 1))


def test_the_input_is_not_kept_unless_the_grid_needs_it():
    input = torch.randn(1, 2, 3, 4, requires_grad=True)
    kept = []
    with torch.autograd.graph.saved_tensors_hooks(lambda tensor: kept.append(tensor.shape), lambda _: None):
        ops.grid_sample(input, random_grid(1, 5, 6))
    assert kept == [(1, 5, 6, 2)]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("padding", PADDINGS)
@pytest.mark.parametrize("align_corners", [False, True])
def test_non_finite_grids(backend, mode, padding, align_corners):
    wild = torch.tensor([NAN, INF, -INF, 3e38, -3e38, 1e10, -1e10, 0.25])
    grid = torch.cartesian_prod(wild, wild).view(1, 8, 8, 2)
    input, grad = torch.randn(1, 3, 4, 8), torch.randn(1, 3, 8, 8)
    settings = (mode, padding, align_corners)
    results = sample_and_spread(ops.grid_sample, *map(backend, (input, grid, grad)), *settings)
    assert all(result.isfinite().all() for result in results)
    assert not results[2].cpu()[grid.isnan()].any()

    tame = grid.nan_to_num(-1).clamp(-9, 9)
    exact = sample_and_spread(F.grid_sample, input.double(), tame.double(), grad.double(), *settings)
    # No reflection of so distant a point is more right than another.
    defined = (tame.abs() < (9 if padding == "reflection" else INF)).all(3)[0]
    assert_rounded_from(results[0].cpu()[..., defined], exact[0][..., defined])
    if padding != "reflection":
        assert_rounded_from(results[1], exact[1])
        assert_rounded_from(results[2], exact[2].masked_fill(grid.isnan(), 0))


@pytest.mark.parametrize("channels", [3, 24])
def test_non_finite_values_stay_in_their_taps(backend, channels):
    input, grad = torch.ones(1, channels, 4, 8), torch.ones(1, channels, 1, 3)
    input[..., 0, 0] = grad[..., :2] = INF
    grid = torch.tensor([[[[-5, -5], [0.0625, 0.125], [0.99, 0.99]]]])
    output, grad_input, grad_grid = sample_and_spread(ops.grid_sample, *map(backend, (input, grid, grad)))
    assert output.isfinite().all()
    assert (~grad_input[0, 0].isfinite()).nonzero().tolist() == [[1, 3], [1, 4], [2, 3], [2, 4]]
    assert grad_grid[0, 0, 0].tolist() == [0, 0]


def test_the_grid_keeps_its_own_precision(backend):
    input = backend((torch.arange(4096) % 2)[None, None, None], torch.float16)
    for dtype, fraction in ((torch.float32, 0.25), (torch.float64, 2**-14)):
        grid = backend([[[[(4000.5 + fraction) / 2048 - 1, 0]]]], dtype)
        assert ops.grid_sample(input, grid).item() == fraction


@pytest.mark.parametrize("padding", PADDINGS)
def test_a_map_too_wide_for_a_float_to_count(device, padding):
    grid = torch.tensor([[[[2.0, 0]]]], device=device)
    for width in (2**25 + 4, 2**26 + 4):
        input = torch.ones(1, device=device).expand(1, 1, 1, width)
        assert ops.grid_sample(input, grid, "bilinear", padding).item() == (padding != "zeros")


@pytest.mark.parametrize(
    ("shape", "size"), [((0, 3, 4, 4), (2, 2)), ((2, 0, 4, 4), (2, 2)), ((2, 3, 0, 4), (2, 2)), ((2, 3, 4, 4), (0, 2))]
)
@pytest.mark.parametrize("padding", PADDINGS)
def test_empty_inputs(backend, shape, size, padding):
    tensors = (torch.ones(shape), random_grid(shape[0], *size), torch.ones(*shape[:2], *size))
    results = sample_and_spread(ops.grid_sample, *map(backend, tensors), "bilinear", padding)
    assert [result.shape for result in results] == [tensors[2].shape, shape, tensors[1].shape]
    assert not any(result.any() for result in results)


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        ({"mode": "linear"}, ValueError, "mode must be 'bilinear', 'nearest' or 'bicubic', got 'linear'"),
        ({"padding_mode": "wrap"}, ValueError, "padding_mode must be .* got 'wrap'"),
        ({"align_corners": "no"}, TypeError, "align_corners must be a bool"),
        ({"input": torch.ones(2, 3, 4)}, ValueError, "input must have shape .* volumes have five dimensions"),
        ({"input": torch.ones(1, 2, 3, 4, dtype=torch.uint8)}, TypeError, "input must be float16"),
        ({"input": torch.ones(1).expand(1, 1, 1, 2**31)}, ValueError, "input's height and width may be at most"),
        ({"grid": torch.ones(1, 5, 6, 3)}, ValueError, r"grid must have shape \[N, OH, OW, 2\]"),
        ({"grid": torch.ones(2, 5, 6, 2)}, ValueError, "grid must have shape .* with N = 1 as in input"),
    ],
)
def test_bad_arguments(change, error, words):
    with pytest.raises(error, match=f"grid_sample: {words}"):
        ops.grid_sample(**{"input": torch.ones(1, 2, 3, 4), "grid": torch.ones(1, 5, 6, 2)} | change)


def test_numpy():
    input, grid = torch.randn(1, 2, 3, 4), random_grid(1, 5, 6)
    assert (ops.grid_sample(input.numpy(), grid.numpy()) == ops.grid_sample(input, grid).numpy()).all()


def leaves(device, dtype=torch.float64, width=4):
    input = torch.randn(2, 3, 5, width, dtype=dtype, device=device)
    grid = torch.rand(2, 2, width - 1, 2, dtype=dtype, device=device) * 3 - 1.5
    return input.requires_grad_(), grid.requires_grad_()


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("padding", PADDINGS)
def test_first_and_second_derivatives(device, mode, padding):
    def sample(input, grid):
        return ops.grid_sample(input, grid, mode, padding)

    input, grid = leaves(device)
    assert torch.autograd.gradcheck(sample, (input, grid), nondet_tol=1e-12, check_forward_ad=True)
    for arguments in ((input, grid), (input.detach(), grid), (input, grid.detach())):
        assert torch.autograd.gradgradcheck(sample, arguments, nondet_tol=1e-12, fast_mode=device != "cpu")


def test_the_third_derivative_is_refused():
    input, grid = leaves("cpu")
    result = ops.grid_sample(input, grid)
    for _ in range(2):
        (result,) = torch.autograd.grad(result.square().sum(), grid, create_graph=True)
    with pytest.raises(NotImplementedError, match="beyond the second"):
        result.sum().backward()


@pytest.mark.parametrize("channels_last", [False, True])
def test_opcheck(device, channels_last):
    input, grid = leaves(device, torch.float32)
    grad = torch.randn(2, 3, 2, 3, device=device, requires_grad=True)
    settings = (0, 1, True, channels_last)
    torch.library.opcheck(torch.ops.jitops.grid_sample, (input, grid, *settings))
    for wants in ((True, True), (False, True), (True, False)):
        torch.library.opcheck(torch.ops.jitops.grid_sample_backward, (grad, grid, input, 5, 4, *wants, *settings))


def test_compile_with_dynamic_shapes(device):
    def warp(sample, input, grid):
        return sample(input * 2, grid.sin(), "bilinear", "border", False)

    torch.compiler.reset()
    compiled = torch.compile(warp, fullgraph=True, dynamic=True, backend="aot_eager")
    for width in (7, 9):
        arguments = leaves(device, torch.float32, width)
        outputs = [compiled(ops.grid_sample, *arguments), warp(F.grid_sample, *arguments)]
        torch.testing.assert_close(*outputs)
        gradients = [torch.autograd.grad(output.square().sum(), arguments) for output in outputs]
        torch.testing.assert_close(*gradients, rtol=1e-4, atol=1e-4)


def test_the_cpu_gives_the_same_bits_on_any_number_of_threads():
    tensors = (torch.randn(2, 40, 6, 6), torch.rand(2, 60, 60, 2) * 2 - 1, torch.randn(2, 40, 60, 60))
    results = []
    for threads in (1, 7, 2):
        torch.set_num_threads(threads)
        results.append(sample_and_spread(ops.grid_sample, *tensors))
    assert all(torch.equal(a, b) for result in results[1:] for a, b in zip(result, results[0], strict=True))


@pytest.mark.gpu
@pytest.mark.usefixtures("deterministic")
def test_deterministic_mode_refuses_atomics():
    tensors = (*leaves("cuda"), torch.randn(2, 3, 2, 3, dtype=torch.float64, device="cuda"))
    with pytest.raises(RuntimeError, match="does not have a deterministic implementation"):
        sample_and_spread(ops.grid_sample, *tensors)
    _, grad_grid = sample_and_spread(ops.grid_sample, *tensors, wants=(False, True))
    torch.use_deterministic_algorithms(True, warn_only=True)
    with pytest.warns(UserWarning, match="does not have a deterministic implementation"):
        torch.testing.assert_close(sample_and_spread(ops.grid_sample, *tensors)[2], grad_grid)


@tuned_only
@pytest.mark.parametrize(
    ("candidate", "channels", "dtype"),
    [
        ("flat", 1, torch.float32),
        ("flat", 3, torch.bfloat16),
        ("flat", 36, torch.float32),
        ("channels-last copy", 40, torch.float16),
    ],
    ids=str,
)
def test_points_in_the_order_of_memory(backend, candidate, channels, dtype):
    """An odd number of points in each image puts a pair of lanes, and a block, across two images."""
    input, grid = torch.randn(23, channels, 5, 7).to(dtype), random_grid(23, 3, 9)
    for settings in [("bilinear", "zeros", False), ("bilinear", "border", True)]:
        with running(f"grid_sample: {candidate}"):
            compare_with_torch(backend, input, grid, *settings, wants=(False, True))


@tuned_only
def test_two_points_a_thread_on_tiny_maps(backend):
    """That takes enough points to fill the GPU several times."""
    input, grid = torch.randn(103 * backend.sms, 2, 3, 5), random_grid(103 * backend.sms, 9, 9)
    with running("grid_sample: flat"):
        compare_with_torch(backend, input, grid, "bilinear", "zeros", True, wants=(False, True))


@tuned_only
@pytest.mark.parametrize(
    ("settings", "dtype", "wants_grid"),
    [(("bilinear", "zeros", True), torch.float32, False), (("bicubic", "reflection", False), torch.float16, True)],
    ids=["bilinear", "bicubic"],
)
@pytest.mark.parametrize("shape", [(101, 3, 5, 7), (3, 1, 101, 97)], ids=["small planes", "large planes"])
def test_windows_of_the_gradient_may_cut_planes(backend, shape, settings, dtype, wants_grid):
    input, grid = torch.randn(shape).to(dtype), random_grid(shape[0], 9, 9, reach=1.2)
    with running("grid_sample backward: windows"):
        compare_with_torch(backend, input, grid, *settings, wants=(True, wants_grid))
