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

// For the dynamic-programming functions, whose lanes are a whole word or its halves. A sum wraps within its lane.
template <class Lane, class Operation>
unsigned by_lane_of_three(unsigned a, unsigned b, unsigned c, Operation operation) {
  constexpr int kBits = 8 * sizeof(Lane);
  unsigned result = 0;
  for (int shift = 0; shift < 32; shift += kBits) {
    const auto lane_of = [&](unsigned word) { return static_cast<Lane>(word >> shift); };
    const unsigned lane = operation(lane_of(a), lane_of(b), lane_of(c), lane_of((a >> shift << shift) + b));
    result |= (lane & (~0U >> (32 - kBits))) << shift;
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

#define JITOPS_DPX(name, Word, Lane, result, third, ...)                                                              \
  template <int = 0> Word __vi##name(Word x, Word y __VA_ARGS__) {                                                    \
    return jitops::kernels::emulator::by_lane_of_three<Lane>(x, y, third, []([[maybe_unused]] Lane a,                 \
        [[maybe_unused]] Lane b, [[maybe_unused]] Lane c, [[maybe_unused]] Lane sum) { return result; });             \
  }
#define JITOPS_DPX_OF_THREE(name, Word, Lane, result) JITOPS_DPX(name, Word, Lane, result, z, , Word z)
#define JITOPS_DPX_PLAIN(best, kind, Word, Lane)                                                                      \
  JITOPS_DPX_OF_THREE(best##3_##kind, Word, Lane, best(best(+a, +b), +c))                                             \
  JITOPS_DPX_OF_THREE(add##best##_##kind, Word, Lane, best(+sum, +c))
#define JITOPS_DPX_RELU(best, kind, Word, Lane)                                                                       \
  JITOPS_DPX(best##_##kind##_relu, Word, Lane, max(best(+a, +b), 0), 0, )                                             \
  JITOPS_DPX_OF_THREE(best##3_##kind##_relu, Word, Lane, max(best(best(+a, +b), +c), 0))                              \
  JITOPS_DPX_OF_THREE(add##best##_##kind##_relu, Word, Lane, max(best(+sum, +c), 0))
// These also tell, for each lane, whether the first operand was taken.
#define JITOPS_DPX_TELLING(best, sign, Word)                                                                          \
  template <int = 0> Word __vib##best##_##sign##32(Word a, Word b, bool* is_first) {                                  \
    *is_first = best(a, b) == a;                                                                                      \
    return best(a, b);                                                                                                \
  }                                                                                                                   \
  template <int = 0> unsigned __vib##best##_##sign##16x2(unsigned a, unsigned b, bool* high, bool* low) {             \
    const unsigned result = __v##best##sign##2(a, b);                                                                 \
    *high = (result ^ a) >> 16 == 0;                                                                                  \
    *low = (result ^ a) << 16 == 0;                                                                                   \
    return result;                                                                                                    \
  }
#define JITOPS_DPX_ALL(best)                                                                                          \
  JITOPS_DPX_PLAIN(best, s32, int, int) JITOPS_DPX_PLAIN(best, s16x2, unsigned, int16_t)                              \
  JITOPS_DPX_PLAIN(best, u32, unsigned, unsigned) JITOPS_DPX_PLAIN(best, u16x2, unsigned, uint16_t)                   \
  JITOPS_DPX_RELU(best, s32, int, int) JITOPS_DPX_RELU(best, s16x2, unsigned, int16_t)                                \
  JITOPS_DPX_TELLING(best, s, int) JITOPS_DPX_TELLING(best, u, unsigned)

JITOPS_DPX_ALL(min) JITOPS_DPX_ALL(max)
// clang-format on
// NOLINTEND(*-identifier-naming, *-reserved-identifier, *-macro-parentheses, *-implicit-bool-*)
#endif
