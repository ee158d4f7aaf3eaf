// CUB's block and warp primitives, as host code sees them. Kernels get NVIDIA's.
#pragma once

#include "shims/cub/storage.h"
#include "shims/cuda.h"

// NOLINTBEGIN(*-identifier-naming, *-enum-size, *-use-enum-class, *-macro-parentheses): the names are CUB's
// clang-format off
#define JITOPS_STORAGE(...) jitops::ext::cub_storage::__VA_ARGS__
#define JITOPS_PRIMITIVE(Name, ...) struct Name : jitops::ext::cub_storage::Primitive<__VA_ARGS__> {};
#define JITOPS_BLOCK_SHAPE int kY = 1, int kZ = 1, int kArch = 0

// Loads and stores need memory only to transpose.
#define JITOPS_TRANSFER(Verb, VERB, Memory)                                                                           \
  enum Block##Verb##Algorithm {                                                                                       \
    BLOCK_##VERB##_DIRECT, BLOCK_##VERB##_STRIPED, BLOCK_##VERB##_VECTORIZE, BLOCK_##VERB##_TRANSPOSE,                \
    BLOCK_##VERB##_WARP_TRANSPOSE, BLOCK_##VERB##_WARP_TRANSPOSE_TIMESLICED                                           \
  };                                                                                                                  \
  template <class T, int kX, int kItems, Block##Verb##Algorithm kWay = BLOCK_##VERB##_DIRECT, JITOPS_BLOCK_SHAPE>     \
  JITOPS_PRIMITIVE(Block##Verb, std::conditional_t<(kWay < BLOCK_##VERB##_TRANSPOSE), NullType,                       \
      JITOPS_STORAGE(Memory<T, kX * kY * kZ, kItems, kWay == BLOCK_##VERB##_WARP_TRANSPOSE_TIMESLICED>)>)             \
  enum Warp##Verb##Algorithm {                                                                                        \
    WARP_##VERB##_DIRECT, WARP_##VERB##_STRIPED, WARP_##VERB##_VECTORIZE, WARP_##VERB##_TRANSPOSE                     \
  };                                                                                                                  \
  template <class T, int kItems, Warp##Verb##Algorithm kWay = WARP_##VERB##_DIRECT, int kLanes = 32, int kArch = 0>   \
  JITOPS_PRIMITIVE(Warp##Verb, std::conditional_t<kWay != WARP_##VERB##_TRANSPOSE, NullType,                          \
      JITOPS_STORAGE(WarpExchange<T, kLanes, kItems>)>)

namespace cub {

JITOPS_TRANSFER(Load, LOAD, Exchange)
JITOPS_TRANSFER(Store, STORE, CountedExchange)

template <class T, int kLanes = 32, int kArch = 0>
JITOPS_PRIMITIVE(WarpScan, JITOPS_STORAGE(WarpScan<T, kLanes>))
template <class T, int kLanes = 32, int kArch = 0>
JITOPS_PRIMITIVE(WarpReduce, JITOPS_STORAGE(WarpReduce<T, kLanes>))
template <class T, int kItems, int kLanes = 32>
JITOPS_PRIMITIVE(WarpExchange, JITOPS_STORAGE(WarpExchange<T, kLanes, kItems>))
template <class Key, int kItems, int kLanes = 32, class Value = NullType, int kArch = 0>
JITOPS_PRIMITIVE(WarpMergeSort, JITOPS_STORAGE(Items<JITOPS_STORAGE(Either<Key, Value>), (kLanes * kItems) + 1>))

template <class T, int kThreads, int kArch = 0>
struct BlockRakingLayout : JITOPS_STORAGE(Raking<T, kThreads>) {};
template <class T, int kX, int kItems, bool kIsByWarp = false, JITOPS_BLOCK_SHAPE>
JITOPS_PRIMITIVE(BlockExchange, JITOPS_STORAGE(Exchange<T, kX * kY * kZ, kItems, kIsByWarp>))
template <class T, int kX, JITOPS_BLOCK_SHAPE>
JITOPS_PRIMITIVE(BlockShuffle, JITOPS_STORAGE(Items<T, kX * kY * kZ>))
template <class T, int kX, JITOPS_BLOCK_SHAPE>
JITOPS_PRIMITIVE(BlockDiscontinuity, JITOPS_STORAGE(Items<T, 2 * kX * kY * kZ>))
template <class T, int kX, JITOPS_BLOCK_SHAPE>
JITOPS_PRIMITIVE(BlockAdjacentDifference, JITOPS_STORAGE(Items<T, 2 * kX * kY * kZ>))
template <class Key, int kX, int kItems, class Value = NullType, int kY = 1, int kZ = 1>
JITOPS_PRIMITIVE(BlockMergeSort, JITOPS_STORAGE(Items<JITOPS_STORAGE(Either<Key, Value>), (kX * kY * kZ * kItems) + 1>))

enum BlockReduceAlgorithm { BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY, BLOCK_REDUCE_RAKING, BLOCK_REDUCE_WARP_REDUCTIONS };
template <class T, int kX, BlockReduceAlgorithm kWay = BLOCK_REDUCE_WARP_REDUCTIONS, JITOPS_BLOCK_SHAPE>
JITOPS_PRIMITIVE(BlockReduce,
    std::conditional_t<kWay == BLOCK_REDUCE_WARP_REDUCTIONS, JITOPS_STORAGE(ReduceByWarps<T, kX * kY * kZ>),
    std::conditional_t<kWay == BLOCK_REDUCE_RAKING, JITOPS_STORAGE(ReduceByRaking<T, kX * kY * kZ>),
                       JITOPS_STORAGE(ReduceInAnyOrder<T, kX * kY * kZ>)>>)

enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };
template <class T, int kX, BlockScanAlgorithm kWay = BLOCK_SCAN_RAKING, JITOPS_BLOCK_SHAPE>
JITOPS_PRIMITIVE(BlockScan, JITOPS_STORAGE(Scan<T, kX * kY * kZ, kWay == BLOCK_SCAN_WARP_SCANS>))

template <class Key, int kX, int kItems, class Value = NullType, int kBits = 4, bool kMemoizes = true,
          BlockScanAlgorithm kWay = BLOCK_SCAN_WARP_SCANS, cudaSharedMemConfig kBanks = cudaSharedMemBankSizeFourByte,
          JITOPS_BLOCK_SHAPE>
JITOPS_PRIMITIVE(BlockRadixSort, JITOPS_STORAGE(Either<
    std::enable_if_t<kBanks != cudaSharedMemBankSizeEightByte,
                     JITOPS_STORAGE(RadixRank<kX * kY * kZ, kBits, kWay == BLOCK_SCAN_WARP_SCANS>)>,
    JITOPS_STORAGE(Exchange<Key, kX * kY * kZ, kItems>), JITOPS_STORAGE(Exchange<Value, kX * kY * kZ, kItems>)>))

// Host code can name these, and cannot take the size of their memory.
enum BlockHistogramAlgorithm { BLOCK_HISTO_SORT, BLOCK_HISTO_ATOMIC };
template <class T, int kX, int kItems, int kBins, BlockHistogramAlgorithm kWay = BLOCK_HISTO_SORT, JITOPS_BLOCK_SHAPE>
struct BlockHistogram { struct TempStorage; };
template <class T, int kX, int kRuns, int kItems, class Offset = unsigned, int kY = 1, int kZ = 1>
struct BlockRunLengthDecode { struct TempStorage; };

enum CacheLoadModifier { LOAD_DEFAULT, LOAD_CA, LOAD_CG, LOAD_CS, LOAD_CV, LOAD_LDG, LOAD_VOLATILE };
enum CacheStoreModifier { STORE_DEFAULT, STORE_WB, STORE_CG, STORE_CS, STORE_WT, STORE_VOLATILE };
template <int kValue> struct Int2Type { static constexpr int VALUE = kValue; };
template <class A, class B> constexpr A DivideAndRoundUp(A a, B b) { return (a / b) + (a % b != 0 ? 1 : 0); }

// The initialisers of device classes' members stay in the host's half. None of these is defined.
unsigned LaneId();
int RowMajorTid(int along_x, int along_y, int along_z);
template <int kLanes, int kArch = 0> unsigned WarpMask(unsigned warp);

}  // namespace cub

#undef JITOPS_STORAGE
#undef JITOPS_PRIMITIVE
#undef JITOPS_BLOCK_SHAPE
#undef JITOPS_TRANSFER
// clang-format on
// NOLINTEND(*-identifier-naming, *-enum-size, *-use-enum-class, *-macro-parentheses)
