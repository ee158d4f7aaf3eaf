"""CUDA's functions of numbers, each with its definition in Python. A family's functions are called by one kernel."""

from authoring.cuda_functions import halves, integers, maths, roundings

FAMILIES = {
    "transcendental": [*maths.transcendental()],
    "maths": [*maths.exact(), *maths.fast_approximations()],
    "roundings": [*roundings.arithmetic(), *roundings.conversions()],
    "integers": [*integers.intrinsics(), *integers.simd(), *integers.dpx(), *integers.vectors(), *integers.atomics()],
    "halves": [*halves.functions()],
}
# These need sm_100 and NVRTC 12.8.
NEWEST = [*maths.newest(), *roundings.pairs(), *integers.byte_swaps()]
