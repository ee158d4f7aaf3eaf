#include "ops/deform_conv2d/matrices.hpp"

#include "common/memory.cuh"
#include "deform_conv2d/launch_shapes.cuh"
#include "deform_conv2d/matrices.cuh"

namespace jitops::ops::deform_conv2d {
namespace {

using namespace kernels::deformable;

struct TransposeConfig {
  Constant from, to, to_planes;
};

constinit Kernel generic_transpose{"deform_conv2d/matrices.cuh", "deformable::Transpose"};
constinit TunedKernel<Transposition, TransposeConfig> tiled_transpose{"deform_conv2d/tiled_transpose.cuh",
                                                                      "deformable::TiledTranspose"};
constinit Kernel generic_sum_rows{"deform_conv2d/matrices.cuh", "deformable::SumRows"};
constinit Kernel generic_multiply{"deform_conv2d/matrices.cuh", "deformable::Multiply"};

// The rows that one thread adds up. More take several passes.
constexpr int64_t kRowsPerSum = 32;

int64_t strips_in(const Tensor& matrix) {
  return matrix.sizes[0] * matrix.sizes[1] * ceil_div(matrix.sizes[2], kStripColumns);
}

// For kernels that take their tensors' dtypes at run time, and compute in that of `matrix` or wider.
template <template <class> class Body, class Params>
void run_widened(const Call& call, Kernel& kernel, const Tensor& matrix, const Params& params, int64_t items,
                 int64_t cost) {
  if (matrix.dtype == Dtype::float64) return run_loop<Body<double>>(call, kernel(Dtype::float64), params, items, cost);
  run_loop<Body<float>>(call, kernel(Dtype::float32), params, items, cost);
}

void transpose(const Call& call, const Tensor& planes, Places places, const Tensor& matrix, const Tensor* bias,
               bool to_planes) {
  if (matrix.elements() == 0) return;
  const Transposition params{any_float_view_of<4>(planes),
                             any_float_view_of<3>(matrix),
                             any_float_view_of<1>(bias),
                             places.first,
                             places.count,
                             to_planes};
  const TransposeConfig config{
      .from = (to_planes ? matrix : planes).dtype, .to = (to_planes ? planes : matrix).dtype, .to_planes = to_planes};
  const int64_t squares = ceil_div(matrix.sizes[1], kTransposeSide) * ceil_div(planes.sizes[1], kTransposeSide);
  const auto tiled = tiled_transpose.with(config, {squares, kTransposeThreads});
  const bool suits_tiles = planes.strides[1] != 1 && std::max(planes.dtype, matrix.dtype) != Dtype::float64 &&
                           fits_in_32_bits(planes.elements(), {.overshoot = kTransposeSide});
  const bool fills_tiles = planes.sizes[1] > kernels::kQuad;  // with fewer channels, a thread for each row is faster
  if (suits_tiles && fills_tiles && tiled.is_offered(call)) return tiled(call, params);
  run_widened<Transpose>(call, generic_transpose, matrix, params, strips_in(matrix), int64_t{6} * kStripColumns);
}

void sum_rows(const Call& call, const Tensor& terms, const Tensor& sums, bool accumulate) {
  const RowSums params{any_float_view_of<3>(terms), any_float_view_of<3>(sums), kRowsPerSum, accumulate};
  run_widened<SumRows>(call, generic_sum_rows, sums, params, sums.elements(),
                       std::min(terms.sizes[1], kRowsPerSum) + 8);
}

}  // namespace

Tensor dense_tensor(Device device, Dtype dtype, std::initializer_list<int64_t> sizes, void* data) {
  Tensor tensor{.data = data, .device = device, .dtype = dtype, .rank = static_cast<int>(sizes.size())};
  std::ranges::copy(sizes, tensor.sizes.begin());
  tensor.lay_out(Layout::contiguous);
  return tensor;
}

Tensor transposed(Tensor matrix) {
  std::swap(matrix.sizes[1], matrix.sizes[2]);
  std::swap(matrix.strides[1], matrix.strides[2]);
  return matrix;
}

Tensor sliced(Tensor tensor, int dimension, int64_t first, int64_t count) {
  tensor.data = static_cast<char*>(tensor.data) + (first * tensor.strides[dimension] * info(tensor.dtype).bytes);
  tensor.sizes[dimension] = count;
  return tensor;
}

void planes_to_matrix(const Call& call, const Tensor& planes, Places places, const Tensor& matrix) {
  transpose(call, planes, places, matrix, nullptr, false);
}

void matrix_to_planes(const Call& call, const Tensor& matrix, const Tensor& planes, Places places, const Tensor* bias) {
  transpose(call, planes, places, matrix, bias, true);
}

void multiply(const Call& call, const Tensor& left, const Tensor& right, const Tensor& product) {
  if (call.multiply(left, right, product, false)) return;
  const Product params{view_of<3>(left), view_of<3>(right), view_of<3>(product)};
  with_float_type(product.dtype, [&]<class T>() {
    run_loop<Multiply<T>>(call, generic_multiply(product.dtype), params, strips_in(product),
                          left.sizes[2] * kStripColumns);
  });
}

void clear(const Call& call, const Tensor& matrix) { sum_rows(call, sliced(matrix, 1, 0, 0), matrix, false); }

void add_rows(const Call& call, Tensor terms, const Tensor& total, void* scratch) {
  while (terms.sizes[1] > kRowsPerSum) {
    Tensor sums = total;
    sums.data = scratch;
    sums.sizes[1] = ceil_div(terms.sizes[1], kRowsPerSum);
    sums.lay_out(Layout::contiguous);
    sum_rows(call, terms, sums, false);
    scratch = static_cast<char*>(scratch) + sums.bytes();
    terms = sums;
  }
  sum_rows(call, terms, total, true);
}

int64_t scratch_rows(int64_t rows) {
  int64_t total = 0;
  while (rows > kRowsPerSum) {
    rows = ceil_div(rows, kRowsPerSum);
    total += rows;
  }
  return total;
}

}  // namespace jitops::ops::deform_conv2d
