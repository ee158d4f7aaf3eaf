from jitops import ops
from support.cases import Case
from support.clouds import awkward

ONE_SET_OF_KERNELS = True


def cases(given):
    return {
        "voxelize": Case(ops.voxelize, given.leaf(60, 4), (0.25, 0.25, 0.5), (0.0, 0.0, 0.0, 0.75, 1.0, 1.0), 3, 15)
    }


def exercise(device):
    for count in (1, 1100) if device == "cpu" else (1, 1100, 50_001):
        for side, max_voxels in ((0.5, 3), (0.01, 2000)):
            ops.voxelize(awkward(device, 1, count)[0], (side, side, side), (0, 0, 0, 1, 1, 0.9), 3, max_voxels)
