"""CUDA's number types, worked out with exact fractions: their rounding, their bits, and values that tell them apart."""

import math
import struct
from dataclasses import dataclass
from fractions import Fraction

TO_WHOLE = {"rn": round, "rz": math.trunc, "rd": math.floor, "ru": math.ceil}
_REALS = (0.5, 1.5, 2.5, 1 / 3, 0.7, 3, 1e-6, 100.25, 1000.7, 40000.3, 7e4, 3e9, 5e9, 1e19, 2e19)


@dataclass(frozen=True)
class Whole:
    name: str
    bits: int
    is_signed: bool = True

    @property
    def lowest(self):
        return -(2 ** (self.bits - 1)) if self.is_signed else 0

    def decode(self, word):
        return (word - self.lowest) % 2**self.bits + self.lowest

    def encode(self, value):
        return value % 2**self.bits

    def rounded(self, value, mode="rn"):
        """Whole numbers wrap, and real ones saturate."""
        if isinstance(value, int):
            return self.decode(value)
        return min(max(TO_WHOLE[mode](value), self.lowest), self.lowest + 2**self.bits - 1)

    def sample(self, random):
        """Any bits, a small number, or bytes at the edges of their range."""
        edges = int.from_bytes(bytes(random.choices([0, 1, 127, 128, 255], k=8)), "little")
        return self.decode(random.choice([random.getrandbits(64), random.randint(-3, 40), edges]))


@dataclass(frozen=True)
class Real:
    name: str
    bits: int
    digits: int
    highest_power: int

    @property
    def step(self):
        return 2.0 ** (1 - self.digits)

    @property
    def largest(self):
        return math.ldexp(2 - self.step, self.highest_power)

    @property
    def _wider(self):
        """struct's letter for it, and the bits that it lacks of that: bfloat16 is the top half of a float."""
        return {11: ("<e", 0), 8: ("<f", 16), 24: ("<f", 0), 53: ("<d", 0)}[self.digits]

    def decode(self, word):
        letter, cut = self._wider
        return struct.unpack_from(letter, (word % 2**self.bits << cut).to_bytes(8, "little"))[0]

    def encode(self, value):
        letter, cut = self._wider
        return int.from_bytes(struct.pack(letter, value), "little") >> cut

    def rounded(self, value, mode="rn"):
        if value == 0 or not math.isfinite(value):
            return float(value)
        exact = Fraction(value)
        power = abs(exact.numerator).bit_length() - exact.denominator.bit_length()
        power -= abs(exact) < Fraction(2) ** power
        unit = Fraction(2) ** (max(power, 1 - self.highest_power) + 1 - self.digits)
        result = float(TO_WHOLE[mode](exact / unit) * unit)
        if abs(result) <= self.largest:
            return result
        is_outwards = mode in ("rn", "ru" if result > 0 else "rd")
        return math.copysign(math.inf if is_outwards else self.largest, result)

    def sample(self, random):
        return self.rounded(random.choice(_REALS) * random.choice((1, -1)), "rz")


@dataclass(frozen=True)
class Pair:
    name: str
    lane: Real

    def decode(self, word):
        return self.lane.decode(word), self.lane.decode(word >> self.lane.bits)

    def encode(self, value):
        return self.lane.encode(value[0]) | self.lane.encode(value[1]) << self.lane.bits

    def rounded(self, value, mode="rn"):
        return tuple(self.lane.rounded(each, mode) for each in value)

    def sample(self, random):
        return self.lane.sample(random), self.lane.sample(random)


BOOL = Whole("bool", 8, False)
CHAR, UCHAR = Whole("signed char", 8), Whole("unsigned char", 8, False)
SHORT, USHORT = Whole("short", 16), Whole("unsigned short", 16, False)
INT, UINT = Whole("int", 32), Whole("unsigned", 32, False)
LONG, ULONG = Whole("long", 64), Whole("unsigned long", 64, False)
LL, ULL = Whole("long long", 64), Whole("unsigned long long", 64, False)
HALF, BFLOAT16 = Real("__half", 16, 11, 15), Real("__nv_bfloat16", 16, 8, 127)
FLOAT, DOUBLE = Real("float", 32, 24, 127), Real("double", 64, 53, 1023)
HALF2, BFLOAT162, FLOAT2 = Pair("__half2", HALF), Pair("__nv_bfloat162", BFLOAT16), Pair("float2", FLOAT)
