#pragma once

#include "common/basics.cuh"

namespace jitops::kernels {

// The first access out of bounds in a launch of a user's operator, which the host reads afterwards.
struct Fault {
  uint64 tensor;  // counting from 1; 0 if all went well
  int64 dimension;
  int64 index;
  int64 size;
};

}  // namespace jitops::kernels
