// Where a kernel starts in torch's sequence of random numbers.
#pragma once

#include "shims/basics.h"
#ifndef JITOPS_HOST
#include "shims/std.cuh"
#include "shims/tuple.cuh"
#endif

// NOLINTBEGIN(*-identifier-naming): the names are torch's
namespace at {

struct PhiloxCudaState {
  union Payload {
    uint64_t val;
    int64_t* ptr;
  };

  PhiloxCudaState() = default;
  PhiloxCudaState(uint64_t seed, uint64_t offset) : seed_{seed}, offset_{offset} {}
  // In a graph, both are read from memory that each replay fills anew.
  PhiloxCudaState(int64_t* seed, int64_t* offset, uint64_t offset_in_graph)
      : offset_intragraph_(offset_in_graph), captured_(true) {
    seed_.ptr = seed;
    offset_.ptr = offset;
  }

  Payload seed_{};
  Payload offset_{};
  uint64_t offset_intragraph_ = 0;
  bool captured_ = false;
};

namespace cuda::philox {

template <class Word = uint64_t>
std::tuple<Word, Word> unpack(const PhiloxCudaState& state) {
  if (!state.captured_) return {state.seed_.val, state.offset_.val};
  return {static_cast<Word>(*state.seed_.ptr), *state.offset_.ptr + state.offset_intragraph_};
}

}  // namespace cuda::philox
}  // namespace at
// NOLINTEND(*-identifier-naming)
