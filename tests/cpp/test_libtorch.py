"""The adapter and its example, compiled against the installed torch and the installed jitops."""

import functools
import re
import resource
import sys
from pathlib import Path

import pytest
import torch
import torchvision  # noqa: F401  (registers its operators)
from elftools.elf.elffile import ELFFile
from torch.autograd import forward_ad

from support import cmake
from support.adapter_calls import write_calls
from support.cases import all_cases
from support.machine import ROOT

pytestmark = [pytest.mark.compiler, pytest.mark.xdist_group("libtorch")]


def cases(device):
    return {name: (case, case.tensors) for name, case in all_cases(device).items()}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("libtorch")
    write_calls(all_cases(), folder / "calls.inc")
    return cmake.build(
        ROOT / "tests/cpp/adapter",
        folder,
        LIBTORCH=Path(torch.__file__).parent,
        jitops_DIR=cmake.wheels_cmake_dir(),
        CMAKE_CXX_FLAGS="-Wall -Wextra",
    )


@pytest.fixture(scope="module")
def cpp(built):
    torch.ops.load_library(built / "libcases.so")
    return lambda name, *tensors: torch.ops.adapter.run(name, tensors)


def derivatives(function, tensors):
    """The results, and then derivatives up to the third, for as long as there are any. A refusal is its message."""
    found = function(*tensors)
    orders = [[found] if isinstance(found, torch.Tensor) else list(found)]
    leaves = [tensor for tensor in tensors if tensor.requires_grad]
    while len(orders) < 4 and (tracked := [each for each in orders[-1] if each is not None and each.requires_grad]):
        try:
            # Not linear, so that the next derivative is not zero.
            loss = sum(each.sin().sum() for each in tracked)
            orders.append(torch.autograd.grad(loss, leaves, create_graph=True, allow_unused=True))
        except NotImplementedError as refusal:
            return orders, str(refusal).partition("\n")[0]
    return orders, None


def compare(cpp, name, function, tensors):
    ours, our_refusal = derivatives(functools.partial(cpp, name), tensors)
    pythons, pythons_refusal = derivatives(function, tensors)
    assert our_refusal == pythons_refusal, name
    torch.testing.assert_close(ours, pythons, msg=lambda problem: f"{name}: {problem}")
    torch.testing.assert_close(ours[:2], pythons[:2], check_stride=True, msg=lambda problem: f"{name}: {problem}")


def run_example(built, folder, device):
    model = folder / "model.pt"
    cmake.run(sys.executable, ROOT / "examples/libtorch/export_model.py", model, device)
    result = cmake.run(built / "example/detect", model, device, JITOPS_LOG=1, JITOPS_CACHE_DIR=folder / "cache")
    model.unlink()
    print(result.stdout, result.stderr)
    assert "nms keeps 1 and 2\n" in result.stdout
    assert "[2, 1, 2, 2] with mean 35.75, and a gradient with sum 8\n" in result.stdout
    assert int(re.search(r"(\d+) detections", result.stdout)[1]) >= 10
    assert result.stdout.count("differ from Python's") == 4
    return result.stderr


def check_deterministic_mode(cpp, device):
    input, grid = cases(device)["grid_sample"][1]
    problem = "does not have a deterministic implementation"

    def gradient():
        return torch.autograd.grad(cpp("grid_sample", input, grid)[0].sum(), input)

    expected = gradient()
    try:
        torch.use_deterministic_algorithms(True)
        with pytest.raises(RuntimeError, match=f"{problem}.*pass warn_only"):
            gradient()
        torch.use_deterministic_algorithms(True, warn_only=True)
        with pytest.warns(UserWarning, match=problem):
            torch.testing.assert_close(gradient(), expected)
    finally:
        torch.use_deterministic_algorithms(False)


def test_autocast(cpp):
    named = cases("cpu")
    pyramid, (fine, coarse, boxes) = named["multiscale_roi_align"]
    convolve, tensors = named["deform_conv2d"]
    pool, listed = named["roi_align options"]
    mixed = [fine.bfloat16(), coarse.float(), boxes]
    floats, halves = [each.float() for each in tensors], [each.half() for each in listed]
    with pytest.raises(TypeError, match="features"):
        cpp("multiscale_roi_align", *mixed)
    expected = convolve(*floats), pool(*halves)
    with torch.autocast("cpu", torch.bfloat16):
        torch.testing.assert_close(cpp("multiscale_roi_align", *mixed)[0], pyramid(*mixed))
        torch.testing.assert_close((*cpp("deform_conv2d", *floats), *cpp("roi_align options", *halves)), expected)


def test_the_example_detects_what_python_does(built, tmp_path):
    run_example(built, tmp_path, "cpu")
    with (built / "example/detect").open("rb") as file:
        needed = [tag.needed for tag in ELFFile(file).get_section_by_name(".dynamic").iter_tags("DT_NEEDED")]
    assert "libjitops.so" in needed
    assert not [name for name in needed if re.search("vision|cuda|python", name)]


def test_lazily_negated_and_zero_tensors(cpp):
    pool, (maps, rois) = cases("cpu")["roi_align"]
    compare(cpp, "negated input", lambda input, boxes: pool(-input, boxes), [maps, rois])
    compare(cpp, "zero input", lambda input, boxes: pool(0 * input, boxes), [maps.detach(), rois])


@pytest.mark.parametrize("name", all_cases())
def test_results_and_derivatives_are_pythons(cpp, name):
    compare(cpp, name, *cases("cpu")[name])


@pytest.mark.parametrize("name", ["grid_sample", "deform_conv2d options", "ms_deform_attn", "box_iou_rotated options"])
def test_one_gradient_at_a_time(cpp, name):
    function, tensors = cases("cpu")[name]
    for leaf in [tensor for tensor in tensors if tensor.requires_grad]:
        compare(cpp, name, function, [each if each is leaf else each.detach() for each in tensors])


def test_deterministic_mode(cpp):
    check_deterministic_mode(cpp, "cpu")


def test_only_what_the_derivative_reads_is_saved(cpp):
    leaf, rois = cases("cpu")["roi_align"][1]
    input = leaf.clone()
    pooled, largest = cpp("roi_align", input, rois)[0], cpp("roi_pool", input, rois)[0]
    input.add_(1)
    pooled.sum().backward(retain_graph=True)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        largest.sum().backward()


def test_inference_mode(cpp):
    function, tensors = cases("cpu")["deform_conv2d"]
    with torch.inference_mode():
        torch.testing.assert_close(cpp("deform_conv2d", *tensors)[0], function(*tensors))


MAPS, ROIS = torch.ones(1, 1, 4, 4, requires_grad=True), torch.zeros(64, 5)


@pytest.mark.parametrize(
    ("name", "tensors", "error", "message"),
    [
        ("roi_align", [MAPS, ROIS[:, :4]], ValueError, "roi_align: boxes must have shape [K, 5], got [64, 4]"),
        ("roi_align", [MAPS[0, 0], ROIS], ValueError, "roi_align: input must have shape [N, C, H, W]"),
        ("roi_align", [MAPS.long(), ROIS], TypeError, "input must be float16, bfloat16, float32 or float64"),
        ("roi_align", [MAPS.cfloat(), ROIS], TypeError, "roi_align: a tensor has the unsupported dtype ComplexFloat"),
        ("roi_align", [MAPS, ROIS.to_sparse()], TypeError, "roi_align: tensors must be dense, got Sparse"),
        ("roi_align", [MAPS, ROIS.to("meta")], ValueError, "must be on the CPU or a CUDA device, got meta"),
        ("roi_pool options", [MAPS, ROIS], ValueError, "roi_pool: boxes[0] must have shape [L, 4], got [64, 5]"),
        ("roi_pool options", [MAPS, ROIS[:, :4].to("meta")], ValueError, "boxes[0] must be on cpu, got meta"),
        ("batched_nms", [ROIS[:, :4], ROIS[:, 0], ROIS[1:, 0]], ValueError, "idxs must have shape [N]"),
        ("undefined input", [ROIS], TypeError, "roi_align: input must be a tensor, got nothing"),
        ("unknown mode", [MAPS], ValueError, "mode must be 'bilinear', 'nearest' or 'bicubic', got 'cubic'"),
    ],
)
def test_errors_are_torchs_and_name_their_cause(cpp, name, tensors, error, message):
    with pytest.raises(error, match=re.escape(message)):
        cpp(name, *tensors)


def test_lack_of_memory_is_torchs_own_error(cpp):
    # Without a limit, a kernel that overcommits would grant the 4 TiB.
    limits = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (2**41 if limits[0] == resource.RLIM_INFINITY else limits[0], limits[1]))
    try:
        with pytest.raises(RuntimeError, match="DefaultCPUAllocator"):
            cpp("huge output", MAPS, ROIS)
    finally:
        resource.setrlimit(resource.RLIMIT_AS, limits)


def test_tangents_are_refused(cpp):
    with forward_ad.dual_level(), pytest.raises(NotImplementedError, match="roi_align: forward-mode"):
        cpp("roi_align", forward_ad.make_dual(MAPS.detach(), MAPS.detach()), ROIS)


def test_torchvisions_own_operators_are_left_alone(cpp):
    before = torch._C._dispatch_dump("torchvision::nms")
    cpp("register_torchvision_ops")
    assert torch._C._dispatch_dump("torchvision::nms") == before


def test_the_registered_operators_are_torchvisions(built, machine):
    input, rois = cases("cpu")["roi_align"][1]
    turned = torch.rand(30, 5) * torch.tensor([20, 20, 20, 20, 360])
    calls = {"nms": (rois[:, 1:], torch.rand(40).double(), 0.3), "roi_align": (input, rois, 0.5, 2, 3, 2, True)}
    if hasattr(torch.ops.torchvision, "box_iou_rotated"):
        calls["box_iou_rotated"] = (turned, turned[:20])
    torch.save(calls, machine.folder / "calls.pt")
    machine.python(f"""
        import torch
        torch.ops.load_library({str(built / "libcases.so")!r})
        torch.ops.adapter.run("register_torchvision_ops", [])
        calls = torch.load("calls.pt")
        found = {{name: getattr(torch.ops.torchvision, name)(*arguments) for name, arguments in calls.items()}}
        found["roi_align"].sum().backward()
        torch.save((found, calls["roi_align"][0].grad), "found.pt")
    """)
    expected = {name: getattr(torch.ops.torchvision, name)(*arguments) for name, arguments in calls.items()}
    (gradient,) = torch.autograd.grad(expected["roi_align"].sum(), input)
    torch.testing.assert_close(torch.load(machine.folder / "found.pt"), (expected, gradient))


@pytest.mark.gpu
def test_on_a_gpu(built, cpp, tmp_path):
    """One test, since each process that has one would repeat the build."""
    assert "compiled:" in run_example(built, tmp_path, "cuda")
    named = cases("cuda")
    for name in ("roi_align", "multiscale_roi_align", "grid_sample", "deform_conv2d options", "nms", "nms_padded"):
        compare(cpp, name, *named[name])

    # On any other stream, the operator would read the input before it is filled.
    pool, (input, rois) = named["roi_align"]
    with torch.no_grad():
        expected, late = pool(input, rois), torch.zeros_like(input)
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            cpp("roi_align", late, rois)  # so that the next call need not wait for memory
            torch.cuda._sleep(200_000_000)
            (found,) = cpp("roi_align", late.copy_(input), rois)
        torch.cuda.synchronize()
    torch.testing.assert_close(found, expected)
    check_deterministic_mode(cpp, "cuda")
