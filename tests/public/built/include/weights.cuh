#pragma once

#define WEIGHED(value, place) ((value) * config::weights[place] + FROZEN_OFFSET)

namespace config {
__constant__ float weights[4] = {1, 2, 3, 4};
__device__ int visits;
}  // namespace config
