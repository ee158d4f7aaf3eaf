"""Integer intrinsics, those that work on a word's lanes, vectors and atomics."""

import operator
from functools import partial

from authoring.cuda_functions.function import Function
from support.number_formats import CHAR, DOUBLE, FLOAT, INT, LL, LONG, SHORT, UCHAR, UINT, ULL, ULONG, USHORT, Whole

COMPARISONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}


def intrinsics():
    for ll, signed, unsigned in (("", INT, UINT), ("ll", LL, ULL)):
        bits = signed.bits
        yield Function(f"__popc{ll}", INT, (unsigned,), int.bit_count)
        yield Function(f"__ffs{ll}", INT, (signed,), lambda a: (a & -a).bit_length())
        yield Function(f"__clz{ll}", INT, (signed,), lambda a, n=bits: n - (a % 2**n).bit_length())
        yield Function(f"__brev{ll}", unsigned, (unsigned,), lambda a, n=bits: int(f"{a:0{n}b}"[::-1], 2))
        for u, whole in (("", signed), ("u", unsigned)):
            yield Function(f"__{u}mul{'64' if ll else ''}hi", whole, (whole,) * 2, lambda a, b, n=bits: a * b >> n)
            yield from (Function(u + ll + best.__name__, whole, (whole,) * 2, best) for best in (min, max))
    for name, whole in (("abs", INT), ("labs", LONG), ("llabs", LL)):
        yield Function(name, whole, (whole,), abs, draw=lambda random: [random.randint(-99, 99)])
    for u, whole in (("", INT), ("u", UINT)):
        low = Whole("", 24, whole.is_signed).decode
        yield Function(f"__{u}mul24", whole, (whole,) * 2, lambda a, b, low=low: low(a) * low(b))
        yield Function(f"__{u}hadd", whole, (whole,) * 2, lambda a, b: a + b >> 1)
        yield Function(f"__{u}rhadd", whole, (whole,) * 2, lambda a, b: a + b + 1 >> 1)
        yield Function(f"__{u}sad", UINT, (whole, whole, UINT), lambda a, b, c: abs(a - b) + c)
    for c, limited in (("", lambda shift: shift % 32), ("c", partial(min, 32))):
        left, right = (
            (lambda a, b, c, f=limited: (b << 32 | a) << f(c) >> 32),
            lambda a, b, c, f=limited: (b << 32 | a) >> f(c),
        )
        yield Function(f"__funnelshift_l{c}", UINT, (UINT,) * 3, left)
        yield Function(f"__funnelshift_r{c}", UINT, (UINT,) * 3, right)


def byte_swaps():
    for whole in (USHORT, UINT, ULL):
        size = whole.bits // 8
        yield Function(
            f"__nv_bswap{whole.bits}", whole, (whole,), lambda a, n=size: int.from_bytes(a.to_bytes(n, "big"), "little")
        )


def _lanes(lane, definition, saturates=False, sums=False):
    """`definition` for each lane of the words."""

    def on_words(*words):
        result = 0
        for shift in range(0, 32, lane.bits):
            value = definition(*(lane.decode(word >> shift) for word in words))
            result += value if sums else lane.encode(lane.rounded(float(value)) if saturates else value) << shift
        return result

    return on_words


def _average(a, b):
    """Halves round away from zero."""
    return (abs(a + b) + 1) // 2 * (1 if a + b > 0 else -1)


def simd():
    def function(name, lane, count, definition, **options):
        return Function(f"__v{name}{32 // lane.bits}", UINT, (UINT,) * count, _lanes(lane, definition, **options))

    for signed, unsigned in ((SHORT, USHORT), (CHAR, UCHAR)):
        for name, count in (("abs", 1), ("neg", 1), ("add", 2), ("sub", 2)):
            yield function(name, signed, count, getattr(operator, name))
            yield function(f"{name}ss", signed, count, getattr(operator, name), saturates=True)
        for name in ("add", "sub"):
            yield function(f"{name}us", unsigned, 2, getattr(operator, name), saturates=True)
        yield function("haddu", unsigned, 2, lambda a, b: (a + b) // 2)
        for sign, lane in (("s", signed), ("u", unsigned)):
            for name, definition in {"min": min, "max": max, "avg": _average}.items():
                yield function(name + sign, lane, 2, definition)
            yield function(f"absdiff{sign}", lane, 2, lambda a, b: abs(a - b))
            yield function(f"sad{sign}", lane, 2, lambda a, b: abs(a - b), sums=True)
            for test, holds in COMPARISONS.items():
                name = test if test in ("eq", "ne") else test + sign
                yield function(f"set{name}", lane, 2, holds)
                yield function(f"cmp{name}", lane, 2, lambda a, b, holds=holds: -holds(a, b))


def dpx():
    for kind, lane in {"s32": INT, "u32": UINT, "s16x2": SHORT, "u16x2": USHORT}.items():
        for best in (min, max):
            yield from _dpx(kind, lane, best)


def _dpx(kind, lane, best):
    word, name = INT if lane is INT else UINT, best.__name__
    forms = {f"{name}3": (3, best), f"add{name}": (3, lambda a, b, c: best(lane.decode(a + b), c))}
    for form, (count, definition) in forms.items():
        yield Function(f"__vi{form}_{kind}", word, (word,) * count, _lanes(lane, definition))
    for form, (count, definition) in (forms | {name: (2, best)}).items() if lane.is_signed else ():
        relu = _lanes(lane, lambda *values, definition=definition: max(definition(*values), 0))
        yield Function(f"__vi{form}_{kind}_relu", word, (word,) * count, relu)

    telling = f"__vib{name}_{kind}"
    call = f"{telling}(a, b, {'&high, &low' if lane.bits == 16 else '&low'})"
    opening = "[&] { bool high = false, low = false; "
    yield Function(telling, word, (word,) * 2, _lanes(lane, best), call=f"{opening}return {call}; }}()")
    is_first = _lanes(lane, lambda a, b: best(a, b) == a)
    yield Function(telling, INT, (word,) * 2, is_first, call=f"{opening}{call}; return high << 16 | low; }}()")


def vectors():
    items = {"char": CHAR, "uchar": UCHAR, "short": SHORT, "ushort": USHORT, "int": INT, "uint": UINT, "long": LONG}
    items |= {"ulong": ULONG, "longlong": LL, "ulonglong": ULL, "float": FLOAT, "double": DOUBLE}
    for stem, item in items.items():
        for count, last in enumerate("xyzw", 1):
            name = f"make_{stem}{count}"
            call = f"{name}({', '.join('abcd'[:count])}).{last}"
            yield Function(name, item, (item,) * count, lambda *values: values[-1], call=call)


def atomics():
    """Each changes a word of global memory that holds `a`. The result has the old value above the new one."""
    updates = {"Add": operator.add, "Sub": operator.sub, "Min": min, "Max": max, "Exch": lambda _, b: b}
    updates |= {"And": operator.and_, "Or": operator.or_, "Xor": operator.xor, "CAS": lambda a, b: b if a % 2 else a}
    updates |= {"Inc": lambda a, b: 0 if a >= b else a + 1, "Dec": lambda a, b: b if a == 0 or a > b else a - 1}
    for kind, update in updates.items():
        for scope in ("", "_block", "_system"):
            name, operands = f"atomic{kind}{scope}", "a | 1, b" if kind == "CAS" else "b"
            call = f"[&] {{ *cell = a; const uint64_t old = {name}(cell, {operands}); return old << 32 | *cell; }}()"
            yield Function(name, ULONG, (UINT,) * 2, lambda a, b, f=update: a << 32 | UINT.encode(f(a, b)), call=call)
