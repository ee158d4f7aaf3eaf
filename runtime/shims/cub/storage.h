// The shared memory of CUB's primitives. Host code takes its size to ask for dynamic shared memory, so each is laid
// out as CUB lays it out. The bodies of kernels are gone by now, and nothing else of a primitive is needed.
#pragma once

#include <algorithm>
#include <type_traits>

// NOLINTBEGIN(*-identifier-naming): the names in cub are CUB's
namespace cub {

struct NullType {};

template <int kNumber>
struct Log2 {
  static constexpr int VALUE = kNumber <= 1 ? 0 : 32 - __builtin_clz(kNumber - 1);
};

template <int kNumber>
struct PowerOfTwo {
  static constexpr bool VALUE = (kNumber & (kNumber - 1)) == 0;
};

template <class T>
struct Uninitialized {
  alignas(std::min<size_t>(alignof(T), 16)) unsigned char storage[sizeof(T)];
  T& Alias() { return reinterpret_cast<T&>(*this); }
};

}  // namespace cub

namespace jitops::ext::cub_storage {

constexpr int warps(int threads) { return (threads + 31) / 32; }
constexpr bool is_power_of_two(int number) { return (number & (number - 1)) == 0; }

// One item in 32 is padding, where a thread's items would otherwise share a bank.
constexpr int padded(int tile, int items) { return tile + (items > 4 && is_power_of_two(items) ? tile / 32 : 0); }

using None = cub::NullType;

template <class T, int kCount, size_t kAlignment = 1>
struct alignas(std::max(kAlignment, alignof(T))) Items {
  cub::Uninitialized<T> items[kCount];
};

template <class... Parts>
struct Either {
  alignas(Parts...) unsigned char bytes[std::max({sizeof(Parts)...})];
};

template <class First, class Second, class Third = void>
struct Both {
  First first;
  Second second;
  Third third;
};
template <class First, class Second>
struct Both<First, Second> {
  First first;
  Second second;
};

template <class Parts>
struct Primitive {
  struct TempStorage : cub::Uninitialized<Parts> {};
};

// A power of two of lanes needs only shuffles.
template <class T, int kLanes, int kCells = kLanes + ((1 << cub::Log2<kLanes>::VALUE) / 2)>
using WarpScan = std::conditional_t<is_power_of_two(kLanes), None, Items<T, kCells>>;
template <class T, int kLanes, int kCells = kLanes + ((1 << cub::Log2<kLanes>::VALUE) / 2)>
using WarpReduce = std::conditional_t<is_power_of_two(kLanes), None, Both<Items<T, kCells>, Items<char, kCells>>>;
template <class T, int kLanes, int kItems>
using WarpExchange = Items<T, padded((kLanes * kItems) + 1, kItems)>;

template <class T, int kThreads, int kItems, bool kIsByWarp = false>
using Exchange = Items<T, padded((kIsByWarp ? std::min(kThreads, 32) : kThreads) * kItems, kItems), 16>;

template <class T, int kThreads, int kItems, bool kIsByWarp>
using CountedExchange = Both<Exchange<T, kThreads, kItems, kIsByWarp>, int>;

template <class T, int kThreads>
struct Raking {
  static constexpr int SHARED_ELEMENTS = kThreads;
  static constexpr int MAX_RAKING_THREADS = std::min(kThreads, 32);
  static constexpr int SEGMENT_LENGTH = warps(kThreads);
  static constexpr int RAKING_THREADS = (kThreads + SEGMENT_LENGTH - 1) / SEGMENT_LENGTH;
  static constexpr int USE_SEGMENT_PADDING = SEGMENT_LENGTH % 2 == 0 && SEGMENT_LENGTH > 2 ? 1 : 0;
  static constexpr int GRID_ELEMENTS = RAKING_THREADS * (SEGMENT_LENGTH + USE_SEGMENT_PADDING);
  static constexpr bool UNGUARDED = kThreads % RAKING_THREADS == 0;
  using TempStorage = Items<T, GRID_ELEMENTS, 16>;
};

template <class T, int kThreads>
using ReduceByWarps =
    Both<Items<WarpReduce<T, std::min(kThreads, 32)>, warps(kThreads)>, Items<T, warps(kThreads) + 1>>;
template <class T, int kThreads, class Grid = Raking<T, kThreads>>
using ReduceByRaking = Either<WarpReduce<T, Grid::RAKING_THREADS>, typename Grid::TempStorage>;
template <class T, int kThreads>
using ReduceInAnyOrder =
    Either<Both<None, typename Raking<T, std::max(1, kThreads - 32)>::TempStorage>, ReduceByRaking<T, kThreads>>;

template <class T, int kThreads, class Grid = Raking<T, kThreads>>
using ScanByRaking = Both<WarpScan<T, Grid::RAKING_THREADS>, typename Grid::TempStorage, Items<T, 1>>;
template <class T, int kThreads>
using ScanByWarps = Items<Both<Items<T, warps(kThreads)>, Items<None, warps(kThreads)>, Items<T, 1>>, 1, 32>;
template <class T, int kThreads, bool kIsByWarps>
using Scan = cub::Uninitialized<
    std::conditional_t<kIsByWarps && kThreads % 32 == 0, ScanByWarps<T, kThreads>, ScanByRaking<T, kThreads>>>;

// Each thread has a counter for every pair of digits, and one to spare.
template <int kThreads, int kBits, bool kIsByWarps>
using RadixRank =
    Items<Both<Items<unsigned, ((1 << (kBits - 1)) + 1) * kThreads>, Scan<unsigned, kThreads, kIsByWarps>>, 1, 16>;

}  // namespace jitops::ext::cub_storage
// NOLINTEND(*-identifier-naming)
