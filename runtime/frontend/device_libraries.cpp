#include "frontend/device_libraries.hpp"

#include <algorithm>
#include <array>

#include "core/error.hpp"
#include "frontend/device_shims.hpp"
#include "frontend/source_tree.hpp"

namespace jitops::frontend {
namespace {

// Names are written as for names_any().
struct Part {
  std::string_view header;
  std::string_view names;
};

constexpr std::array kGroupsParts{
    Part{
        "cooperative_groups.h",
        "thread_block_tile thread_group coalesced_* *_partition this_thread block_tile_memory invoke_one* this_cluster "
        "cluster_group barrier_arrive arrival_token"},
    Part{"cooperative_groups/reduce.h", "reduce reduce_*_async plus less greater bit_and bit_or bit_xor"},
    Part{"cooperative_groups/scan.h", "inclusive_scan* exclusive_scan*"},
    Part{"cooperative_groups/memcpy_async.h", "memcpy_async wait wait_prior"},
};

// NVRTC cannot compile cub/cub.cuh, and each of these takes time, so a kernel gets those that it names.
constexpr std::array kCubParts{
    Part{"cub/util_type.cuh",
         "Log2 PowerOfTwo Uninitialized NullType KeyValuePair DoubleBuffer Traits NumericTraits UnitWord CubVector"},
    Part{"cub/util_ptx.cuh", "ShuffleUp ShuffleDown ShuffleIndex WarpMask RowMajorTid MatchAny ThreadExit BFE"},
    Part{"cub/thread/thread_operators.cuh", "ArgMin ArgMax CastOp SwizzleScanOp ReduceBy* InequalityWrapper"},
    Part{"cub/thread/thread_load.cuh", "ThreadLoad CacheLoadModifier"},
    Part{"cub/thread/thread_store.cuh", "ThreadStore CacheStoreModifier"},
    Part{"cub/thread/thread_reduce.cuh", "ThreadReduce"},
    Part{"cub/thread/thread_search.cuh", "LowerBound UpperBound MergePathSearch"},
    Part{"cub/iterator/cache_modified_input_iterator.cuh", "CacheModifiedInputIterator"},
    Part{"cub/warp/warp_exchange.cuh", "WarpExchange*"},
    Part{"cub/warp/warp_load.cuh", "WarpLoad* WARP_LOAD_*"},
    Part{"cub/warp/warp_merge_sort.cuh", "WarpMergeSort"},
    Part{"cub/warp/warp_reduce.cuh", "WarpReduce"},
    Part{"cub/warp/warp_scan.cuh", "WarpScan"},
    Part{"cub/warp/warp_store.cuh", "WarpStore* WARP_STORE_*"},
    Part{"cub/block/block_adjacent_difference.cuh", "BlockAdjacentDifference"},
    Part{"cub/block/block_discontinuity.cuh", "BlockDiscontinuity"},
    Part{"cub/block/block_exchange.cuh", "BlockExchange"},
    Part{"cub/block/block_histogram.cuh", "BlockHistogram* BLOCK_HISTO_*"},
    Part{"cub/block/block_load.cuh", "BlockLoad* BLOCK_LOAD_* LoadDirect*"},
    Part{"cub/block/block_merge_sort.cuh", "BlockMergeSort"},
    Part{"cub/block/block_radix_rank.cuh", "BlockRadixRank*"},
    Part{"cub/block/block_radix_sort.cuh", "BlockRadixSort"},
    Part{"cub/block/block_raking_layout.cuh", "BlockRakingLayout"},
    Part{"cub/block/block_reduce.cuh", "BlockReduce BlockReduceAlgorithm BLOCK_REDUCE_*"},
    Part{"cub/block/block_run_length_decode.cuh", "BlockRunLengthDecode"},
    Part{"cub/block/block_scan.cuh", "BlockScan BlockScanAlgorithm BLOCK_SCAN_*"},
    Part{"cub/block/block_shuffle.cuh", "BlockShuffle"},
    Part{"cub/block/block_store.cuh", "BlockStore* BLOCK_STORE_* StoreDirect*"},
};

// curand_kernel.h includes these, and emulator/curand.cuh has what it wants of them.
constexpr std::array kEmptyForCurand{"nv/target", "cuda_runtime.h", "type_traits", "math.h",
                                     "memory.h",  "stdlib.h",       "string.h"};

std::string ours(std::string_view file) { return concat("#include \"", file, "\"\n"); }
std::string nvidias(std::string_view header) { return concat("#include <", header, ">\n"); }

class Libraries {
 public:
  Libraries(Tokens tokens, const Names& names, Machine machine) : names_(names), is_emulated_(machine.is_emulator()) {
    for (const Token& token : tokens) {
      if (token.kind == Token::Kind::include) included_.push_back(header_name(token.text));
    }
  }

  void add_to(Program& program) {
    if (uses("cooperative_groups", "cooperative_groups")) add_groups();
    if (uses("curand", "curand* skipahead*")) add_curand(program);
    if (uses("cub/", "cub CUB_*") || uses("ATen/cuda/cub", "cub")) add_cub();
    if (uses("cuda/std/", "cuda")) add_standard_library();
    if (uses("mma.h", "nvcuda")) add_matrices();
    if (!before_.empty() || is_wrapped_) {
      program.source.insert(0, concat(ours("shims/nvidia/before.cuh"), before_, ours("shims/nvidia/after.cuh")));
    }
    program.source += after_;
  }

 private:
  [[nodiscard]] bool uses(std::string_view header_start, std::string_view names) const {
    const auto is_it = [&](const std::string& header) { return header.starts_with(header_start); };
    return std::ranges::any_of(included_, is_it) && names_any(names_, names);
  }

  void refuse_in_emulator(std::string_view what) const {
    if (is_emulated_) fail(ErrorKind::unavailable, "the emulator cannot run ", what, ", so this kernel needs a GPU");
  }

  void add_groups() {
    std::string parts;
    for (const Part& part : kGroupsParts) {
      if (names_any(names_, part.names)) parts += nvidias(part.header);
    }
    if (names_any(names_, "this_cluster cluster_group")) refuse_in_emulator("cooperative groups' clusters");
    if (names_any(names_, "block_tile_memory")) refuse_in_emulator("tiles of more than 32 threads");
    if (names_any(names_, "barrier_arrive")) refuse_in_emulator("cooperative groups' barrier_arrive");
    // A function of the user's may be called reduce or wait, and CUDA's need a tile or a copy.
    if (!names_any(names_, kGroupsParts[0].names) && !names_.contains("memcpy_async")) {
      after_ += ours("shims/groups.h");
    } else if (is_emulated_) {
      after_ += ours("shims/tiles.h");
    } else {
      before_ += parts;
    }
  }

  void add_curand(Program& program) {
    if (!is_emulated_) {
      before_ += nvidias("curand_kernel.h");
      return;
    }
    if (names_any(names_, "curandStateMtgp32*")) refuse_in_emulator("cuRAND's MTGP32");
    for (const char* header : kEmptyForCurand) program.headers.push_back({header, ""});
    // For MTGP32, it declares these two with other types.
    after_ += concat(ours("emulator/curand.cuh"), "#define blockDim curand_block\n#define threadIdx curand_thread\n",
                     nvidias("curand_kernel.h"), "#undef blockDim\n#undef threadIdx\n");
  }

  void add_cub() {
    for (const Part& part : kCubParts) {
      if (!names_any(names_, part.names)) continue;
      refuse_in_emulator(concat("CUB's primitives (", part.header, ")"));
      // The others use it, and some forget to say so.
      if (before_.find("<cub/") == std::string::npos) before_ += nvidias("cub/thread/thread_operators.cuh");
      before_ += nvidias(part.header);
    }
    after_ += ours("shims/cub_basics.cuh");
  }

  void add_standard_library() {
    if (is_emulated_) {
      for (const char* file : {"std", "numeric_limits", "type_traits", "tuple", "functional"}) {
        after_ += ours(concat("shims/", file, ".cuh"));
      }
      after_ += "namespace cuda { namespace std = ::std; }\n";
      return;
    }
    for (const std::string& header : included_) {
      if (header.starts_with("cuda/std/")) before_ += nvidias(header);
    }
  }

  // It comes after the shims, since it is written in terms of halves.
  void add_matrices() {
    after_ += "namespace nvcuda::wmma {}\n";
    if (!names_any(names_, "fragment __float_to_tf32 layout_t row_major col_major matrix_a matrix_b")) return;
    refuse_in_emulator("mma.h");
    after_ += ours("shims/halves.cuh") + nvidias("mma.h");
    is_wrapped_ = true;
  }

  const Names& names_;
  bool is_emulated_;
  std::vector<std::string> included_;
  std::string before_, after_;
  bool is_wrapped_ = false;
};

}  // namespace

void include_libraries(Tokens tokens, const Names& names, Machine machine, Program& program) {
  Libraries(tokens, names, machine).add_to(program);
}

}  // namespace jitops::frontend
