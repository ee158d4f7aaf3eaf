#include "ops/shared/roi_checks.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "dispatch/kernel_arguments.hpp"
#include "shared/pooling/samples.cuh"

namespace jitops {
namespace {

constexpr int64_t kMaxBins = 16384;
constexpr int64_t kMaxSamplingRatio = 1024;
constexpr int64_t kMaxMapSide = int64_t{1} << 28;

}  // namespace

void check_output_size(int64_t rows, int64_t columns) {
  if (std::min(rows, columns) < 1 || std::max(rows, columns) > kMaxBins) {
    fail(ErrorKind::value, "output_size must be between 1 and ", kMaxBins, ", got (", rows, ", ", columns, ")");
  }
}

void check_map_size(int64_t height, int64_t width) {
  if (std::max(height, width) > kMaxMapSide) {
    fail(ErrorKind::value, "input's height and width may be at most ", kMaxMapSide, ", got ", height, " and ", width);
  }
}

void check_spatial_scale(double scale) {
  if (!std::isfinite(scale)) fail(ErrorKind::value, "spatial_scale must be finite, got ", scale);
}

void check_sampling_ratio(int64_t ratio) {
  if (ratio > kMaxSamplingRatio) {
    fail(ErrorKind::value, "sampling_ratio may be at most ", kMaxSamplingRatio, ", got ", ratio);
  }
}

void check_image_indices(const Tensor& boxes, int64_t images) {
  const auto rows = any_float_view_of<2>(boxes);
  for (int64_t row = 0; row < rows.size[0]; ++row) {
    if (const auto index = rows.read<double>(row, 0); !kernels::pooling::is_image_index(index, images)) {
      fail(ErrorKind::value, "row ", row, " of boxes has batch index ", index, ", but there are ", images, " image(s)");
    }
  }
}

}  // namespace jitops
