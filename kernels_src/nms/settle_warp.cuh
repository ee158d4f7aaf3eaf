#pragma once

#include "common/warp.cuh"
#include "nms/params.cuh"

namespace jitops::kernels::nms {

// Which of a warp's boxes survive each other, given the earlier lanes that would suppress each. Lane k is right after
// k rounds, and most are after one.
inline uint32 settle_warp(bool alive, uint32 suppressors) {
  uint32 kept = ballot(alive);
  while (true) {
    const uint32 next = ballot(alive && (suppressors & kept) == 0);
    if (next == kept) return kept;
    kept = next;
  }
}

}  // namespace jitops::kernels::nms
