import math
import re

import pytest
import torch
import torchvision

from jitops import ops
from support import reference
from support.backends import FLOAT_DTYPES, assert_rounded_from, relaid
from support.cases import preferring

SCALES = [0.25, 0.125, 0.0625]


def pyramid(channels=40, dtype=torch.float32):
    return [torch.randn(2, channels, int(80 * scale), int(144 * scale)).to(dtype) for scale in SCALES]


def boxes_of_every_size():
    corner, side = (
        torch.rand(2, 6, 2) * 40,
        torch.tensor([3, 9, 20, 33, 50, 90])[:, None] * (1 + torch.rand(2, 6, 2) / 8),
    )
    return list(torch.cat([corner, corner + side], 2))


def pool_and_spread(pool, features, grad):
    features = [level.detach().requires_grad_() for level in features]
    output = pool(features)
    return [output, *torch.autograd.grad(output, features, grad)]


@reference.cases("multiscale_roi_align")
def test_reference(backend, case):
    levels = range(len(case.params["spatial_scales"]))
    results = pool_and_spread(
        lambda features: ops.multiscale_roi_align(features, backend(case.rois), **case.params),
        [backend(getattr(case, f"input_{level}")) for level in levels],
        backend(case.grad_output),
    )
    for got, name in zip(results, ["output", *(f"grad_input_{level}" for level in levels)], strict=True):
        reference.assert_matches(got, getattr(case, name), case)


@pytest.mark.parametrize("dtype", FLOAT_DTYPES, ids=str)
@pytest.mark.parametrize(
    "layouts", [["contiguous"] * 3, ["channels_last"] * 3, ["channels_last", "contiguous", "sliced"]], ids=str
)
@preferring("roi_align backward: gather")  # so few samples would otherwise go to the teams
def test_agrees_with_torchvision(backend, dtype, layouts):
    features, boxes, grad = pyramid(dtype=dtype), boxes_of_every_size(), torch.randn(12, 40, 7, 7).to(dtype)
    module = torchvision.ops.MultiScaleRoIAlign(["0", "1", "2"], 7, 2, canonical_scale=48)
    exact = pool_and_spread(
        lambda levels: module(dict(zip("012", levels, strict=True)), [own.double() for own in boxes], [(80, 144)] * 2),
        [level.double() for level in features],
        grad.double(),
    )
    results = pool_and_spread(
        lambda levels: ops.multiscale_roi_align(levels, list(map(backend, boxes)), 7, SCALES, 2, canonical_scale=48),
        [relaid(backend(level), layout) for level, layout in zip(features, layouts, strict=True)],
        backend(grad),
    )
    for got, want in zip(results, exact, strict=True):
        assert_rounded_from(got, want)


def test_levels_of_degenerate_boxes(backend):
    """Zero area is the finest level; a negative or NaN area has none; unused levels get zero gradients."""
    features = [backend(torch.full((1, 16, 8, 8), level + 1.0)) for level in range(3)]
    rois = backend([[0, 4, 4, 4, 9], [0, 9, 4, 4, 9], [0, math.nan, 4, 9, 9], [0, 4, 4, math.inf, 9]])
    output, *grads = pool_and_spread(
        lambda levels: ops.multiscale_roi_align(levels, rois, 2, SCALES, 2), features, backend(torch.ones(4, 16, 2, 2))
    )
    assert output.mean((1, 2, 3)).tolist() == pytest.approx([1, 0, 0, 0])
    assert [grad.sum().item() for grad in grads] == pytest.approx([64, 0, 0])


@pytest.mark.usefixtures("deterministic")
def test_deterministic_backward(backend):
    features, boxes = list(map(backend, pyramid(3))), [backend(own.repeat(4, 1)) for own in boxes_of_every_size()]
    grad = backend(torch.randn(48, 3, 2, 2))

    def gradients():
        return pool_and_spread(
            lambda levels: ops.multiscale_roi_align(levels, boxes, 2, SCALES, canonical_scale=48), features, grad
        )

    first = gradients()
    assert all(map(torch.equal, first, gradients()))
    torch.use_deterministic_algorithms(False)
    torch.testing.assert_close(first, gradients())


def test_derivatives_opcheck_and_compile(device):
    features = [
        torch.randn(2, 2, 2 + size, 4, dtype=torch.float64, device=device, requires_grad=True) for size in (3, 1, 0)
    ]
    boxes = [own.to(device) for own in boxes_of_every_size()]

    def pool(*levels):
        return ops.multiscale_roi_align(levels, boxes, 2, SCALES, 2, canonical_scale=48)

    assert torch.autograd.gradcheck(pool, features, nondet_tol=1e-12, fast_mode=True)
    assert torch.autograd.gradgradcheck(pool, features, nondet_tol=1e-12, fast_mode=True)
    rois, grad = torch.nn.functional.pad(boxes[0], (1, 0)), torch.randn(6, 2, 2, 2, device=device, requires_grad=True)
    torch.library.opcheck(torch.ops.jitops.multiscale_roi_align, (features, rois, 2, 2, SCALES, 2))
    torch.library.opcheck(torch.ops.jitops.multiscale_roi_align_backward, (grad, rois, 2, [5, 3, 2], [4, 4, 4], SCALES))

    torch.compiler.reset()
    compiled = torch.compile(pool, fullgraph=True, dynamic=True, backend="aot_eager")
    grad = torch.randn_like(pool(*features))
    torch.testing.assert_close(
        *(pool_and_spread(lambda levels, f=f: f(*levels), features, grad) for f in (compiled, pool))
    )


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"features": []}, ValueError, "features must not be empty"),
        ({"features": torch.ones(1, 1, 4, 4)}, TypeError, "features must be a list"),
        (
            {"features": pyramid(1) * 3, "spatial_scales": [1] * 9},
            ValueError,
            "features must have between 1 and 8 items",
        ),
        (
            {"features": [*pyramid(1)[:2], pyramid(2)[2]]},
            ValueError,
            "each of features must have shape [N, C, _, _] with C = 1",
        ),
        ({"features": [*pyramid(1)[:2], pyramid(1)[2].half()]}, TypeError, "features must have the same dtype"),
        ({"features": [*pyramid(1)[:2], None]}, TypeError, "each of features must be a tensor"),
        ({"spatial_scales": SCALES[:2]}, ValueError, "spatial_scales must have as many items as features (3), got 2"),
        ({"spatial_scales": SCALES[::-1]}, ValueError, "spatial_scales must start with the finest level"),
        ({"spatial_scales": [1, 0.5, 0]}, ValueError, "each of spatial_scales must be positive"),
        ({"spatial_scales": 0.25}, TypeError, "spatial_scales must be a list, got float"),
        ({"canonical_scale": -1}, ValueError, "canonical_scale must be positive"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_bad_arguments(changes, error, message):
    arguments = {"features": pyramid(1), "boxes": torch.zeros(1, 5), "output_size": 2, "spatial_scales": SCALES}
    with pytest.raises(error, match="^" + re.escape(f"multiscale_roi_align: {message}")):
        ops.multiscale_roi_align(**arguments | changes)
