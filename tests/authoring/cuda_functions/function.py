"""One function's description, and the kernel that calls many."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

import torch

from support.number_formats import LL, Pair

SAMPLES = 32
_LETTERS = "abcd"
_HEAD = """\
#include <cuda_bf16.h>
#include <cuda_fp16.h>

template <class T> __device__ T take(const long long& word) {
  T value;
  memcpy(&value, &word, sizeof value);
  return value;
}
template <class Expected, class T> __device__ void give(long long& word, T value) {
  static_assert(std::is_same<Expected, T>::value, "the result has another type than in CUDA");
  // Stored whole: ptxas 13.0 turns a one-byte store of a half's low byte into a conversion, under nvcc too.
  unsigned long long bits = 0;
  memcpy(&bits, &value, sizeof value);
  word = bits;
}
"""


@dataclass(frozen=True)
class Function:
    name: str
    result: object
    parameters: tuple
    definition: Callable  # its value is rounded to the result's type, in `mode`
    mode: str = "rn"
    tolerance: float = 0
    draw: Callable | None = None  # makes the arguments from a Random, where not every value will do
    call: str = ""  # an expression in a, b, c and d, if not the plain call

    def arguments(self):
        random = Random(self.name)
        if self.draw is None:
            return [[each.sample(random) for each in self.parameters] for _ in range(SAMPLES)]
        drawn = (zip(self.parameters, self.draw(random), strict=False) for _ in range(SAMPLES))
        return [[each.rounded(value) for each, value in row] for row in drawn]

    def statement(self, index):
        letters = _LETTERS[: len(self.parameters)]
        declarations = "".join(
            f"const auto {letter} = take<{each.name}>(in[{index}][{place}]); "
            for place, (letter, each) in enumerate(zip(letters, self.parameters, strict=True))
        )
        call = self.call or f"{self.name}({', '.join(letters)})"
        return f"  {{ {declarations}give<{self.result.name}>(out[{index}], {call}); }}"

    def fault(self, arguments, word):
        got, expected = self.result.decode(word), self.result.rounded(self.definition(*arguments), self.mode)
        lanes = zip(got, expected, strict=True) if isinstance(self.result, Pair) else [(got, expected)]
        if all(self._agree(*lane) for lane in lanes):
            return None
        return f"{self.result.name} {self.call or self.name} of {arguments} is {got}, not {expected}"

    def _agree(self, got, expected):
        if self.tolerance:
            return math.isclose(got, expected, rel_tol=self.tolerance, abs_tol=self.tolerance)
        return got == expected or (math.isnan(got) and math.isnan(expected))


def between(low, high):
    return lambda random: [random.uniform(low, high) for _ in _LETTERS]


def kernel_source(name, functions):
    """A thread has one sample of every function's arguments, each in a word of its own."""
    lines = [
        f"__global__ void {name}(const long long* arguments, long long* results, int* cells) {{",
        f"  const auto* in = reinterpret_cast<const long long (*)[4]>(arguments) + threadIdx.x * {len(functions)};",
        f"  long long* out = results + threadIdx.x * {len(functions)};",
        "  unsigned* cell = reinterpret_cast<unsigned*>(cells) + threadIdx.x;",
    ]
    return _HEAD + "\n".join([*lines, *(each.statement(index) for index, each in enumerate(functions)), "}\n"])


def faults(kernel, functions, device):
    """Runs the kernel, and describes each function's first wrong result."""
    given = [each.arguments() for each in functions]
    words = [
        [[*(LL.decode(kind.encode(value)) for kind, value in zip(each.parameters, row, strict=True)), 0, 0, 0][:4]
         for row in rows]
        for each, rows in zip(functions, given, strict=True)
    ]  # fmt: skip
    results = torch.zeros(SAMPLES, len(functions), dtype=torch.int64, device=device)
    cells = torch.zeros(SAMPLES, dtype=torch.int32, device=device)
    kernel[1, SAMPLES](torch.tensor(words, device=device).transpose(0, 1).contiguous(), results, cells)
    columns = zip(functions, given, results.T.tolist(), strict=True)
    firsts = (next(filter(None, map(each.fault, rows, column)), None) for each, rows, column in columns)
    return list(filter(None, firsts))
