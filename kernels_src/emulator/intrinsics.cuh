// The rest of CUDA's keywords, and its functions for memory, warps and blocks, for users' kernels on a host compiler.
// Most are templates, so that a user's function of the same signature goes first.
#pragma once

#include "emulator/builtins.cuh"
#include "shims/basics.h"

// NOLINTBEGIN(*-identifier-naming, *-reserved-identifier, *-macro-parentheses, *-std-namespace-*, *-new-delete-*)
#define __CUDACC__ 1
#define __host__
#define __constant__
#define __managed__
#define __grid_constant__
#define __forceinline__
#define __noinline__
#define __maxnreg__(registers)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define __builtin_assume(condition) void()
#define assert(condition) \
  ((condition) ? void() : ::jitops::kernels::emulator::machine->trap("an assertion failed: " #condition))

extern "C" int printf(const char* format, ...);
extern "C" void* memcpy(void* to, const void* from, size_t bytes) noexcept;
extern "C" void* memset(void* to, int value, size_t bytes) noexcept;
extern "C" void* malloc(size_t bytes) noexcept;
extern "C" void free(void* memory) noexcept;
using cudaStream_t = struct CUstream_st*;
using clock_t = int64_t;
extern "C" clock_t clock() noexcept;

inline void* operator new(size_t /*bytes*/, void* place) noexcept { return place; }
inline void* operator new[](size_t /*bytes*/, void* place) noexcept { return place; }

// What NVRTC has of the standard library.
namespace std {

template <class T>
class initializer_list {
 public:
  using value_type = T;
  constexpr initializer_list() = default;
  [[nodiscard]] constexpr size_t size() const { return size_; }
  [[nodiscard]] constexpr const T* begin() const { return items_; }
  [[nodiscard]] constexpr const T* end() const { return items_ + size_; }

 private:
  constexpr initializer_list(const T* items, size_t size) : items_(items), size_(size) {}
  const T* items_ = nullptr;
  size_t size_ = 0;
};

template <class T>
struct Referred : jitops::shared::Enabled<true, T> {};
template <class T>
struct Referred<T&> : Referred<T> {};

template <class T>
constexpr typename Referred<T>::Type&& move(T&& value) noexcept {
  return static_cast<typename Referred<T>::Type&&>(value);
}

template <class T, class Given>
constexpr T&& forward(Given&& value) noexcept {
  return static_cast<T&&>(value);
}

}  // namespace std

inline constexpr int warpSize = 32;

inline void __trap() { jitops::kernels::emulator::machine->trap("the kernel called __trap()"); }
inline void __brkpt() { jitops::kernels::emulator::machine->trap("the kernel called __brkpt()"); }
inline long long clock64() { return clock(); }
inline void __nanosleep(unsigned /*at_most*/) {}
inline void __threadfence_block() { __threadfence(); }
inline void __threadfence_system() { __threadfence(); }

JITOPS_UNWATCHED inline int __syncthreads_count(bool vote) {
  static int votes;
  votes = 0;
  __syncthreads();
  votes += vote ? 1 : 0;
  __syncthreads();
  const int total = votes;
  __syncthreads();
  return total;
}
inline int __syncthreads_or(bool vote) { return __syncthreads_count(vote) > 0 ? 1 : 0; }
inline int __syncthreads_and(bool vote) { return __syncthreads_count(!vote) == 0 ? 1 : 0; }

inline int __any_sync(unsigned lanes, bool vote) { return __ballot_sync(lanes, vote) != 0 ? 1 : 0; }
inline int __all_sync(unsigned lanes, bool vote) { return __ballot_sync(lanes, !vote) == 0 ? 1 : 0; }
inline int __uni_sync(unsigned lanes, bool vote) { return __all_sync(lanes, vote) | __all_sync(lanes, !vote); }

// The lanes that have not finished. Which of them a GPU would group is unknown once they diverge, so that is an error.
inline unsigned __activemask(unsigned line = __builtin_LINE()) {
  const auto* lines = jitops::kernels::emulator::exchange(~0U, line);
  unsigned active = 0;
  for (unsigned lane = 0; lane < 32; ++lane) {
    if (lines[lane] == 0) continue;
    if (lines[lane] != line) {
      jitops::kernels::emulator::machine->trap(
          "the emulator cannot run a warp function with no mask in a divided warp");
    }
    active |= 1U << lane;
  }
  return active;
}

template <class T>
unsigned __match_any_sync(unsigned lanes, T value) {
  const unsigned present = __ballot_sync(lanes, true);
  jitops::kernels::emulator::Word word = 0;
  __builtin_memcpy(&word, &value, sizeof value);
  const auto* words = jitops::kernels::emulator::exchange(lanes, word);
  unsigned same = 0;
  for (unsigned lane = 0; lane < 32; ++lane) same |= (words[lane] == word ? 1U : 0U) << lane;
  return same & present;
}

template <class T>
unsigned __match_all_sync(unsigned lanes, T value, int* all_match) {
  *all_match = __match_any_sync(lanes, value) == __ballot_sync(lanes, true) ? 1 : 0;
  return *all_match != 0 ? lanes : 0;
}

#define JITOPS_WARP_REDUCTION(name, ...)                                                             \
  template <class T>                                                                                 \
  auto __reduce_##name##_sync(unsigned lanes, T value) {                                             \
    const unsigned others = __ballot_sync(lanes, true) & ~(1U << jitops::kernels::emulator::lane()); \
    const auto* words = jitops::kernels::emulator::exchange(lanes, value);                           \
    auto total = +value;                                                                             \
    for (unsigned rest = others; rest != 0; rest &= rest - 1) {                                      \
      const auto next = static_cast<decltype(total)>(words[__builtin_ctz(rest)]);                    \
      total = __VA_ARGS__;                                                                           \
    }                                                                                                \
    return total;                                                                                    \
  }

JITOPS_WARP_REDUCTION(add, 0U + total + next)
JITOPS_WARP_REDUCTION(min, next < total ? next : total)
JITOPS_WARP_REDUCTION(max, total < next ? next : total)
JITOPS_WARP_REDUCTION(and, (total & next))
JITOPS_WARP_REDUCTION(or, total | next)
JITOPS_WARP_REDUCTION(xor, total ^ next)

// clang-format off
#define JITOPS_LOAD(name) template <class T> T name(const T* address) { return *address; }
#define JITOPS_STORE(name) template <class T, class Value = T> void name(T* address, Value value) { *address = value; }
JITOPS_LOAD(__ldg) JITOPS_LOAD(__ldca) JITOPS_LOAD(__ldcg) JITOPS_LOAD(__ldcs) JITOPS_LOAD(__ldlu) JITOPS_LOAD(__ldcv)
JITOPS_STORE(__stwb) JITOPS_STORE(__stcg) JITOPS_STORE(__stcs) JITOPS_STORE(__stwt)

JITOPS_ATOMIC(atomicSub, old - value)
JITOPS_ATOMIC(atomicAnd, old & value)
JITOPS_ATOMIC(atomicXor, old ^ value)
JITOPS_ATOMIC(atomicMin, value < old ? value : old)
JITOPS_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
JITOPS_ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)

template <int = 0>
float2 atomicAdd(float2* to, float2 value) { return {atomicAdd(&to->x, value.x), atomicAdd(&to->y, value.y)}; }

template <int = 0>
float4 atomicAdd(float4* to, float4 value) {
  return {atomicAdd(&to->x, value.x), atomicAdd(&to->y, value.y), atomicAdd(&to->z, value.z),
          atomicAdd(&to->w, value.w)};
}

#define JITOPS_SCOPES(name)                                                                                          \
  template <class T, class... Values> T name##_block(T* to, Values... values) { return name(to, values...); }        \
  template <class T, class... Values> T name##_system(T* to, Values... values) { return name(to, values...); }
JITOPS_SCOPES(atomicAdd) JITOPS_SCOPES(atomicSub) JITOPS_SCOPES(atomicExch) JITOPS_SCOPES(atomicMin)
JITOPS_SCOPES(atomicMax) JITOPS_SCOPES(atomicInc) JITOPS_SCOPES(atomicDec) JITOPS_SCOPES(atomicCAS)
JITOPS_SCOPES(atomicAnd) JITOPS_SCOPES(atomicOr) JITOPS_SCOPES(atomicXor)
    // clang-format on
    // NOLINTEND(*-identifier-naming, *-reserved-identifier, *-macro-parentheses, *-std-namespace-*, *-new-delete-*)
