"""cuda_fp16.h and cuda_bf16.h."""

import math
import operator

from authoring.cuda_functions.function import Function, between
from authoring.cuda_functions.integers import COMPARISONS
from authoring.cuda_functions.maths import unusual
from authoring.cuda_functions.roundings import DIVIDE, FUSED, OPERATIONS, WHOLES, by_lane, same, views
from support import number_formats as formats
from support.number_formats import BOOL, DOUBLE, FLOAT, FLOAT2, INT, SHORT, UINT, USHORT

_APPROXIMATE = {name: getattr(math, name) for name in ("sqrt", "exp", "log", "log2", "log10", "sin", "cos", "tanh")}
_APPROXIMATE |= {"rsqrt": lambda a: a**-0.5, "rcp": lambda a: 1 / a, "exp2": lambda a: 2**a, "exp10": lambda a: 10**a}
_APPROXIMATE |= {"tanh_approx": math.tanh}


def functions():
    for name, pair in (("half", formats.HALF2), ("bfloat16", formats.BFLOAT162)):
        yield from _arithmetic(pair)
        yield from _comparisons(pair)
        yield from _conversions(name, pair.lane)
        yield from _packing(name, pair)


def _in_pairs(draw):
    return draw and (lambda random: zip(draw(random), draw(random), strict=True))


def _for_one_and_two(pair, spelling, count, definition, draw=None, tolerance=0):
    """`spelling` has braces where the name of the function for pairs has a 2."""
    options = {"tolerance": tolerance}
    yield Function(spelling.format(""), pair.lane, (pair.lane,) * count, definition, draw=draw, **options)
    yield Function(spelling.format(2), pair, (pair,) * count, by_lane(definition), draw=_in_pairs(draw), **options)


def _saturated(definition):
    return lambda *values: min(max(definition(*values), 0), 1)


def _ignoring_nan(best):
    return lambda *values: best((each for each in values if not math.isnan(each)), default=math.nan)


def _keeping_nan(best):
    return lambda *values: math.nan if any(map(math.isnan, values)) else best(values)


def _arithmetic(pair):
    forms = [("__habs{}", 1, abs), ("__hneg{}", 1, operator.neg), ("__h{}div", 2, DIVIDE), ("__hfma{}", 3, FUSED)]
    forms += [("__hfma{}_sat", 3, _saturated(FUSED), between(-1, 1))]
    forms += [("__hfma{}_relu", 3, lambda *values: max(FUSED(*values), 0))]
    for name, definition in OPERATIONS.items():
        forms += [(f"__h{name}{{}}", 2, definition), (f"__h{name}{{}}_rn", 2, definition)]
        forms += [(f"__h{name}{{}}_sat", 2, _saturated(definition), between(-1.5, 1.5))]
    for best in (min, max):
        forms += [(f"__h{best.__name__}{{}}", 2, _ignoring_nan(best), unusual)]
        forms += [(f"__h{best.__name__}{{}}_nan", 2, _keeping_nan(best), unusual)]
    for name, definition in {"ceil": math.ceil, "floor": math.floor, "trunc": math.trunc, "rint": round}.items():
        forms += [(f"h{{}}{name}", 1, definition)]
    for name, definition in _APPROXIMATE.items():
        forms += [(f"h{{}}{name}", 1, definition, between(0.1, 4), pair.lane.step)]
    for form in forms:
        yield from _for_one_and_two(pair, *form)


def _comparisons(pair):
    for test, holds in COMPARISONS.items():
        for u in ("", "u"):
            yield from _comparison(pair, test + u, holds, nan_passes=bool(u))
    yield Function("__hisnan", BOOL, (pair.lane,), math.isnan, draw=unusual)
    yield Function("__hisnan2", pair, (pair,), by_lane(math.isnan), draw=_in_pairs(unusual))
    yield Function("__hisinf", INT, (pair.lane,), lambda a: (a == math.inf) - (a == -math.inf), draw=unusual)


def _comparison(pair, test, holds, nan_passes):
    def one(a, b):
        return nan_passes if math.isnan(a) or math.isnan(b) else holds(a, b)

    def mask(a, b):
        return 0xFFFF * one(a[0], b[0]) | 0xFFFF0000 * one(a[1], b[1])

    yield Function(f"__h{test}", BOOL, (pair.lane,) * 2, one, draw=unusual)
    forms = [(f"__h{test}2", pair, by_lane(one)), (f"__h{test}2_mask", UINT, mask)]
    for name, result, definition in [*forms, (f"__hb{test}2", BOOL, lambda a, b: all(map(one, a, b)))]:
        yield Function(name, result, (pair,) * 2, definition, draw=_in_pairs(unusual))


def _conversions(name, real):
    for mode in formats.TO_WHOLE:
        yield Function(f"__float2{name}_{mode}", real, (FLOAT,), same, mode)
        for other, whole in (WHOLES | {"short": SHORT, "ushort": USHORT}).items():
            yield Function(f"__{name}2{other}_{mode}", whole, (real,), same, mode)
            yield Function(f"__{other}2{name}_{mode}", real, (whole,), same, mode)
    yield Function(f"__{name}2char_rz", formats.CHAR, (real,), same, "rz")
    yield Function(f"__{name}2uchar_rz", formats.UCHAR, (real,), same, "rz")
    yield Function(f"__{name}2float", FLOAT, (real,), same)
    yield from (Function(f"__{wide.name}2{name}", real, (wide,), same) for wide in (FLOAT, DOUBLE))
    for other, whole in (("short", SHORT), ("ushort", USHORT)):
        yield from views(f"__{name}_as_{other}", f"__{other}_as_{name}", real, whole)


def _packing(name, pair):
    def together(a, b):
        return a, b

    one = pair.lane
    yield Function(f"__{name}22float2", FLOAT2, (pair,), same)
    yield Function(f"__float22{name}2_rn", pair, (FLOAT2,), same)
    yield Function(f"__floats2{name}2_rn", pair, (FLOAT, FLOAT), together)
    yield Function(f"__halves2{name}2", pair, (one, one), together)
    yield Function(f"make_{name}2", pair, (one, one), together)
    yield Function(f"__float2{name}2_rn", pair, (FLOAT,), lambda a: (a, a))
    yield Function(f"__{name}2{name}2", pair, (one,), lambda a: (a, a))
    yield Function("__lowhigh2highlow", pair, (pair,), lambda a: a[::-1])
    for at, side in enumerate(("low", "high")):
        yield Function(f"__{side}2{name}", one, (pair,), operator.itemgetter(at))
        yield Function(f"__{side}2float", FLOAT, (pair,), operator.itemgetter(at))
        yield Function(f"__{side}2{name}2", pair, (pair,), operator.itemgetter(at, at))
        yield Function(f"__{side}s2{name}2", pair, (pair, pair), lambda a, b, at=at: (a[at], b[at]))
