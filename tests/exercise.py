"""Runs every kernel on awkward inputs, for a memory checker to watch: `exercise.py emulator|cuda [FAMILY...]`."""

import sys

import torch

from jitops import _native
from support.cases import families


def main(where, *names):
    device = "cpu" if where == "emulator" else where
    chosen = [families()[name] for name in names or families()]
    for flags, deterministic in ((0, False), (_native.GENERIC_ONLY, False), (_native.GENERIC_ONLY, True)):
        _native.set_extra_flags(flags | (_native.EMULATE if where == "emulator" else 0))
        torch.use_deterministic_algorithms(deterministic)
        for family in chosen:
            if flags == 0 or not getattr(family, "ONE_SET_OF_KERNELS", False):
                family.exercise(device)
    if device == "cuda":
        torch.cuda.synchronize()


if __name__ == "__main__":
    main(*sys.argv[1:])
