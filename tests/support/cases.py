"""Gathers tests/ops/NAME/cases.py, through which one test reaches every operator. Each such file has two functions:

cases(given)      ordinary small calls, as {name: Case}; a name starts with the name of the function in jitops.ops
exercise(device)  runs each of the family's kernels on awkward inputs, for a memory checker to watch
"""

import contextlib
import importlib

import torch
from torch.utils import _pytree

from jitops import _native
from support.machine import ROOT

NAN = float("nan")


class Case:
    """A call of a function of jitops.ops: `Case(ops.nms, boxes, scores, 0.3, offset=1)`.

    `tensors` lists the tensors among its arguments, those in lists too. The ones that can have a gradient require it.
    """

    def __init__(self, function, /, *args, **kwargs):
        self.function, self.args, self.kwargs = function, args, kwargs
        self.tensors = [each for each in _pytree.tree_leaves((args, kwargs)) if torch.is_tensor(each)]

    def arguments_with(self, *tensors):
        """Its args and kwargs, with these in place of its tensors."""
        assert len(tensors) == len(self.tensors)
        remaining = iter(tensors)
        return _pytree.tree_map_only(torch.Tensor, lambda _: next(remaining), (self.args, self.kwargs))

    def __call__(self, *tensors):
        args, kwargs = self.arguments_with(*tensors)
        return self.function(*args, **kwargs)


class Given:
    """Seeded float64 inputs for cases. The boxes lie on the maps."""

    def __init__(self, device):
        self.device, self._random = device, torch.Generator().manual_seed(0)
        self.maps = self.leaf(2, 12, 13, 11)
        self.packed_maps = self.uniform(2, 12, 13, 11).contiguous(memory_format=torch.channels_last).requires_grad_()
        self.boxes = self.uniform(40, 4, scale=6, shift=[0, 0, 6, 6])
        self.rotated_boxes = self.uniform(40, 5, scale=[6, 6, 6, 6, 3], shift=2)

    def uniform(self, *shape, scale=1.0, shift=0.0):
        numbers = torch.rand(shape, dtype=torch.float64, generator=self._random)
        return (numbers * torch.tensor(scale) + torch.tensor(shift)).to(self.device)

    def leaf(self, *shape, **range_):
        return self.uniform(*shape, **range_).requires_grad_()

    def rois(self, boxes):
        """The boxes, after a column that deals them out between two images."""
        return torch.cat([torch.arange(len(boxes), device=self.device)[:, None] % 2, boxes], 1)


def awkward_rois(device, angle=None):
    """For two maps of 11 by 20: four rois that are on them or partly so, and four that are hostile."""
    inside = [[0, 0, 0, 20, 11], [1, 15.2, 7.3, 30, 30], [1, -9, -9, 2, 2], [0, 18, 9, 3, 2]]
    hostile = [[2, 0, 0, 5, 5], [-1, 0, 0, 5, 5], [0, NAN, 0, 5, 5], [1, -1e30, -1e9, 1e30, 1e9]]
    return torch.tensor([row if angle is None else [*row, angle] for row in inside + hostile], device=device)


def awkward_leaf(device, *shape, dtype=torch.float32, wild=False):
    """A `wild` one starts with numbers that are huge or not finite."""
    tensor = torch.randn(shape, device=device, dtype=dtype)
    if wild:
        tensor.view(-1)[:12:3] = torch.tensor([NAN, 1e30, -1e10, float("inf")])
    return tensor.requires_grad_()


def may_add_atomically(device):
    return device == "cpu" or not torch.are_deterministic_algorithms_enabled()


@contextlib.contextmanager
def preferring(candidate):
    """Uses the candidate "TOPIC: NAME" wherever it serves, even where another would be faster."""
    _native.watch_choices(candidate)
    try:
        yield
    finally:
        _native.watch_choices(None)


def families():
    """Each family's module of cases, by the family's name."""
    names = sorted(path.parent.name for path in (ROOT / "tests" / "ops").glob("*/cases.py"))
    return {name: importlib.import_module(f"ops.{name}.cases") for name in names}


def all_cases(device="cpu"):
    """Every family's cases, with new tensors."""
    return {name: case for family in families().values() for name, case in family.cases(Given(device)).items()}
