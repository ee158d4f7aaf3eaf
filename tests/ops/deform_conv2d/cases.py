import functools

import torch

from jitops import ops
from support.cases import Case, awkward_leaf, preferring


def cases(given):
    offset, mask = given.leaf(2, 12, 7, 9), given.leaf(2, 6, 7, 9)
    weight, bias = given.leaf(4, 6, 3, 2), given.leaf(4)
    return {
        "deform_conv2d": Case(ops.deform_conv2d, given.maps, given.leaf(2, 12, 11, 10), given.leaf(4, 12, 3, 2)),
        "deform_conv2d options": Case(
            ops.deform_conv2d, given.packed_maps, offset, weight, bias, (2, 1), (1, 0), (1, 2), mask
        ),
    }


def exercise(device):
    if torch.are_deterministic_algorithms_enabled():  # in which cuBLAS may refuse to run
        return
    leaf = functools.partial(awkward_leaf, device)

    def differentiate(output):
        output.backward(torch.ones_like(output))

    *tensors, mask = leaf(1, 24, 23, 23), leaf(1, 24, 23, 22, wild=True), leaf(6, 8, 3, 2), leaf(6), leaf(1, 12, 23, 22)
    differentiate(ops.deform_conv2d(*tensors, padding=(1, 0), mask=mask))
    for channels, side, filters in [(3, 65, 5), (300, 2, 7)]:  # odd and large; wide, with fewer rows than filters
        input, offset = leaf(1, channels, side, side), leaf(1, 2, side, side, wild=side > 2)
        differentiate(ops.deform_conv2d(input, offset, leaf(filters, channels, 1, 1)))
    with preferring("deform_conv2d: implicit"):
        ops.deform_conv2d(leaf(2, 16, 5, 19), leaf(2, 8, 4, 18, wild=True), leaf(36, 16, 2, 2), leaf(36))
        ops.deform_conv2d(leaf(1, 32, 3, 18), leaf(1, 32, 3, 17, wild=True), leaf(8, 32, 1, 2))  # heads of 4 channels
