"""The rules that roi_align_rotated, rroi_align, roi_pool, ps_roi_align and ps_roi_pool have in common."""

import math
from dataclasses import dataclass

import pytest
import torch

from jitops import ops
from support.backends import assert_rounded_from
from support.pooling import pool_and_spread

NAN, INF = math.nan, math.inf


@dataclass(frozen=True)
class Pooler:
    """An operator with 2 x 2 bins."""

    name: str

    @property
    def is_rotated(self):
        return self.name in ("roi_align_rotated", "rroi_align")

    def __call__(self, input, boxes, *settings):
        return getattr(ops, self.name)(input, boxes, *(settings or [2]))

    def rois(self, rows):
        """From rows of (image, x1, y1, x2, y2)."""
        rois = torch.as_tensor(rows, dtype=torch.float32).view(-1, 5)
        if not self.is_rotated:
            return rois
        image, x1, y1, x2, y2 = rois.T
        *sides, angle = (y2 - y1, x2 - x1, 10) if self.name == "rroi_align" else (x2 - x1, y2 - y1, 0.2)
        return torch.stack([image, (x1 + x2) / 2, (y1 + y2) / 2, *sides, torch.full_like(x1, angle)], 1)

    def upright_rois(self, rows):
        """Their samples fall on round numbers, wherever they are."""
        rois = self.rois(rows)
        rois[:, 5:] = 0
        return rois

    def random_rois(self, count, images, side):
        corner = torch.rand(count, 2) * side * 0.7
        far = corner + 1 + torch.rand(count, 2) * side / 2
        return self.rois(torch.cat([torch.randint(images, (count, 1)), corner, far], 1))

    def grad_shape(self, input, rois):
        return len(rois), input.shape[1] // (4 if self.name.startswith("ps_") else 1), 2, 2

    def both_passes(self, input, rois, grad=None):
        return pool_and_spread(
            self, input, input.new_ones(self.grad_shape(input, rois)) if grad is None else grad, rois
        )


@pytest.fixture(params=["roi_align_rotated", "rroi_align", "roi_pool", "ps_roi_align", "ps_roi_pool"])
def pooler(request):
    return Pooler(request.param)


@pytest.mark.parametrize("value", [NAN, INF, -INF])
def test_non_finite_boxes_give_zeros(backend, pooler, value):
    box = pooler.rois([0, 1, 1, 5, 5])
    rois = box.repeat(box.shape[1] - 1, 1)
    rois[:, 1:].fill_diagonal_(value)
    assert not any(result.any() for result in pooler.both_passes(backend(torch.ones(1, 8, 8, 8)), backend(rois)))


@pytest.mark.parametrize("reach", [1e4, 3e9, 1e30, 1.6e38])
@pytest.mark.parametrize("scale", [1.0, 4.0])
def test_enormous_boxes_cost_no_more_than_the_map(backend, pooler, reach, scale):
    rows = [
        [0, -reach, -reach, reach, reach],
        [0, 0, 0, reach, reach],
        [0, 0, 0, reach, 1e-30],
        [0, reach, 1, reach, 5],
    ]
    input, rois = backend(torch.ones(1, 8, 8, 8)), backend(pooler.rois(rows))
    output, grad_input = pool_and_spread(pooler, input, input.new_ones(pooler.grad_shape(input, rois)), rois, 2, scale)
    assert ((output >= 0) & (output <= 1)).all()
    assert not output[-1].any()
    assert grad_input.sum().item() == pytest.approx(output.sum().item(), rel=1e-5)


@pytest.mark.parametrize("index", [-1, 2, 1e20, NAN, INF])
def test_bad_image_index(backend, pooler, index):
    input, rois = (
        backend(torch.ones(2, 8, 8, 8)),
        backend(pooler.upright_rois([[1.9, 2, 2, 6, 6], [index, 2, 2, 6, 6]])),
    )
    if backend.is_cpu:
        with pytest.raises(ValueError, match=f"{pooler.name}: row 1 of boxes has batch index"):
            pooler(input, rois)
        return
    output, grad_input = pooler.both_passes(input, rois)
    assert output[0].eq(1).all()
    assert output[1].isnan().all()
    assert grad_input.sum((1, 2, 3)).tolist() == pytest.approx([0, output[0].numel()])


@pytest.mark.parametrize(
    ("shape", "count"), [((2, 8, 8, 8), 0), ((0, 8, 8, 8), 0), ((2, 0, 8, 8), 2), ((2, 8, 0, 8), 2), ((2, 8, 8, 0), 2)]
)
@pytest.mark.parametrize("dtype", [torch.float16, torch.float32], ids=str)
def test_empty_inputs(backend, pooler, shape, count, dtype):
    input, rois = backend(torch.ones(shape), dtype), backend(pooler.rois([[0, 0, 0, 4, 4]] * count))
    output, grad_input = pooler.both_passes(input, rois)
    assert (output.shape, grad_input.shape) == (pooler.grad_shape(input, rois), shape)
    assert not output.any()
    assert not grad_input.any()


def test_boxes_as_a_list(device, pooler):
    input, rois = torch.randn(3, 8, 8, 8), pooler.rois([[0, 1, 1, 5, 5], [2, 0, 2, 6, 5], [2, 3, 1, 7, 7]])
    boxes = [rois[rois[:, 0] == image, 1:] for image in range(3)]
    expected = pooler(input, rois)
    torch.testing.assert_close(pooler(input.to(device), [own.to(device) for own in boxes]).cpu(), expected)
    assert (pooler(input.numpy(), [own.numpy() for own in boxes]) == expected.numpy()).all()
    assert pooler(input.to(device), []).shape == pooler(input.numpy(), []).shape == (0, *expected.shape[1:])


@pytest.mark.parametrize(("dtype", "nudge"), [(torch.float32, 2**-1), (torch.float64, 2**-14)], ids=str)
def test_boxes_keep_their_own_precision(device, pooler, dtype, nudge):
    """Any narrower, the two boxes would be the same."""
    input = ((torch.arange(4096) - 4000) * 1000.0).clamp(-9000, 9000).expand(1, 1, 8, 4096).half().to(device)
    rois = pooler.rois([[0, 3999.5, 2, 4001.5, 4]] * 2).to(dtype)
    if pooler.is_rotated:
        rois[:, 5] = 0
        rois[1, 1] -= nudge
    else:
        rois[1, 1::2] -= nudge
    first, second = pooler(input, rois.to(device), 1).flatten().tolist()
    assert first > second


def test_bad_arguments(pooler):
    input, rois = torch.ones(1, 8, 8, 8), pooler.rois([0, 1, 1, 5, 5])
    for error, message, arguments in [
        (ValueError, "boxes must have shape .* add a batch column", (input, rois[:, 1:], 2)),
        (ValueError, r"boxes\[0\] must have shape", (input, [rois], 2)),
        (ValueError, "input must have", (input[0], rois, 2)),
        (TypeError, "input must", (input.int(), rois, 2)),
        (ValueError, "output_size must be between", (input, rois, (2, 0))),
        (ValueError, "output_size must be an int or", (input, rois, (2, 2, 2))),
        (ValueError, "spatial_scale must be finite", (input, rois, 2, NAN)),
        (ValueError, "input's height and width may be at most", (input[..., :1].expand(1, 8, 8, 2**29), rois, 2)),
    ]:
        with pytest.raises(error, match=f"{pooler.name}: {message}"):
            pooler(*arguments)


def test_derivatives(device, pooler):
    input = torch.randn(2, 4, 5, 6, dtype=torch.float64, device=device, requires_grad=True)
    rois = pooler.rois([[0, 0.3, 1.1, 4.2, 3.4], [1, 1.1, 0.3, 7.7, 6.6]]).to(device)
    assert torch.autograd.gradcheck(lambda input: pooler(input, rois), input, nondet_tol=1e-12)
    if pooler.name != "roi_pool":
        assert torch.autograd.gradgradcheck(lambda input: pooler(input, rois), input, nondet_tol=1e-12, fast_mode=True)


@pytest.mark.usefixtures("deterministic")
def test_deterministic_backward(backend, pooler):
    input, rois = torch.randn(2, 12, 9, 9), pooler.random_rois(400, 2, 9)
    grad = torch.randn(pooler.grad_shape(input, rois))
    got = pooler.both_passes(backend(input), backend(rois), backend(grad))[1].cpu()
    if backend.device == "cuda":  # adding in any order but the CPU's would change the last bits
        assert torch.equal(got, pooler.both_passes(input, rois, grad)[1])
    torch.use_deterministic_algorithms(False)
    torch.testing.assert_close(got, pooler.both_passes(input, rois, grad)[1], rtol=1e-4, atol=1e-4)


def test_the_cpu_gives_the_same_bits_on_any_number_of_threads(pooler):
    input, rois = torch.randn(2, 64, 12, 12), pooler.random_rois(3000, 2, 12)
    grad = torch.randn(pooler.grad_shape(input, rois))
    results = []
    for threads in (1, 7, 2):
        torch.set_num_threads(threads)
        results.append(pooler.both_passes(input, rois, grad))
    assert all(torch.equal(a, b) for result in results[1:] for a, b in zip(result, results[0], strict=True))


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last], ids=str)
def test_opcheck(device, pooler, layout):
    input = torch.randn(2, 8, 9, 10, device=device).contiguous(memory_format=layout)
    rois = pooler.random_rois(5, 2, 9).to(device)
    grad = torch.randn(pooler.grad_shape(input, rois), device=device, requires_grad=pooler.name != "roi_pool")
    sizes = [input] if pooler.name == "roi_pool" else [2, 9, 10]
    torch.library.opcheck(getattr(torch.ops.jitops, f"{pooler.name}_backward"), (grad, rois, *sizes, 0.5))
    torch.library.opcheck(getattr(torch.ops.jitops, pooler.name), (input.requires_grad_(), rois, 2, 2, 0.5))


def test_compile_with_dynamic_shapes(device, pooler):
    torch.compiler.reset()
    function = getattr(ops, pooler.name)

    def pool(input, boxes):
        return function(input, [boxes], 2, 0.5)

    compiled = torch.compile(pool, fullgraph=True, dynamic=True, backend="aot_eager")
    for count, channels, side in ((7, 8, 11), (14, 12, 17)):
        input, boxes = torch.randn(1, channels, side, side + 2), pooler.random_rois(count, 1, side)[:, 1:].clone()
        tensors = [tensor.to(device) for tensor in (input, torch.randn(pooler.grad_shape(input, boxes)), boxes)]
        torch.testing.assert_close(pool_and_spread(compiled, *tensors), pool_and_spread(pool, *tensors))


@pytest.mark.gpu
@pytest.mark.parametrize(
    "shape",
    [(70_000, 16, 8, 8), (9, 64, 2048, 2048), (1, 520, 2048, 2048)],
    ids=["batch over 65535", "over 2**31 elements", "over 2**31 in one image"],
)
@pytest.mark.xdist_group("huge")
def test_large_inputs(pooler, shape):
    input = torch.zeros(shape, dtype=torch.float16, device="cuda")
    input[-1:, :, -8:, -8:] = patch = torch.randn(1, shape[1], 8, 8).half()
    corners = torch.tensor([0, 2.25, 2.25, 6.25, 6.25])
    near, far = (
        pooler.upright_rois(corners),
        pooler.upright_rois(corners + torch.tensor([shape[0] - 1] + [shape[2] - 8] * 4)),
    )
    grad = torch.randn(pooler.grad_shape(input, near)).half()
    exact = pooler.both_passes(patch.double(), near, grad.double())
    output, grad_input = pooler.both_passes(input, far.cuda(), grad.cuda())
    assert_rounded_from(output, exact[0])
    assert_rounded_from(grad_input[-1:, :, -8:, -8:], exact[1])
    grad_input[-1, :, -8:, -8:] = 0
    assert not grad_input.any()
    del input, grad_input
    torch.cuda.empty_cache()


@pytest.mark.gpu
@pytest.mark.xdist_group("huge")
def test_output_of_over_2_to_the_31_elements(pooler):
    input, roi = torch.randn(1, 4096, 8, 8).half(), pooler.rois([0, 2.25, 2.25, 4.25, 4.25])
    last = torch.randn(pooler.grad_shape(input, roi)).half()
    count = 2**31 // last.numel() + 2
    grad = torch.zeros(count, *last.shape[1:], dtype=torch.float16, device="cuda")
    grad[-1:] = last
    exact = pooler.both_passes(input.double(), roi, last.double())
    output, grad_input = pooler.both_passes(input.cuda(), roi.cuda().expand(count, -1), grad)
    assert_rounded_from(output[-1:], exact[0])
    assert_rounded_from(grad_input, exact[1])
    del output, grad
    torch.cuda.empty_cache()
