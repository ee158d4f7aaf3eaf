import math

import pytest
import torch
import torchvision

from ops.focal_loss.cases import DERIVATIVE, LOSS
from support import reference
from support.backends import FLOAT_DTYPES, assert_rounded_from, relaid, without_generic


@without_generic
@reference.cases("sigmoid_focal_loss")
def test_reference(backend, case):
    weight = backend(case.weight) if hasattr(case, "weight") else None
    arguments = (backend(case.input), backend(case.target), weight, case.params["gamma"], case.params["alpha"])
    reduction = case.params["reduction"]
    scale = 1 / len(case.input) if reduction == "mean" else 1
    losses = LOSS(*arguments) * scale
    reference.assert_matches(losses if reduction == "none" else losses.sum(), case.output, case)
    reference.assert_matches(DERIVATIVE(*arguments).cpu() * case.grad_output * scale, case.grad_input, case)


@without_generic
@pytest.mark.parametrize("dtype", FLOAT_DTYPES, ids=str)
def test_background_rows_have_weight_one(backend, dtype):
    logits, weight = (torch.randn(6, 3) * 4).to(dtype), torch.rand(3)
    target = torch.tensor([0, 2, 3, -1, 2**40, 1])
    leaf = logits.double().requires_grad_()
    exact = torchvision.ops.sigmoid_focal_loss(leaf, (target[:, None] == torch.arange(3)).double(), 0.3, 1.5)
    exact = exact * torch.tensor([weight[0], weight[2], 1, 1, 1, weight[1]])[:, None]
    arguments = (*(relaid(backend(tensor), "sliced") for tensor in (logits, target, weight)), 1.5, 0.3)
    assert_rounded_from(LOSS(*arguments), exact, atol=1e-7)
    assert_rounded_from(DERIVATIVE(*arguments), torch.autograd.grad(exact.sum(), leaf)[0], atol=1e-7)


@without_generic
@pytest.mark.parametrize("gamma", [0.0, 2.0])
def test_extreme_logits(backend, gamma):
    logits = backend([[math.inf, -math.inf], [-math.inf, math.inf], [-200, 200], [math.nan, math.nan]])
    arguments = (logits, backend([0, 0, 0, 0]), None, gamma, 0.25)
    nans = [math.nan, math.nan]
    assert_rounded_from(LOSS(*arguments), torch.tensor([[0, 0], [math.inf, math.inf], [50, 150], nans]).double())
    assert_rounded_from(DERIVATIVE(*arguments), torch.tensor([[0, 0], [-0.25, 0.75], [-0.25, 0.75], nans]).double())


@without_generic
def test_no_rows(backend):
    assert LOSS(backend(torch.ones(0, 5)), backend([], torch.int64)).shape == (0, 5)
