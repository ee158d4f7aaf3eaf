import torch

from jitops._frameworks import Operator

LOSS, DERIVATIVE = Operator("sigmoid_focal_loss"), Operator("sigmoid_focal_loss_backward")


def cases(given):
    """None: only mmcv's stand-in calls these operators."""
    return {}


def exercise(device):
    targets = torch.tensor([0, 2, 3, -1, 2**40], device=device)
    LOSS(torch.randn(5, 3, device=device), targets, torch.rand(3, device=device))
