"""Arithmetic and conversions that name a rounding mode, and views of a float's bits."""

import math
import operator
from fractions import Fraction

from authoring.cuda_functions.function import Function, between
from support.number_formats import DOUBLE, FLOAT, FLOAT2, INT, LL, TO_WHOLE, UINT, ULL

WHOLES = {"int": INT, "uint": UINT, "ll": LL, "ull": ULL}


def exactly(operation):
    return lambda *arguments: operation(*map(Fraction, arguments))


def by_lane(definition):
    return lambda *pairs: tuple(map(definition, *pairs))


def same(value):
    return value


def _root(a):
    """Too close for any rounding to tell from the true root, and equal to it where that is a float."""
    return Fraction(math.isqrt(int(a * 2**600)), 2**300)


OPERATIONS = {name: exactly(getattr(operator, name)) for name in ("add", "sub", "mul")}
FUSED = exactly(lambda a, b, c: a * b + c)
DIVIDE = exactly(operator.truediv)


def arithmetic():
    for mode in TO_WHOLE:
        for letter, real, fused in (("f", FLOAT, ["fmaf", "fmaf_ieee"]), ("d", DOUBLE, ["fma"])):
            for name, definition in (OPERATIONS | {"div": DIVIDE}).items():
                yield Function(f"__{letter}{name}_{mode}", real, (real,) * 2, definition, mode)
            yield Function(f"__{letter}rcp_{mode}", real, (real,), exactly(lambda a: 1 / a), mode)
            yield Function(f"__{letter}sqrt_{mode}", real, (real,), exactly(_root), mode, draw=between(0, 99))
            yield from (Function(f"__{name}_{mode}", real, (real,) * 3, FUSED, mode) for name in fused)
    yield Function("__frsqrt_rn", FLOAT, (FLOAT,), exactly(lambda a: _root(1 / a)), draw=between(0.1, 99))


def conversions():
    for mode in TO_WHOLE:
        yield Function(f"__double2float_{mode}", FLOAT, (DOUBLE,), same, mode)
        for real in (FLOAT, DOUBLE):
            for name, whole in WHOLES.items():
                yield Function(f"__{real.name}2{name}_{mode}", whole, (real,), same, mode)
                if whole.bits > real.digits or mode == "rn":
                    yield Function(f"__{name}2{real.name}_{mode}", real, (whole,), same, mode)
    for real, name, whole in ((FLOAT, "int", INT), (FLOAT, "uint", UINT), (DOUBLE, "longlong", LL)):
        yield from views(f"__{real.name}_as_{name}", f"__{name}_as_{real.name}", real, whole)


def views(as_whole, as_real, real, whole):
    yield Function(as_whole, whole, (real,), real.encode)
    yield Function(as_real, real, (whole,), real.decode)


def pairs():
    for mode in TO_WHOLE:
        for name in ("add", "mul"):
            yield Function(f"__f{name}2_{mode}", FLOAT2, (FLOAT2,) * 2, by_lane(OPERATIONS[name]), mode)
        yield Function(f"__ffma2_{mode}", FLOAT2, (FLOAT2,) * 3, by_lane(FUSED), mode)
