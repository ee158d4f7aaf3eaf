// BLAS's products, as torch's on views of the raw memory. They run on the current stream.
#pragma once

#include <vector>

#include "shims/cuda/copies.h"
#include "shims/cuda/torch_devices.h"

namespace jitops::ext::blas {

// Matrices of one shape, which is given apart. Strides count elements.
struct Matrices {
  const void* data;
  c10::ScalarType dtype;
  int64_t row_stride;
  int64_t column_stride;
  int64_t batch_stride = 0;
  bool is_list = false;
};

// c = alpha a b + beta c, where a is m by k and b is k by n. A beta of 0 ignores what c held, even NaN.
struct Product {
  int64_t m, n, k;
  double alpha;
  Matrices a, b;
  double beta;
  Matrices c;
  int64_t batches = 1;
};

// BLAS stores columns `leading` elements apart. `rows` and `columns` are as they are after any transposition.
JITOPS_LAZY [[gnu::noinline]] Matrices stored(const void* data, c10::ScalarType dtype, char operation, int64_t rows,
                                              int64_t columns, int64_t leading) {
  const bool transposed = operation == 't' || operation == 'T' || operation == 'c' || operation == 'C';
  TORCH_CHECK(transposed || operation == 'n' || operation == 'N', "BLAS: the operation must be 'n', 't' or 'c'");
  TORCH_CHECK(std::min(rows, columns) >= 0, "BLAS: a size is negative");
  if (transposed) std::swap(rows, columns);
  if (columns <= 1) leading = rows;
  TORCH_CHECK(leading >= rows, "BLAS: a leading dimension of ", leading, " is too small for ", rows, " rows");
  return transposed ? Matrices{data, dtype, leading, 1} : Matrices{data, dtype, 1, leading};
}

// It serves as a row or as a column.
JITOPS_LAZY [[gnu::noinline]] Matrices strided_vector(const void* data, c10::ScalarType dtype, int64_t count,
                                                      int64_t step) {
  TORCH_CHECK(count >= 0, "BLAS: a size is negative");
  TORCH_CHECK(step > 0 || count <= 1, "jitops lacks BLAS vectors with an increment of ", step);
  return count <= 1 ? Matrices{data, dtype, 1, 1} : Matrices{data, dtype, step, step};
}

JITOPS_LAZY [[gnu::noinline]] at::Tensor view(const Matrices& matrices, int64_t batches, int64_t rows, int64_t columns,
                                              c10::Device device) {
  TORCH_CHECK(matrices.data != nullptr, "BLAS: an operand is a null pointer");
  TORCH_CHECK(matrices.batch_stride >= 0, "jitops lacks BLAS batches with a negative stride");
  return at::from_blob(
      const_cast<void*>(matrices.data), {batches, rows, columns},
      {batches == 1 ? rows * columns : matrices.batch_stride, matrices.row_stride, matrices.column_stride},
      at::TensorOptions().dtype(matrices.dtype).device(device));
}

JITOPS_LAZY c10::Device current_gpu() { return cuda_device(c10::cuda::current_device()); }

// In place throughout, since autocast leaves those operators alone.
JITOPS_LAZY [[gnu::noinline]] void multiply(const Product& product, c10::Device device) {
  const auto& [m, n, k, alpha, a, b, beta, c, batches] = product;
  if (m == 0 || n == 0 || batches == 0) return;
  at::Tensor result = view(c, batches, m, n, device);
  if (k == 0 || alpha == 0) {
    static_cast<void>(beta == 0 ? result.zero_() : result.mul_(beta));
    return;
  }
  // torch multiplies no integers on a GPU, and doubles hold every sum of products of bytes.
  const c10::ScalarType dtype = c.dtype == at::kInt ? at::kDouble : c.dtype;
  const auto widened = [&](const at::Tensor& operand) {
    return operand.scalar_type() == dtype ? operand : operand.to(dtype);
  };
  at::Tensor sum = widened(result);
  sum.baddbmm_(widened(view(a, batches, m, k, device)), widened(view(b, batches, k, n, device)), beta, alpha);
  if (dtype != c.dtype) result.copy_(sum);
}

// Where each matrix of a list lies. If they are evenly spaced, the list becomes a strided batch.
JITOPS_LAZY std::vector<const char*> read_list(Matrices& matrices, int64_t batches) {
  std::vector<const char*> addresses(batches);
  cudaMemcpy(static_cast<void*>(addresses.data()), matrices.data, batches * sizeof(void*), cudaMemcpyDefault);
  const int64_t element = c10::elementSize(matrices.dtype);
  const int64_t step = batches > 1 ? addresses[1] - addresses[0] : 0;
  matrices.data = addresses[0];
  matrices.batch_stride = step / element;
  matrices.is_list = step < 0 || step % element != 0;
  for (int64_t index = 2; index < batches; ++index) matrices.is_list |= addresses[index] - addresses[index - 1] != step;
  return addresses;
}

// It waits for the stream, because the pointers are on the device.
JITOPS_LAZY [[gnu::noinline]] void multiply_lists(Product product) {
  if (product.batches == 0) return;
  const auto a = read_list(product.a, product.batches);
  const auto b = read_list(product.b, product.batches);
  const auto c = read_list(product.c, product.batches);
  if (!product.a.is_list && !product.b.is_list && !product.c.is_list) return multiply(product, current_gpu());
  product.batches = 1;
  product.a.batch_stride = product.b.batch_stride = product.c.batch_stride = 0;
  for (size_t index = 0; index < c.size(); ++index) {
    product.a.data = a[index];
    product.b.data = b[index];
    product.c.data = c[index];
    multiply(product, current_gpu());
  }
}

// An argument of a BLAS call: where it is, its type, and its leading dimension or increment.
struct Operand {
  const void* data;
  c10::ScalarType dtype;
  int64_t step;
  int64_t batch_stride = 0;
};

JITOPS_LAZY [[gnu::noinline]] Product gemm(char a_operation, char b_operation, int64_t m, int64_t n, int64_t k,
                                           double alpha, Operand a, Operand b, double beta, Operand c,
                                           int64_t batches = 1) {
  TORCH_CHECK(batches >= 0, "BLAS: a size is negative");
  const auto batch = [](Operand operand, char operation, int64_t rows, int64_t columns) {
    Matrices matrices = stored(operand.data, operand.dtype, operation, rows, columns, operand.step);
    matrices.batch_stride = operand.batch_stride;
    return matrices;
  };
  return {m, n, k, alpha, batch(a, a_operation, m, k), batch(b, b_operation, k, n), beta, batch(c, 'n', m, n), batches};
}

// Unlike gemm's, its sizes are those of the matrix as it is stored.
JITOPS_LAZY [[gnu::noinline]] Product gemv(char operation, int64_t m, int64_t n, double alpha, Operand a, Operand x,
                                           double beta, Operand y) {
  if (operation != 'n' && operation != 'N') std::swap(m, n);
  return {m,
          1,
          n,
          alpha,
          stored(a.data, a.dtype, operation, m, n, a.step),
          strided_vector(x.data, x.dtype, n, x.step),
          beta,
          strided_vector(y.data, y.dtype, m, y.step)};
}

JITOPS_LAZY [[gnu::noinline]] Product ger(int64_t m, int64_t n, double alpha, Operand x, Operand y, Operand a) {
  return {m,
          n,
          1,
          alpha,
          strided_vector(x.data, x.dtype, m, x.step),
          strided_vector(y.data, y.dtype, n, y.step),
          1,
          stored(a.data, a.dtype, 'n', m, n, a.step)};
}

JITOPS_LAZY [[gnu::noinline]] at::Tensor vector_view(int64_t count, Operand x, c10::Device device) {
  if (count <= 0) return at::empty({0}, at::TensorOptions().dtype(x.dtype).device(device));
  return view(strided_vector(x.data, x.dtype, count, x.step), 1, count, 1, device).select(0, 0).select(1, 0);
}

JITOPS_LAZY void axpy(int64_t count, double alpha, Operand x, Operand y, c10::Device device) {
  if (alpha != 0) vector_view(count, y, device).add_(vector_view(count, x, device), alpha);
}

JITOPS_LAZY void scal(int64_t count, double alpha, Operand x, c10::Device device) {
  vector_view(count, x, device).mul_(alpha);
}

JITOPS_LAZY void copy_vector(int64_t count, Operand x, Operand y, c10::Device device) {
  vector_view(count, y, device).copy_(vector_view(count, x, device));
}

JITOPS_LAZY at::Tensor asum(int64_t count, Operand x, c10::Device device) {
  return vector_view(count, x, device).abs().sum();
}

// Squares of floats cannot overflow a double.
JITOPS_LAZY at::Tensor nrm2(int64_t count, Operand x, c10::Device device) {
  return vector_view(count, x, device).to(at::kDouble).square().sum().sqrt().to(x.dtype);
}

JITOPS_LAZY at::Tensor dot(int64_t count, Operand x, Operand y, c10::Device device) {
  const c10::ScalarType dtype = x.dtype == at::kDouble ? at::kDouble : at::kFloat;
  return vector_view(count, x, device).to(dtype).mul(vector_view(count, y, device)).sum();
}

}  // namespace jitops::ext::blas
