import math

import pytest
import torch
import torch.nn.functional as F

from jitops import ops
from support import reference
from support.backends import assert_rounded_from, relaid, running, tuned_only
from support.gradients import assert_compiles, assert_refuses_atomics, mapped, with_gradients

FLOATS = ("value", "sampling_locations", "attention_weights")
NAN, INF = math.nan, math.inf


def by_grid_sample(value, spatial_shapes, level_start_index, sampling_locations, attention_weights):
    images, _, heads, _ = value.shape
    total = 0
    for level, ((height, width), start) in enumerate(zip(spatial_shapes.tolist(), level_start_index, strict=True)):
        planes = (
            value[:, start : start + height * width].permute(0, 2, 3, 1).flatten(0, 1).unflatten(2, (height, width))
        )
        grid, weights = (
            each[:, :, :, level].transpose(1, 2).flatten(0, 1) for each in (sampling_locations, attention_weights)
        )
        total = total + (F.grid_sample(planes, grid * 2 - 1, align_corners=False) * weights[:, None]).sum(3)
    return total.unflatten(0, (images, heads)).flatten(1, 2).transpose(1, 2)


def problem(images=2, queries=5, heads=2, channels=32, points=4, shapes=((5, 7), (3, 2)), device="cpu"):
    """Locations are in steps of 1/64, so that positions are exact in any precision, and some land on pixels."""
    shapes = torch.tensor(shapes, dtype=torch.int64, device=device).view(-1, 2)
    areas = shapes.prod(1)
    samples = (images, queries, heads, len(shapes), points)
    arguments = {
        "value": torch.randn(images, int(areas.sum()), heads, channels, device=device),
        "spatial_shapes": shapes,
        "level_start_index": areas.cumsum(0) - areas,
        "sampling_locations": torch.randint(-16, 80, (*samples, 2), device=device) / 64,
        "attention_weights": torch.randn(samples, device=device),
    }
    return arguments, torch.randn(images, queries, heads * channels, device=device)


def run(backend, arguments, grad, wanted=FLOATS, layout="contiguous"):
    placed = {name: relaid(backend(tensor), layout) for name, tensor in arguments.items()}
    return with_gradients(ops.ms_deform_attn, placed, relaid(backend(grad), layout), wanted)


def compare(backend, arguments, grad, wanted=FLOATS, layout="contiguous", like=None):
    exact = with_gradients(by_grid_sample, mapped(like or arguments, torch.Tensor.double), grad.double(), wanted)
    results = run(backend, arguments, grad, wanted, layout)
    assert results["output"].is_contiguous()
    for name, got in results.items():
        assert got.dtype == arguments.get(name, grad).dtype
        narrowed = got.float() if got.dtype == torch.float64 != grad.dtype else got
        assert_rounded_from(narrowed, exact[name], atol=2e-6 * float(exact[name].abs().max()))


@reference.cases("ms_deform_attn")
def test_reference(backend, case):
    arguments = {name: getattr(case, name) for name in (*FLOATS, "spatial_shapes", "level_start_index")}
    for name, got in run(backend, arguments, case.grad_output).items():
        reference.assert_matches(got, getattr(case, name if name == "output" else f"grad_{name}"), case)


@pytest.mark.parametrize(
    "dtypes",
    [
        (torch.float16, torch.float32, torch.float16),
        (torch.bfloat16, torch.bfloat16, torch.float32),
        (torch.float32, torch.float64, torch.float64),
        (torch.float64, torch.float16, torch.float32),
    ],
    ids=str,
)
def test_dtypes(backend, dtypes):
    """Each pixel gets hundreds of terms, which a half-precision sum would not survive."""
    arguments, grad = problem(images=1, queries=150, heads=1)
    arguments |= {name: arguments[name].to(dtype) for name, dtype in zip(FLOATS, dtypes, strict=True)}
    compare(backend, arguments, grad.to(dtypes[0]))


@pytest.mark.parametrize(
    "sizes",
    [
        {"queries": 17 * 5 + 9 * 3, "shapes": ((17, 5), (9, 3))},
        {"images": 67, "queries": 1, "heads": 1},
        {"queries": 70, "heads": 1, "shapes": ((60, 90), (1, 1))},
        {"channels": 136, "heads": 3, "points": 35, "queries": 2, "shapes": ((4, 4),)},
        {"channels": 7, "heads": 3, "points": 3},
        {"channels": 300, "heads": 1, "points": 1, "shapes": ((5, 1), (1, 4))},
        {"images": 1, "queries": 4100, "heads": 1, "channels": 8, "points": 3},
    ],
    ids=[
        "a query for each pixel",
        "odd batch",
        "sparse",
        "wide heads and many points",
        "odd heads",
        "very wide heads on thin maps",
        "many queries",
    ],
)
def test_sizes(backend, sizes):
    compare(backend, *problem(**sizes))


@pytest.mark.parametrize("layout", ["sliced", "transposed", "misaligned"])
def test_strides(backend, layout):
    arguments, grad = problem()
    starts = arguments.pop("level_start_index")
    placed = {name: relaid(backend(tensor), layout) for name, tensor in arguments.items()}
    placed["level_start_index"] = relaid(backend(starts), "sliced")
    results = with_gradients(ops.ms_deform_attn, placed, relaid(backend(grad), layout), FLOATS)
    torch.testing.assert_close(
        results, run(backend, arguments | {"level_start_index": starts}, grad), rtol=1e-5, atol=1e-4
    )


def test_a_value_that_is_part_of_a_wider_projection(backend):
    """Its channels are adjacent but its pixels are not, while its gradient is dense."""
    arguments, grad = problem()
    placed = {name: backend(tensor) for name, tensor in arguments.items()}
    placed["value"] = torch.cat([torch.full_like(placed["value"], NAN), placed["value"]], 2)[:, :, 2:]
    results = with_gradients(ops.ms_deform_attn, placed, backend(grad), FLOATS)
    torch.testing.assert_close(results, run(backend, arguments, grad), rtol=1e-5, atol=1e-4)


def test_levels_may_overlap_and_come_in_any_order(backend):
    arguments, grad = problem(queries=8 * 3 + 9 * 2, shapes=((8, 3), (9, 2)))
    compare(backend, arguments | {"level_start_index": torch.tensor([11, 0])}, grad)


@pytest.mark.parametrize("wanted", FLOATS)
def test_one_gradient_alone(backend, wanted):
    compare(backend, *problem(), wanted=[wanted])


def test_non_finite_locations_lie_outside(backend):
    arguments, grad = problem()
    wild = torch.tensor([NAN, INF, -INF, 3e38, -3e38, 1e10, -1e10, 0.25])
    locations = arguments["sampling_locations"]
    locations.view(-1, 2)[:64] = torch.cartesian_prod(wild, wild)
    compare(backend, arguments, grad, like=arguments | {"sampling_locations": locations.nan_to_num(9).clamp(-9, 9)})


def test_non_finite_values_stay_in_their_corners(backend):
    arguments, grad = problem(images=1, queries=2, heads=1)
    arguments["value"][:, 0] = grad[:, 0] = INF
    arguments["sampling_locations"][:, 0] = -5
    arguments["sampling_locations"][:, 1] = 0.6
    assert all(result.isfinite().all() for result in run(backend, arguments, grad).values())


@pytest.mark.parametrize(
    ("shape", "start"),
    [((3, 2), 36), ((3, 2), -1), ((-3, -2), 35), ((2**32, 2**32), 35), ((2**29, 2**29), 0), ((3, 2), 2**63 - 1)],
)
def test_a_level_outside_the_value(backend, shape, start):
    arguments, grad = problem(queries=41, images=1)
    arguments["spatial_shapes"][1] = torch.tensor(shape)
    arguments["level_start_index"][1] = start
    if backend.is_cpu:
        with pytest.raises(
            ValueError, match=f"within value's 41 pixels, but level 1 has {shape[0]} by {shape[1]} from"
        ):
            run(backend, arguments, grad)
        return
    results = run(backend, arguments, grad)
    assert results["output"].isnan().all()
    assert results["value"].isfinite().all()
    assert not results["value"][:, 35:].any()


@pytest.mark.parametrize(
    "sizes",
    [
        {"images": 0},
        {"queries": 0},
        {"heads": 0},
        {"channels": 0},
        {"points": 0},
        {"shapes": ()},
        {"shapes": ((0, 3),)},
    ],
    ids=str,
)
def test_empty_inputs(backend, sizes):
    arguments, grad = problem(**sizes)
    for name, result in run(backend, arguments, grad).items():
        assert result.shape == arguments.get(name, grad).shape
        assert not result.any()


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        ({"spatial_shapes": torch.ones(2, 2, dtype=torch.int32)}, TypeError, "spatial_shapes must be int64"),
        ({"level_start_index": torch.tensor([0])}, ValueError, "level_start_index .* L = 2 as in spatial_shapes"),
        ({"attention_weights": torch.ones(2, 5, 2, 8)}, ValueError, "attention_weights must have shape"),
    ],
)
def test_bad_arguments(change, error, words):
    with pytest.raises(error, match=f"ms_deform_attn: {words}"):
        ops.ms_deform_attn(**problem()[0] | change)


def test_numpy():
    arguments, _ = problem()
    got = ops.ms_deform_attn(**{name: tensor.numpy() for name, tensor in arguments.items()})
    assert (got == ops.ms_deform_attn(**arguments).numpy()).all()


def test_opcheck(device):
    arguments, grad = problem(device=device)
    torch.library.opcheck(torch.ops.jitops.ms_deform_attn_backward, (grad, *arguments.values(), False, True, True))
    torch.library.opcheck(
        torch.ops.jitops.ms_deform_attn, tuple(mapped(arguments, torch.Tensor.requires_grad_).values())
    )


def test_compile_with_dynamic_shapes(device):
    assert_compiles(ops.ms_deform_attn, lambda size: problem(queries=size, points=1, device=device), FLOATS)


def test_the_second_derivative_is_refused():
    arguments = mapped(problem()[0], torch.Tensor.requires_grad_)
    (first,) = torch.autograd.grad(ops.ms_deform_attn(**arguments).sum(), arguments["value"], create_graph=True)
    with pytest.raises(NotImplementedError, match="ms_deform_attn_backward: this operator has no derivative"):
        first.sum().backward()


@pytest.mark.gpu
@pytest.mark.usefixtures("deterministic")
def test_deterministic_mode_refuses_atomics():
    arguments, grad = problem()
    on_gpu = {name: tensor.cuda() for name, tensor in arguments.items()}
    assert_refuses_atomics(ops.ms_deform_attn, on_gpu, grad.cuda(), "value", "sampling_locations")


@tuned_only
@pytest.mark.parametrize(
    "candidate",
    [
        "ms_deform_attn: warps",
        "ms_deform_attn: shared",
        "ms_deform_attn backward: warps",
        "ms_deform_attn backward: shared",
    ],
)
@pytest.mark.parametrize(("dtype", "channels", "points"), [(torch.float32, 32, 3), (torch.float16, 16, 16)], ids=str)
def test_each_kernel_for_decoders(backend, candidate, dtype, channels, points):
    """The levels overlap, and leave the last pixels out."""
    arguments, grad = problem(images=3, queries=7, heads=3, channels=channels, points=points)
    arguments |= {"value": arguments["value"].to(dtype), "level_start_index": torch.tensor([2, 0])}
    with running(candidate):
        compare(backend, arguments, grad.to(dtype))


@tuned_only
@pytest.mark.parametrize(
    ("dtype", "channels", "points", "wanted"),
    [(torch.float16, 32, 4, FLOATS), (torch.bfloat16, 64, 3, FLOATS), (torch.float16, 16, 15, FLOATS[:1])],
    ids=str,
)
def test_halves_are_gathered_from_lists(backend, dtype, channels, points, wanted):
    """The levels overlap, and leave the last pixels out."""
    arguments, grad = problem(queries=90, channels=channels, points=points, shapes=((23, 27), (2, 3)))
    arguments |= {"value": arguments["value"].to(dtype), "level_start_index": torch.tensor([2, 0])}
    with running("ms_deform_attn backward: gather"):
        compare(backend, arguments, grad.to(dtype), wanted)
