"""The stand-ins other than mmcv's, each imported by its own name over a file that cannot load."""

import importlib
import sys
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import module_from_spec, spec_from_file_location

import pytest
import torch
import torchvision

from jitops import compat
from support import reference
from support.backends import FLOAT_DTYPES, assert_rounded_from, relaid, without_generic
from support.pooling import LAYOUTS, pool_and_spread
from support.stand_ins import MISSING_SYMBOL, required, stale, write_broken_extension

ROI_ALIGN, NMS_CUDA, NMS_CPU = "mmdet.ops.roi_align.roi_align_cuda", "mmdet.ops.nms.nms_cuda", "mmdet.ops.nms.nms_cpu"
ROI_POOL, COMPILING_INFO = "mmdet.ops.roi_pool.roi_pool_cuda", "mmdet.ops.utils.compiling_info"
ATTENTION = ["MultiScaleDeformableAttention", "groundingdino._C"]
NAMES = ["my_interp", "rotated_roi", ROI_ALIGN, NMS_CUDA, NMS_CPU, ROI_POOL, COMPILING_INFO, *ATTENTION]
PACKAGES = {name.partition(".")[0] for name in NAMES}


def forget_packages():
    return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in PACKAGES}


@pytest.fixture(scope="module")
def modules(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    files = {name: folder / (name.replace(".", "/") + EXTENSION_SUFFIXES[0]) for name in NAMES}
    for name, file in files.items():
        write_broken_extension(file)
        for package in file.parents[: name.count(".")]:
            (package / "__init__.py").touch()
        with pytest.raises(ImportError, match=f"undefined symbol: {MISSING_SYMBOL}"):
            module_from_spec(spec_from_file_location(name, file))

    real = forget_packages()  # other tests import today's mmdet
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        compat.install(*PACKAGES)
        imported = {name: importlib.import_module(name) for name in NAMES}
    forget_packages()
    sys.modules.update(real)
    assert all(imported[name].__spec__.origin == str(file) for name, file in files.items())
    return imported


@reference.cases("lane_interp")
def test_my_interp_reference(modules, device, case):
    points = case.points.to(device, copy=True).requires_grad_()
    output = modules["my_interp"].run(points, case.locations.to(device), case.params["direction"])
    assert not output.requires_grad
    reference.assert_matches(output, required(case, value=35), case)


def rotated_roi_passes(module, input, rois, grad, scale, layout="contiguous"):
    settings = *grad.shape[2:], scale
    output, idx_x, idx_y = (relaid(stale(grad), layout) for _ in range(3))
    assert module.roi_align_rotated_forward(*settings, input, rois, output, idx_x, idx_y) == 1
    grad_input = relaid(torch.zeros_like(input), layout)
    assert module.roi_align_rotated_backward(*settings, relaid(grad, layout), rois, grad_input, idx_x, idx_y) == 1
    return output, idx_x, idx_y, grad_input


@without_generic
@pytest.mark.parametrize("layout", ["contiguous", "sliced"])
@reference.cases("rroi_align")
def test_rotated_roi_reference(modules, backend, case, layout):
    tensors = backend(case.input), backend(case.rois), backend(case.grad_output)
    output, idx_x, idx_y, grad_input = rotated_roi_passes(
        modules["rotated_roi"], *tensors, case.params["spatial_scale"], layout
    )
    reference.assert_matches(output, required(case), case)
    assert torch.equal(idx_x.cpu(), required(case, "idx_x"))
    assert torch.equal(idx_y.cpu(), required(case, "idx_y"))
    reference.assert_matches(grad_input, case.grad_input, case)


@pytest.mark.parametrize("dtype", FLOAT_DTYPES, ids=str)
def test_rotated_roi_dtypes(modules, device, dtype):
    input, grad = torch.randn(1, 20, 9, 12).to(device, dtype), torch.randn(1, 20, 3, 8).to(device, dtype)
    rois = torch.tensor([[0, 6.2, 4.1, 5, 11, 20]], device=device)
    exact = rotated_roi_passes(modules["rotated_roi"], input.double(), rois, grad.double(), 1.0)
    for got, want in zip(rotated_roi_passes(modules["rotated_roi"], input, rois, grad, 1.0), exact, strict=True):
        assert_rounded_from(got, want)


@without_generic
def test_rotated_roi_adds_at_the_positions_it_is_given(modules, backend):
    rois, grad_input = backend([[0.0, 3, 3, 1, 5, 0]]), backend(torch.ones(1, 1, 6, 6))
    # Midway between two pixels; the last column; three that are wild; the first row; and past the box's end.
    idx_x = backend([[[[2.5, 5, 1e30, -4, float("nan"), 2, 2]]]])
    idx_y = backend([[[[1.0, 1, 1, 1, 1, 0, 2]]]])
    modules["rotated_roi"].roi_align_rotated_backward(1, 7, 1, torch.ones_like(idx_x), rois, grad_input, idx_x, idx_y)
    expected = torch.ones(6, 6)
    expected[1, 2:4] += 0.5
    assert torch.equal(grad_input[0, 0].cpu(), expected)


def legacy_passes(module, input, rois, grad, scale, ratio, layout="contiguous"):
    settings = *grad.shape[2:], scale, ratio
    output, grad_input = relaid(stale(grad), layout), relaid(torch.zeros_like(input), layout)
    assert module.forward(relaid(input, layout), rois, *settings, output) == 1
    assert module.backward(relaid(grad, layout), rois, *settings, grad_input) == 1
    return output, grad_input


@reference.cases("roi_align_legacy")
def test_legacy_roi_align_reference(modules, backend, case):
    tensors = backend(case.input), backend(case.rois), backend(case.grad_output)
    settings = case.params["spatial_scale"], case.params["sampling_ratio"]
    output, grad_input = legacy_passes(modules[ROI_ALIGN], *tensors, *settings)
    reference.assert_matches(output, required(case), case)
    reference.assert_matches(grad_input, case.grad_input, case)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_legacy_roi_align_with_many_channels(modules, backend, layout):
    input, grad = torch.randn(2, 64, 12, 16), torch.randn(3, 64, 7, 7)
    rois = torch.tensor([[0, 1.5, 2, 20, 17], [1, -5, 3, 40, 9], [1, 8, 8, 8.25, 8]])
    # Undoing the shift and adding the last pixel makes it torchvision's aligned form.
    moved = rois.double() + torch.tensor([0, 1, 1, 2, 2])
    exact = pool_and_spread(torchvision.ops.roi_align, input.double(), grad.double(), moved, 7, 0.5, 2, True)
    results = legacy_passes(modules[ROI_ALIGN], backend(input), backend(rois), backend(grad), 0.5, 2, layout)
    for got, want in zip(results, exact, strict=True):
        assert_rounded_from(got, want)


@pytest.mark.parametrize("aligned", [False, True])
def test_later_roi_align(modules, device, aligned):
    module = modules[ROI_ALIGN]
    assert (module.forward_v1, module.backward_v1) == (module.forward, module.backward)
    input, grad, rois = torch.randn(2, 3, 8, 9), torch.randn(1, 3, 2, 3), torch.tensor([[1, 1.5, 2, 12, 9]])
    exact = pool_and_spread(torchvision.ops.roi_align, input, grad, rois, (2, 3), 0.5, 2, aligned)
    input, grad, rois = input.to(device), grad.to(device), rois.to(device)
    torch.testing.assert_close(module.forward_v2(input, rois, 0.5, 2, 3, 2, aligned).cpu(), exact[0])
    torch.testing.assert_close(module.backward_v2(grad, rois, 0.5, 2, 3, *input.shape, 2, aligned).cpu(), exact[1])


def test_rois_of_the_wrong_width_give_zero(modules):
    features, rois, buffer = torch.ones(1, 1, 4, 4), torch.ones(1, 4), torch.zeros(1, 1, 4, 4)
    for function in (modules[ROI_ALIGN].forward, modules[ROI_ALIGN].backward):
        assert function(features, rois, 4, 4, 1.0, 2, buffer) == 0
    for function in (
        modules["rotated_roi"].roi_align_rotated_forward,
        modules["rotated_roi"].roi_align_rotated_backward,
    ):
        assert function(4, 4, 1.0, features, rois, buffer, buffer, buffer) == 0
    assert not buffer.any()


@pytest.mark.parametrize(
    ("output", "error", "message"),
    [
        (torch.zeros(1, 1, 2, 3), ValueError, r"output must have shape \[1, 1, 2, 2\], got \[1, 1, 2, 3\]"),
        (torch.zeros(1, 1, 2, 2).double(), TypeError, "output must be float32, got float64"),
        (torch.zeros(1).expand(1, 1, 2, 2), ValueError, "output overlaps itself"),
        ([0.0], TypeError, "output must be a torch.Tensor, got list"),
    ],
)
def test_unsuitable_buffers_are_refused(modules, output, error, message):
    with pytest.raises(error, match=message) as caught:
        modules[ROI_ALIGN].forward(torch.ones(1, 1, 4, 4), torch.zeros(1, 5), 2, 2, 1.0, 2, output)
    assert isinstance(caught.value, RuntimeError)  # as the extension's own errors are


@reference.cases("nms_legacy")
def test_legacy_nms_reference(modules, device, case):
    dets = torch.cat([case.boxes, case.scores[:, None]], 1).to(device)
    keep = modules[NMS_CUDA].nms(dets, case.params["iou_threshold"])
    assert keep.device.type == (device if len(dets) else "cpu")
    assert torch.equal(keep.cpu(), case.keep)


def test_only_the_cpu_module_suppresses_at_the_threshold(modules):
    dets = torch.tensor([[0, 0, 4, 0, 0.5], [0, 0, 9, 0, 0.9]])
    assert modules[NMS_CUDA].nms(dets, 0.5).tolist() == [0, 1]
    assert modules[NMS_CPU].nms(dets, 0.5).tolist() == [1]
    with pytest.raises(ValueError, match=r"dets must have shape \[N, 5\], got \[2, 4\]"):
        modules[NMS_CPU].nms(dets[:, :4], 0.5)


@pytest.mark.parametrize("name", ATTENTION)
@reference.cases("ms_deform_attn")
def test_attention_reference(modules, device, case, name):
    names = "value", "spatial_shapes", "level_start_index", "sampling_locations", "attention_weights"
    inputs = [getattr(case, each).to(device) for each in names]
    reference.assert_matches(modules[name].ms_deform_attn_forward(*inputs, 64), case.output, case)
    gradients = modules[name].ms_deform_attn_backward(*inputs, relaid(case.grad_output.to(device), "sliced"), 64)
    for got, of in zip(gradients, (names[0], *names[3:]), strict=True):
        reference.assert_matches(got, getattr(case, f"grad_{of}"), case)


@pytest.mark.parametrize(("name", "function"), [(ROI_POOL, "forward"), (NMS_CPU, "soft_nms")])
def test_other_functions_raise_only_when_called(modules, name, function):
    placeholder = getattr(modules[name], function)
    assert not hasattr(modules[name], "__wrapped__")
    with pytest.raises(NotImplementedError, match=f"^{function}: jitops"):
        placeholder(torch.ones(1), threshold=0.5)


def test_mmdetection_can_print_its_build(modules):
    assert modules[COMPILING_INFO].get_compiler_version().startswith("jitops")
    assert isinstance(modules[COMPILING_INFO].get_compiling_cuda_version(), str)
