"""The benchmark launches mmcv's kernels itself, and a peer that did other work would make its ratios meaningless."""

from importlib.util import find_spec

import pytest
import torch

from benchmarks import mmcv_peers
from benchmarks.contest import all_contests
from benchmarks.inputs import on_device
from benchmarks.operators.box_iou_rotated import box_iou_rotated, overlapping_pairs
from benchmarks.operators.ms_deform_attn import ms_deform_attn
from benchmarks.operators.nms import nms_rotated
from benchmarks.operators.roi_align_rotated import roi_align_rotated

pytestmark = [pytest.mark.compiler, pytest.mark.skipif(find_spec("mmcv") is None, reason="no mmcv-lite")]

SMALL_WORKLOADS = {
    "roi_align_rotated": lambda: roi_align_rotated(3, 3, 5, 2, 2, 400),
    "ms_deform_attn/odd": lambda: ms_deform_attn(1, 3),
    "ms_deform_attn/power_of_two": lambda: ms_deform_attn(1, 4),
    "box_iou_rotated/all_pairs": lambda: box_iou_rotated(20, 30),
    "box_iou_rotated/aligned": lambda: overlapping_pairs(20, True),
    "nms_rotated": lambda: nms_rotated(150),
}


@pytest.mark.parametrize("name", SMALL_WORKLOADS)
def test_mmcv_peer_agrees(device, name):
    contest, arguments = all_contests()[name.split("/")[0]], on_device(SMALL_WORKLOADS[name], device)
    leaves = [arguments[key].requires_grad_() for key in contest.differentiable]

    def results(function):
        output = function(**arguments)
        return output, *(torch.autograd.grad(output.square().sum(), leaves) if leaves else ())

    torch.testing.assert_close(results(contest.peers[mmcv_peers.NAME]), results(contest.ours), rtol=1e-3, atol=1e-3)
