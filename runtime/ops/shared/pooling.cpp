#include "ops/shared/pooling.hpp"

#include <cmath>

namespace jitops::pooling {

void check_sizes(const Arguments& arguments, int64_t rows, int64_t columns, int64_t height, int64_t width) {
  constexpr int64_t kMaxBins = 16384;
  constexpr int64_t kMaxSamplingRatio = 1024;
  constexpr int64_t kMaxMapSide = int64_t{1} << 28;
  if (std::min(rows, columns) < 1 || std::max(rows, columns) > kMaxBins) {
    fail(ErrorKind::value, "output_size must be between 1 and ", kMaxBins, ", got (", rows, ", ", columns, ")");
  }
  if (std::max(height, width) > kMaxMapSide) {
    fail(ErrorKind::value, "input's height and width may be at most ", kMaxMapSide, ", got ", height, " and ", width);
  }
  if (const double scale = arguments.takes("spatial_scale") ? arguments.real("spatial_scale") : 1;
      !std::isfinite(scale)) {
    fail(ErrorKind::value, "spatial_scale must be finite, got ", scale);
  }
  if (const int64_t ratio = arguments.takes("sampling_ratio") ? arguments.integer("sampling_ratio") : 0;
      ratio > kMaxSamplingRatio) {
    fail(ErrorKind::value, "sampling_ratio may be at most ", kMaxSamplingRatio, ", got ", ratio);
  }
}

void check_forward(const Arguments& arguments) {
  const Tensor& input = arguments.tensor("input");
  check_sizes(arguments, arguments.integer("output_height"), arguments.integer("output_width"), input.sizes[2],
              input.sizes[3]);
}

void check_backward(const Arguments& arguments) {
  const Tensor& grad = arguments.tensor("grad_output");
  check_sizes(arguments, grad.sizes[2], grad.sizes[3], arguments.integer("height"), arguments.integer("width"));
}

void check_image_indices(const Call& call, const Tensor& boxes, int64_t images) {
  if (!call.backend.is_cpu()) return;
  const auto rows = any_float_view_of<2>(boxes);
  for (int64_t row = 0; row < rows.size[0]; ++row) {
    if (const auto index = rows.read<double>(row, 0); !kernels::pooling::is_image_index(index, images)) {
      fail(ErrorKind::value, "row ", row, " of boxes has batch index ", index, ", but there are ", images, " image(s)");
    }
  }
}

std::vector<SampleCall> generic_calls(int64_t box_columns, bool is_backward) {
  constexpr int64_t kOne = 1;
  std::vector<SampleCall> calls;
  for (const Dtype dtype : kFloatDtypes) {
    for (const Dtype coordinates : {Dtype::float32, Dtype::float64}) {
      const Tensor map = sample_tensor(dtype, {1, 64, 1, 1});
      calls.push_back(
          {{map, sample_tensor(coordinates, {1, box_columns}), kOne, kOne, is_backward ? kOne : Value()}, false});
    }
  }
  return calls;
}

}  // namespace jitops::pooling
