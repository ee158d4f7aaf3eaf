import inspect
import math

import numpy as np
import pytest
import torch
import torch.nn.functional as F
import torchvision

from jitops import ops
from support import c_api, reference
from support.backends import relaid, running, tuned_only
from support.gradients import assert_compiles, assert_refuses_atomics, mapped, with_gradients

TENSORS = ("input", "offset", "weight", "bias", "mask")
NAN, INF = math.nan, math.inf

# Few filters take one kernel on a GPU. More take a matrix product, and more than there are rows keep their layout.
small_and_large = pytest.mark.parametrize("filters", [6, 40, 90])


def problem(shape=(2, 16, 6, 7), filters=6, taps=(3, 3), groups=1, offset_groups=1, device="cpu", **geometry):
    """Offsets are in steps of 1/8, so that positions are exact in any precision, and many land on pixels."""
    input = torch.randn(shape, device=device)
    weight = torch.randn(filters, shape[1] // groups, *taps, device=device)
    geometry = {"padding": 1} | geometry
    size = F.conv2d(input.to("meta"), weight.to("meta"), groups=groups, **geometry).shape[2:]
    samples = offset_groups * math.prod(taps)
    arguments = {
        "input": input,
        "offset": torch.randint(-24, 25, (shape[0], 2 * samples, *size), device=device) / 8,
        "weight": weight,
        "bias": torch.randn(filters, device=device),
        "mask": torch.rand(shape[0], samples, *size, device=device),
    }
    return arguments | geometry, torch.randn(shape[0], filters, *size, device=device)


def run(backend, arguments, grad, wanted=TENSORS, layout="contiguous"):
    def place(tensor):
        return relaid(backend(tensor), layout if tensor.ndim == 4 else "sliced")

    return with_gradients(ops.deform_conv2d, mapped(arguments, place), place(grad), wanted)


def compare(backend, arguments, grad, wanted=TENSORS, layout="contiguous", like=None):
    in_float64 = mapped(like or arguments, torch.Tensor.double)
    exact = with_gradients(torchvision.ops.deform_conv2d, in_float64, grad.double(), wanted)
    results = run(backend, arguments, grad, wanted, layout)
    assert results["output"].is_contiguous()
    for name, got in results.items():
        assert got.dtype == arguments.get(name, grad).dtype
        # The matrix products' operands and results are rounded to the input's dtype, and their sums to float32.
        rounding = max(torch.finfo(got.dtype).eps, torch.finfo(grad.dtype).eps)
        error = max(2 * rounding, 1e-12 if rounding < 1e-10 else 1e-5) * float(exact[name].abs().max())
        torch.testing.assert_close(got.cpu().double(), exact[name], rtol=0, atol=error)
    return results


@reference.cases("deform_conv2d")
def test_reference(backend, case):
    tensors = {name: getattr(case, name) for name in TENSORS if hasattr(case, name)}
    geometry = {name: case.params[name] for name in ("stride", "padding", "dilation")}
    for name, got in run(backend, tensors | geometry, case.grad_output, list(tensors)).items():
        reference.assert_matches(got, getattr(case, name if name == "output" else f"grad_{name}"), case)


@pytest.mark.parametrize(
    "sizes",
    [
        {"shape": (1, 16, 29, 41)},
        {"shape": (1, 4, 40, 58), "filters": 2},
        {"shape": (37, 16, 2, 3)},
        {"shape": (1, 48, 23, 23), "groups": 2, "offset_groups": 3},
        {"shape": (2, 6, 5, 5), "groups": 6, "filters": 12, "offset_groups": 2},
        {"shape": (1, 136, 9, 12), "filters": 70, "taps": (1, 2), "stride": (3, 2), "padding": (0, 4), "dilation": 3},
        {"shape": (2, 3, 9, 11), "filters": 64, "taps": (2, 3), "stride": (1, 2), "dilation": (2, 1)},
        {"shape": (2, 17, 9, 11), "filters": 17},
        {"shape": (1, 2, 5, 5), "filters": 1, "taps": (1, 1)},
        {"shape": (1, 4, 65, 64), "filters": 2},
        {"shape": (2, 34, 9, 11), "filters": 33},
        {"shape": (3, 600, 1, 3), "filters": 24, "groups": 2},
    ],
    ids=[
        "rows in padded pieces",
        "rows in eight pieces where nine have room",
        "odd batch",
        "groups that straddle",
        "depthwise",
        "wide and strided",
        "an image's colours",
        "odd channels",
        "one tap",
        "many places",
        "odd and too wide for one kernel",
        "fewer rows than filters",
    ],
)
def test_sizes(backend, sizes):
    compare(backend, *problem(**sizes))


@pytest.mark.parametrize(
    ("dtype", "offset_dtype", "weight_dtype"),
    [
        (torch.float16, torch.float32, torch.float32),
        (torch.bfloat16, torch.bfloat16, torch.bfloat16),
        (torch.float32, torch.float64, torch.float64),
        (torch.float64, torch.float64, torch.float64),
    ],
    ids=str,
)
@small_and_large
def test_dtypes(backend, dtype, offset_dtype, weight_dtype, filters):
    arguments, grad = problem(filters=filters)
    dtypes = (dtype, offset_dtype, weight_dtype, weight_dtype, dtype)
    arguments |= {name: arguments[name].to(each) for name, each in zip(TENSORS, dtypes, strict=True)}
    compare(backend, arguments, grad.to(dtype))


def test_half_precision_gradients_add_up_in_float32(backend):
    """All 4608 taps land on one pixel, where a float16 sum of ones would stop at 2048."""
    arguments, grad = problem((1, 16, 16, 32), filters=1)
    rows, columns = torch.meshgrid(torch.arange(16), torch.arange(32), indexing="ij")
    offset = torch.stack([each for tap in range(9) for each in (1 - tap // 3 - rows, 1 - tap % 3 - columns)])
    ones = mapped(arguments, lambda tensor: torch.ones_like(tensor).half()) | {"offset": offset[None].float()}
    assert (run(backend, ones, torch.ones_like(grad).half(), ["input"])["input"][0, :, 0, 0] == 4608).all()


@pytest.mark.parametrize("layout", ["channels_last", "sliced", "transposed"])
@small_and_large
def test_strides(backend, layout, filters):
    results = compare(backend, *problem(filters=filters), layout=layout)
    assert results["input"].is_contiguous(memory_format=torch.channels_last) == (layout == "channels_last")


@pytest.mark.parametrize("wanted", TENSORS)
def test_one_gradient_alone(backend, wanted):
    compare(backend, *problem(), wanted=[wanted])


def test_zero_offsets_are_a_plain_convolution(backend):
    """This is how training starts. A border tap then lies at exactly -1, and has a right-hand derivative."""
    arguments, grad = problem()
    arguments |= {"offset": torch.zeros_like(arguments["offset"]), "mask": None}
    output = compare(backend, arguments, grad, TENSORS[:4])["output"]
    plain = F.conv2d(arguments["input"], arguments["weight"], arguments["bias"], padding=1)
    torch.testing.assert_close(output.cpu(), plain, rtol=1e-4, atol=1e-4)


@small_and_large
def test_non_finite_offsets_lie_outside(backend, filters):
    arguments, grad = problem(filters=filters)
    wild = torch.tensor([NAN, INF, -INF, 3e38, -3e38, 1e10, -1e10, 0.25])
    arguments["offset"].view(-1)[::4] = wild[torch.randint(8, (arguments["offset"].numel() // 4,))]
    compare(backend, arguments, grad, like=arguments | {"offset": arguments["offset"].nan_to_num(99).clamp(-99, 99)})


@pytest.mark.parametrize("shape", [(2, 512, 23, 21), (5, 512, 12, 13)], ids=["parts of an image", "some images"])
def test_several_chunks_on_the_cpu(shape):
    arguments, grad = problem(shape, filters=4, groups=2, offset_groups=4)
    compare(torch.as_tensor, mapped(arguments, torch.Tensor.double), grad.double())


@pytest.mark.gpu
@pytest.mark.parametrize("shape", [(2, 128, 301, 403), (15, 128, 100, 101)], ids=["parts of an image", "some images"])
def test_the_workspace_is_bounded_on_a_gpu(shape):
    arguments, grad = problem(shape, filters=8, groups=2, device="cuda")
    exact = with_gradients(
        torchvision.ops.deform_conv2d, mapped(arguments, torch.Tensor.double), grad.double(), TENSORS
    )
    with_gradients(ops.deform_conv2d, *problem(device="cuda"), TENSORS)  # cuBLAS makes its own workspaces
    torch.cuda.reset_peak_memory_stats()
    results = with_gradients(ops.deform_conv2d, arguments, grad, TENSORS)
    workspace = torch.cuda.max_memory_allocated() - torch.cuda.memory_allocated()
    assert workspace <= 300 * 2**20 + 2 * arguments["input"][0].nbytes
    for name, got in results.items():
        torch.testing.assert_close(got.double(), exact[name], rtol=0, atol=2e-5 * float(exact[name].abs().max()))


def test_an_empty_batch(backend):
    arguments, grad = problem((0, 16, 6, 7))
    for name, result in run(backend, arguments, grad).items():
        assert result.shape == arguments.get(name, grad).shape
        assert not result.any()


def test_a_map_of_nothing_but_padding(backend):
    arguments, grad = problem((2, 16, 2, 7), taps=(1, 1))
    results = run(backend, arguments | {"input": torch.ones(2, 16, 0, 7), "padding": (2, 1)}, grad)
    assert torch.equal(results["output"].cpu(), arguments["bias"][:, None, None].expand(grad.shape))
    assert not any(results[name].any() for name in ("offset", "weight", "mask"))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"stride": 0}, "stride_height must be between 1 and"),
        ({"padding": (1, -1)}, "padding_width must be between 0 and"),
        ({"padding": 2**29}, "input's height with its padding may be at most"),
        ({"dilation": (1, 1, 1)}, r"dilation must be an int or \(height, width\)"),
        ({"dilation": 4}, "a weight of height 3 with dilation 4 does not fit in input's height, which is 8"),
        ({"padding": (1, 0)}, r"offset must have the output's width, 5, got \[2, 18, 6, 7\]"),
        ({"weight": torch.ones(6, 0, 3, 3)}, "weight must not be empty"),
        ({"weight": torch.ones(6, 5, 3, 3)}, r"weight must have shape \[a multiple of groups, 16 / groups"),
        ({"weight": torch.ones(6, 4, 3, 3)}, r"weight must have shape \[a multiple of groups, 16 / groups"),
        ({"offset": torch.ones(2, 20, 6, 7), "mask": None}, "offset must have 18 channels for each offset group"),
        ({"offset": torch.ones(2, 54, 6, 7), "mask": None}, "offset .* must divide input's 16 channels"),
        ({"mask": torch.ones(2, 18, 6, 7)}, "mask must have shape .* = 9"),
        ({"bias": torch.ones(5)}, "bias must have shape"),
    ],
)
def test_bad_arguments(change, words):
    with pytest.raises(ValueError, match=f"deform_conv2d: {words}"):
        ops.deform_conv2d(**problem()[0] | change)


def test_numpy():
    arguments, _ = problem(groups=2)
    got = ops.deform_conv2d(**mapped(arguments, lambda tensor: np.flip(np.flip(tensor.numpy()).copy())))
    np.testing.assert_allclose(got, ops.deform_conv2d(**arguments), atol=1e-4)


def test_a_host_with_no_matrix_product(device):
    def view(tensor):
        where = c_api.Device(c_api.CUDA if tensor.is_cuda else c_api.CPU, 0)
        layout = map(c_api.numbers, (tensor.shape, tensor.stride()))
        return c_api.Tensor(tensor.data_ptr(), where, tensor.ndim, c_api.Dtype(*c_api.FLOAT32), *layout)

    def allocate(_context, size, _device):
        kept.append(torch.full((size,), 255, dtype=torch.uint8, device=device))
        return kept[-1].data_ptr()

    kept = []
    arguments, grad = problem(filters=166, groups=2, device=device)
    output = relaid(grad, "sliced")
    values = [*(view(arguments[name]) for name in TENSORS), 1, 1, 1, 1]
    c_api.call("deform_conv2d", values, view(output), allocate_workspace=c_api.AllocateWorkspace(allocate))
    torch.testing.assert_close(output, ops.deform_conv2d(**arguments), rtol=1e-4, atol=1e-4)


def test_opcheck(device):
    arguments, grad = problem(device=device)
    tensors, geometry = [arguments[name] for name in TENSORS], (1, 1, 1, 1, 1, 1)
    wants = (True, False, True, True, False)
    torch.library.opcheck(
        torch.ops.jitops.deform_conv2d_backward, (grad, *tensors[:3], None, None, *geometry, *wants, True)
    )
    leaves = [tensor.double().requires_grad_() for tensor in tensors]
    torch.library.opcheck(torch.ops.jitops.deform_conv2d, (*leaves, *geometry))


def test_compile_with_dynamic_shapes(device):
    assert_compiles(ops.deform_conv2d, lambda size: problem((2, 4, 5, size), filters=3, device=device), TENSORS)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_autocast_changes_nothing(device, dtype):
    arguments, grad = problem(device=device)
    arguments, grad = arguments | {"input": arguments["input"].to(dtype)}, grad.to(dtype)
    with torch.autocast(device, torch.bfloat16):
        results = with_gradients(ops.deform_conv2d, arguments, grad, ["weight"])
    assert (results["output"].dtype, results["weight"].dtype) == (dtype, torch.float32)
    torch.testing.assert_close(results, with_gradients(ops.deform_conv2d, arguments, grad, ["weight"]), rtol=0, atol=0)


@pytest.mark.gpu
@pytest.mark.usefixtures("deterministic")
def test_deterministic_mode_refuses_atomics(monkeypatch):
    monkeypatch.setenv("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    assert_refuses_atomics(ops.deform_conv2d, *problem(device="cuda"), "input", "weight")


@pytest.mark.parametrize("settings", [(16, 6, 3, 1, 1), (16, 6, (3, 3), 1, 2, 2, 2, False)])
def test_the_module_matches_torchvision(settings):
    pairs = [
        (getattr(ops.DeformConv2d, name), getattr(torchvision.ops.DeformConv2d, name))
        for name in ("__init__", "forward")
    ]
    for functions in [*pairs, (ops.deform_conv2d, torchvision.ops.deform_conv2d)]:
        ours, theirs = (
            [(p.name, p.default) for p in inspect.signature(each).parameters.values()] for each in functions
        )
        assert ours == theirs

    def built(library):
        torch.manual_seed(1)
        return library.DeformConv2d(*settings)

    ours, theirs = built(ops), built(torchvision.ops)
    assert repr(ours) == repr(theirs)
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())
    tensors = [problem()[0][name] for name in ("input", "offset", "mask")]
    torch.testing.assert_close(ours(*tensors), theirs(*tensors))
    with pytest.raises(ValueError, match="groups must divide"):
        ops.DeformConv2d(16, 6, 3, groups=4)


@pytest.mark.parametrize("modulated", [False, True])
def test_second_derivatives(device, modulated):
    """With two groups, two offset groups, and samples that leave the map."""
    shapes = [(2, 4, 4, 3), (2, 16, 3, 2), (2, 2, 2, 2), (2,), (2, 8, 3, 2)]
    leaves = [
        torch.randn(each, dtype=torch.float64, device=device, requires_grad=True) for each in shapes[: 4 + modulated]
    ]

    def convolve(input, offset, weight, bias, mask=None):
        return ops.deform_conv2d(input, offset, weight, bias, (2, 1), (1, 0), mask=mask)

    assert torch.autograd.gradgradcheck(convolve, leaves, nondet_tol=1e-12, fast_mode=device != "cpu")
    result = convolve(*leaves)
    for _ in range(2):
        (result,) = torch.autograd.grad(result.square().sum(), leaves[1], create_graph=True)
    with pytest.raises(NotImplementedError, match="beyond the second"):
        result.sum().backward()


@tuned_only
@pytest.mark.parametrize(
    "sizes",
    [
        {"shape": (2, 32, 9, 20), "filters": 64, "offset_groups": 2},
        {"shape": (1, 16, 11, 35), "filters": 36, "offset_groups": 2, "taps": (2, 3), "stride": (1, 2), "dilation": 2},
        {"shape": (3, 8, 1, 1), "filters": 4},
        {"shape": (1, 64, 5, 18), "filters": 32, "offset_groups": 16},
        {"shape": (2, 24, 6, 7), "filters": 40, "offset_groups": 6, "taps": (1, 2)},
        {"shape": (1, 96, 4, 9), "filters": 64, "offset_groups": 2, "taps": (2, 1)},
    ],
    ids=str,
)
def test_the_implicit_product(backend, sizes):
    arguments, grad = problem(**sizes)
    plain = {name: value for name, value in arguments.items() if name not in ("bias", "mask")}
    for given, layout in [(arguments, "contiguous"), (plain, "channels_last")]:
        with running("deform_conv2d: implicit"):
            compare(backend, given, grad, wanted=("weight",), layout=layout)
