// Cooperative groups' block and grid. A kernel that uses no other group gets these on a GPU too, since NVIDIA's header
// takes a second to compile.
#pragma once

#include "shims/basics.h"
#include "shims/vector_types.h"

// NOLINTBEGIN(*-identifier-naming): the names are CUDA's
namespace cooperative_groups {

struct thread_block {
  static void sync() { __syncthreads(); }
  static unsigned thread_rank() { return threadIdx.x + (blockDim.x * (threadIdx.y + (blockDim.y * threadIdx.z))); }
  static unsigned num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
  static unsigned size() { return num_threads(); }
  static dim3 group_index() { return {blockIdx.x, blockIdx.y, blockIdx.z}; }
  static dim3 thread_index() { return {threadIdx.x, threadIdx.y, threadIdx.z}; }
  static dim3 dim_threads() { return {blockDim.x, blockDim.y, blockDim.z}; }
  static dim3 group_dim() { return dim_threads(); }
};

struct grid_group {
  using Count = unsigned long long;

  static bool is_valid() { return false; }
  static void sync() {
    jitops::kernels::fail_assertion("a grid's sync() needs a cooperative launch, which jitops lacks",
                                    "cooperative_groups.h", 0);
  }
  static Count block_rank() { return blockIdx.x + (gridDim.x * (blockIdx.y + (Count{gridDim.y} * blockIdx.z))); }
  static Count thread_rank() { return (block_rank() * thread_block::size()) + thread_block::thread_rank(); }
  static Count num_blocks() { return Count{gridDim.x} * gridDim.y * gridDim.z; }
  static Count num_threads() { return num_blocks() * thread_block::size(); }
  static Count size() { return num_threads(); }
  static dim3 block_index() { return thread_block::group_index(); }
  static dim3 dim_blocks() { return {gridDim.x, gridDim.y, gridDim.z}; }
  static dim3 group_dim() { return dim_blocks(); }
  static dim3 dim_threads() { return {gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z}; }
  static dim3 thread_index() {
    return {(blockIdx.x * blockDim.x) + threadIdx.x, (blockIdx.y * blockDim.y) + threadIdx.y,
            (blockIdx.z * blockDim.z) + threadIdx.z};
  }
};

inline thread_block this_thread_block() { return {}; }
inline grid_group this_grid() { return {}; }

// clang-format off
template <class Group> void sync(const Group& group) { group.sync(); }
template <class Group> void synchronize(const Group& group) { group.sync(); }
template <class Group> auto thread_rank(const Group& group) { return group.thread_rank(); }
template <class Group> auto group_size(const Group& group) { return group.num_threads(); }
// clang-format on

}  // namespace cooperative_groups
// NOLINTEND(*-identifier-naming)
