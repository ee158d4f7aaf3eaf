// What every operator that pools boxes from a map refuses. Each function throws a value error.
#pragma once

#include <cstdint>

#include "core/tensor.hpp"

namespace jitops {

void check_output_size(int64_t rows, int64_t columns);
void check_map_size(int64_t height, int64_t width);
void check_spatial_scale(double scale);
void check_sampling_ratio(int64_t ratio);

// Reads the boxes, so it is for the CPU alone. A GPU kernel answers such a box with NaN.
void check_image_indices(const Tensor& boxes, int64_t images);

}  // namespace jitops
