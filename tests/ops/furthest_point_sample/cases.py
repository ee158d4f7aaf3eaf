from jitops import ops
from support.cases import Case
from support.clouds import awkward


def cases(given):
    return {"furthest_point_sample": Case(ops.furthest_point_sample, given.leaf(2, 40, 3), 9)}


def exercise(device):
    for count in (1, 70, 8200) if device == "cpu" else (1, 70, 200, 500, 1000, 2000, 4000, 8000, 8200, 40_001, 150_001):
        ops.furthest_point_sample(awkward(device, 1 if device == "cpu" else 2, count), 4)
