// torch's current GPU and stream, as a module sees them.
#pragma once

#include <span>

#include "bridge.hpp"

namespace binding::extension {

// These need no GIL.
int current_gpu();
void* current_stream(int gpu);
void set_current_gpu(int gpu);

// Call before running any Python that may change either. Nothing more is remembered for the rest of the call.
void forget_placement();

// Lasts for one call from Python. Most extensions never set the device, and so would launch on the first GPU whichever
// one their tensors are on. Meanwhile torch's answers are remembered, since each guard and launch asks again.
class CallPlacement {
 public:
  explicit CallPlacement(std::span<jitops_ext_tensor* const> tensors);
  ~CallPlacement();
  CallPlacement(const CallPlacement&) = delete;
  CallPlacement& operator=(const CallPlacement&) = delete;

  // Not the destructor's job, since it may throw.
  void restore() const;

 private:
  int previous_gpu_ = -1;
};

}  // namespace binding::extension
