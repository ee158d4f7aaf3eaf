"""jitops.load on other people's code: the CUDA sources that the mmcv-lite package installs."""

import re
from importlib.util import find_spec
from pathlib import Path

import pytest
import torch
import torchvision

import jitops
from jitops import _native

PACKAGE = find_spec("mmcv")
pytestmark = pytest.mark.skipif(PACKAGE is None, reason="no mmcv-lite")
SOURCES = Path(PACKAGE.origin).parent / "ops" / "csrc" if PACKAGE else Path()

# What mmcv's own launchers pass, or the like.
TEMPLATE_ARGUMENTS = {
    **dict.fromkeys(["Index", "IndexGrid", "T_int", "index_t"], "int"),
    **dict.fromkeys(["signWrite", "signRead", "enableXrep", "enableWriteSkip"], False),
    **dict.fromkeys(["A", "upx", "upy", "downx", "downy", "loopMinor"], 1),
    **dict.fromkeys(["block_size", "blockSize", "NumTLP", "threadsPerBlock"], 64),
    **dict.fromkeys(["NumILP", "tileOutW", "tileOutH"], 16),
    **{"NDim": 3, "VecType": "int4", "sharedKB": 48, "filterMode": 0, "up": 2, "down": 2, "fuSize": 8, "fdSize": 8},
    **{"KernelMaxVolume": 32, "filterW": 4, "filterH": 4},
}


def load(path):
    folders = [SOURCES / "common", SOURCES / "common" / "cuda", SOURCES / "pytorch"]
    return jitops.load(path, include_dirs=folders, defines={"MMCV_WITH_CUDA": 1})


def count_compiling_kernels():
    """Prints how many of the distinct kernels give an entry point in a cubin, of how many, and then the errors."""
    found = {}
    for path in sorted(SOURCES.rglob("*.cu*")):
        kernels = load(path) if "__global__" in path.read_text() else {}
        for name in set(kernels) - found.keys():
            parameters = [each["name"] for each in kernels[name]._parameters]
            found[name] = kernels[name].template(**{key: TEMPLATE_ARGUMENTS.get(key, "float") for key in parameters})
    plan = _native.PrebuildPlan("9.0", b"", False)
    jobs = {label: job * len(plan.summary["compilers"]) for job, label in enumerate(plan.summary["kernels"])}
    errors = []
    for name, kernel in found.items():
        try:
            plan.run(jobs[name + "".join(f"<{text}>" for text in kernel._given.values())])
        except RuntimeError as error:
            errors.append(str(error))
    print(len(found) - len(errors), len(found), *errors, sep="\n")


@pytest.mark.slow
def test_nearly_all_of_them_compile(machine):
    report = machine.python("from authoring.test_load_mmcv import *; count_compiling_kernels()").stdout
    # The other reads constants that host code fills.
    assert report.splitlines()[:2] == ["145", "146"], report
    for entry in machine.entries():
        image = Path(entry["path"]).read_bytes()
        assert b".text." + re.search(rb"^symbol (\S+)", image, re.MULTILINE)[1] in image


def test_roi_align(device):
    features, rois = torch.randn(2, 3, 9, 11), torch.tensor([[0, 1, 2, 7.5, 8], [1, -1, 0, 12, 5]])
    output = torch.empty(2, 3, 4, 5, device=device)
    launch = load(SOURCES / "pytorch/cuda/roi_align_cuda.cu").roi_align_forward_cuda_kernel[2, 32]
    launch(output.numel(), features.to(device), rois.to(device), output, None, None, 4, 5, 1.0, 2, 1, True, 3, 9, 11)
    torch.testing.assert_close(output.cpu(), torchvision.ops.roi_align(features, rois, (4, 5), 1.0, 2, True))


def test_three_nearest_neighbours(device):
    points, known = torch.randn(2, 70, 3), torch.randn(2, 40, 3)
    distances, nearest = torch.empty(2, 70, 3, device=device), torch.empty(2, 70, 3, dtype=torch.int32, device=device)
    launch = load(SOURCES / "pytorch/cuda/three_nn_cuda.cu").three_nn_forward_cuda_kernel[(2, 2), 64]
    launch(2, 70, 40, points.to(device), known.to(device), distances, nearest)
    expected = (points[:, :, None] - known[:, None]).square().sum(3).topk(3, largest=False)
    torch.testing.assert_close((distances.cpu(), nearest.cpu().long()), tuple(expected))


def test_focal_loss(device):
    logits, target = torch.randn(50, 7), torch.randint(7, (50,))
    losses = torch.empty(50, 7, device=device)
    launch = load(SOURCES / "pytorch/cuda/focal_loss_cuda.cu").sigmoid_focal_loss_forward_cuda_kernel[3, 64]
    launch(losses.numel(), logits.to(device), target.to(device), None, losses, 2.0, 0.25, 7)
    torch.testing.assert_close(losses.cpu(), torchvision.ops.sigmoid_focal_loss(logits, torch.eye(7)[target]))
