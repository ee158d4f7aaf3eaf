// CUDA's SIMD intrinsics, which work on the two halves or four bytes of a word.
#pragma once

#ifdef JITOPS_EMULATOR
#include "common/basics.cuh"
#include "emulator/maths.cuh"

namespace jitops::kernels::emulator {

// `operation` takes two lanes as ints, and a function that saturates.
template <int kLanes, bool kIsSigned, bool kSums = false, class Operation>
unsigned by_lane(unsigned a, unsigned b, Operation operation) {
  constexpr int kBits = 32 / kLanes;
  constexpr int kMask = (1 << kBits) - 1;
  constexpr int kLowest = kIsSigned ? -(1 << (kBits - 1)) : 0;
  unsigned result = 0;
  for (int shift = 0; shift < 32; shift += kBits) {
    const auto lane_of = [&](unsigned word) { return static_cast<int>(((word >> shift) - kLowest) & kMask) + kLowest; };
    const auto saturate = [](int value) { return smaller(larger(value, kLowest), kLowest + kMask); };
    const unsigned lane = operation(lane_of(a), lane_of(b), saturate) & kMask;
    result += kSums ? lane : lane << shift;
  }
  return result;
}

}  // namespace jitops::kernels::emulator

// NOLINTBEGIN(*-identifier-naming, *-reserved-identifier, *-macro-parentheses, *-implicit-bool-*): the names are CUDA's
// clang-format off
#define JITOPS_SIMD_OF(lanes, name, is_signed, sums, result, second, ...)                                             \
  template <int = 0> unsigned __v##name##lanes(__VA_ARGS__) {                                                         \
    return jitops::kernels::emulator::by_lane<lanes, is_signed, sums>(x, second, []([[maybe_unused]] int a,           \
        [[maybe_unused]] int b, [[maybe_unused]] auto saturate) -> int { return result; });                           \
  }
#define JITOPS_SIMD_ONE(name, result) \
  JITOPS_SIMD_OF(2, name, true, false, result, 0, unsigned x) \
  JITOPS_SIMD_OF(4, name, true, false, result, 0, unsigned x)
#define JITOPS_SIMD(name, is_signed, sums, result)                            \
  JITOPS_SIMD_OF(2, name, is_signed, sums, result, y, unsigned x, unsigned y) \
  JITOPS_SIMD_OF(4, name, is_signed, sums, result, y, unsigned x, unsigned y)
#define JITOPS_SIMD_BOTH(name, result) \
  JITOPS_SIMD(name##s, true, false, result) JITOPS_SIMD(name##u, false, false, result)
#define JITOPS_SIMD_ORDER(name, sign) JITOPS_SIMD_BOTH(cmp##name, -(a sign b)) JITOPS_SIMD_BOTH(set##name, a sign b)

JITOPS_SIMD_ONE(abs, abs(a)) JITOPS_SIMD_ONE(absss, saturate(abs(a)))
JITOPS_SIMD_ONE(neg, -a) JITOPS_SIMD_ONE(negss, saturate(-a))
JITOPS_SIMD(add, false, false, a + b) JITOPS_SIMD(sub, false, false, a - b)
JITOPS_SIMD(addss, true, false, saturate(a + b)) JITOPS_SIMD(addus, false, false, saturate(a + b))
JITOPS_SIMD(subss, true, false, saturate(a - b)) JITOPS_SIMD(subus, false, false, saturate(a - b))
JITOPS_SIMD(haddu, false, false, (a + b) / 2) JITOPS_SIMD_BOTH(avg, (a + b + (a + b < 0 ? -1 : 1)) / 2)
JITOPS_SIMD(sads, true, true, abs(a - b)) JITOPS_SIMD(sadu, false, true, abs(a - b))
JITOPS_SIMD_BOTH(absdiff, abs(a - b)) JITOPS_SIMD_BOTH(min, min(a, b)) JITOPS_SIMD_BOTH(max, max(a, b))
JITOPS_SIMD(cmpeq, false, false, -(a == b)) JITOPS_SIMD(seteq, false, false, a == b)
JITOPS_SIMD(cmpne, false, false, -(a != b)) JITOPS_SIMD(setne, false, false, a != b)
JITOPS_SIMD_ORDER(lt, <) JITOPS_SIMD_ORDER(le, <=) JITOPS_SIMD_ORDER(gt, >) JITOPS_SIMD_ORDER(ge, >=)
// clang-format on
// NOLINTEND(*-identifier-naming, *-reserved-identifier, *-macro-parentheses, *-implicit-bool-*)
#endif
