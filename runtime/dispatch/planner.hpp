// Works out which kernels a call would use on a GPU, with no GPU and no data.
#pragma once

#include <initializer_list>
#include <vector>

#include "dispatch/operator.hpp"

namespace jitops {

// Covers the deterministic mode, and the generic kernels to which the call could fall back.
std::vector<Variant> plan(const Operator& op, SampleCall call);

// A tensor for a SampleCall. Its address is never used, except for its alignment.
Tensor sample_tensor(Dtype dtype, std::initializer_list<int64_t> sizes, Layout layout = Layout::contiguous);
void* sample_address(int alignment = kVectorBytes);

}  // namespace jitops
