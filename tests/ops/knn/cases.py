import torch

from jitops import ops
from support.cases import Case, may_add_atomically
from support.clouds import awkward


def cases(given):
    return {"knn": Case(ops.knn, given.leaf(2, 7, 3), given.leaf(2, 40, 3), 5)}


def exercise(device):
    for queries, count in ((3, 0), (5, 37), (25 if device == "cpu" else 5001, 1061)):
        for k in (3,) if device == "cpu" else (3, 33, 200):
            points = awkward(device, 1, count).requires_grad_(may_add_atomically(device))
            own = awkward(device, 1, queries).requires_grad_()
            (grad,) = torch.autograd.grad(ops.knn(own, points, k)[0].square().sum(), own, create_graph=True)
            grad.sum().backward()
            if device != "cpu":
                ops.knn(points, points, k)
