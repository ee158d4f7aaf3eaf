"""The maths library. The tolerances are just above the largest errors that CUDA's guide allows a GPU."""

import math
import operator
from fractions import Fraction

import numpy as np
from scipy import special

from authoring.cuda_functions.function import Function, between
from support.number_formats import BOOL, DOUBLE, FLOAT, INT, LL, LONG

ANY, UNIT, POSITIVE = between(-3, 3), between(-0.95, 0.95), between(0.1, 6)
TOLERANCES = {FLOAT: 3e-6, DOUBLE: 5e-12}


def _named(module, names):
    return {name: getattr(module, name) for name in names.split()}


def _half_away(a):
    return math.copysign(math.floor(abs(Fraction(a)) + Fraction(1, 2)), a)


def _inverse_length(*parts):
    return 1 / math.hypot(*parts)


def _power_of(a):
    return math.frexp(a)[1] - 1


def unusual(random):
    return [random.choice([math.nan, math.inf, -math.inf, -0.0, 0.0, 1.5, -2]) for _ in range(2)]


_OF_ONE = {
    ANY: _named(math, "asinh atan cos cosh erf erfc exp expm1 sin sinh tan tanh")
    | _named(special, "cbrt erfcx exp10 exp2 j0 j1")
    | {"cyl_bessel_i0": special.i0, "cyl_bessel_i1": special.i1, "normcdf": special.ndtr}
    | {"sinpi": lambda a: math.sin(math.pi * a), "cospi": lambda a: math.cos(math.pi * a)},
    UNIT: _named(math, "acos asin atanh log1p") | {"erfinv": special.erfinv},
    POSITIVE: _named(math, "lgamma log log10 log2 sqrt")
    | _named(special, "y0 y1")
    | {"tgamma": math.gamma, "rsqrt": lambda a: a**-0.5, "rcbrt": lambda a: a ** (-1 / 3)},
    between(0.02, 0.98): {"erfcinv": special.erfcinv, "normcdfinv": special.ndtri},
    between(1, 9): {"acosh": math.acosh},
}
_EXACT_OF_ONE = _named(math, "ceil fabs floor trunc")
_EXACT_OF_ONE |= {"rint": round, "nearbyint": round, "round": _half_away, "logb": _power_of}
_EXACT_OF_TWO = _named(math, "copysign fmod remainder")
_EXACT_OF_TWO |= {"fmax": max, "fmin": min, "fdim": lambda a, b: max(Fraction(a) - Fraction(b), 0)}
_ORDERS = {"isgreater": operator.gt, "isgreaterequal": operator.ge, "isless": operator.lt, "islessequal": operator.le}
_ORDERS |= {"islessgreater": lambda a, b: a < b or a > b, "isunordered": lambda a, b: math.isnan(a) or math.isnan(b)}
_CLASSES = _named(math, "isnan isinf isfinite") | {"signbit": lambda a: math.copysign(1, a) < 0}


def transcendental():
    return [*_approximate(FLOAT, "f"), *_approximate(DOUBLE, "")]


def exact():
    return [*_exact(FLOAT, "f"), *_exact(DOUBLE, ""), Function("fdivide", DOUBLE, (DOUBLE,) * 2, operator.truediv)]


def _approximate(real, f):
    def function(name, parameters, definition, draw):
        return Function(name + f, real, parameters, definition, tolerance=TOLERANCES[real], draw=draw)

    for draw, definitions in _OF_ONE.items():
        yield from (function(name, (real,), definition, draw) for name, definition in definitions.items())
    yield function("atan2", (real,) * 2, math.atan2, ANY)
    yield function("pow", (real,) * 2, math.pow, POSITIVE)
    for count, name in ((2, "hypot"), (3, "norm3d"), (4, "norm4d")):
        yield function(name, (real,) * count, math.hypot, ANY)
        yield function(f"r{name}", (real,) * count, _inverse_length, ANY)
    for name, definition in (("jn", special.jv), ("yn", special.yn)):
        yield function(name, (INT, real), definition, lambda random: [random.randint(0, 3), random.uniform(3, 7)])


def _exact(real, f):
    yield from (Function(name + f, real, (real,), definition) for name, definition in _EXACT_OF_ONE.items())
    yield from (Function(name + f, real, (real,) * 2, definition) for name, definition in _EXACT_OF_TWO.items())
    scalar = np.dtype(f"f{real.bits // 8}").type
    yield Function(f"nextafter{f}", real, (real,) * 2, lambda a, b: float(np.nextafter(scalar(a), scalar(b))))
    yield Function(f"fma{f}", real, (real,) * 3, lambda a, b, c: Fraction(a) * Fraction(b) + Fraction(c))
    yield Function(f"ilogb{f}", INT, (real,), _power_of)
    for letters, whole in (("l", LONG), ("ll", LL)):
        for name, definition in (("rint", round), ("round", _half_away)):
            yield Function(
                letters + name + f, whole, (real,), definition, draw=lambda each: [each.randint(-99, 99) / 4]
            )
    for name, whole in (("ldexp", INT), ("scalbn", INT), ("scalbln", LONG)):
        yield Function(name + f, real, (real, whole), math.ldexp, draw=between(-20, 20))
    for name, definition in _ORDERS.items():
        yield Function(name, BOOL, (real,) * 2, definition, draw=unusual)
    for name, definition in _CLASSES.items():
        for spelling in (name, f"__{name.replace('isfinite', 'finite')}{f}"):
            yield Function(spelling, BOOL, (real,), definition, draw=unusual, call=f"{spelling}(a) != 0")


def fast_approximations():
    def function(name, count, definition, draw, tolerance=1e-5):
        return Function(name, FLOAT, (FLOAT,) * count, definition, tolerance=tolerance, draw=draw)

    for name in ("exp", "exp10", "sin", "cos"):
        yield function(f"__{name}f", 1, _OF_ONE[ANY][name], ANY)
    for name in ("log", "log2", "log10"):
        yield function(f"__{name}f", 1, _OF_ONE[POSITIVE][name], POSITIVE)
    yield function("__tanf", 1, math.tan, UNIT)
    yield function("__powf", 2, math.pow, between(0.1, 3))
    yield function("__saturatef", 1, lambda a: min(max(a, 0), 1), ANY, 0)
    for name in ("__fdividef", "fdividef"):
        yield function(name, 2, operator.truediv, POSITIVE)


def newest():
    yield Function("__tanhf", FLOAT, (FLOAT,), math.tanh, tolerance=2**-11, draw=ANY)
