"""The stand-in's correlation, against mmcv's own kernels. Without a GPU, the emulator runs those."""

import pytest
import torch

from benchmarks import mmcv_peers
from benchmarks.contest import all_contests
from support.stand_ins import mmcv_ops

pytestmark = pytest.mark.compiler


def test_outputs_and_gradients(device):
    inputs = [torch.randn(1, 3, 4, 4, device=device, requires_grad=True) for _ in range(2)]
    ours = mmcv_ops().Correlation(max_displacement=2, dilation_patch=2)(*inputs)
    theirs = all_contests()["correlation"].peers[mmcv_peers.NAME](*inputs, 2, 2)
    grad = torch.randn_like(ours)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(each, inputs, grad) for each in (ours, theirs)))
