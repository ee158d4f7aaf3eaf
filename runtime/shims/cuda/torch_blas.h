// torch's own wrappers of BLAS: at::cuda::blas, THCudaBlas, and TH's for the CPU.
#pragma once

#include "shims/cuda/products.h"
#include "shims/numerics.h"

struct THCState;

namespace jitops::ext::blas {

template <class T>
Operand operand(const T* data, int64_t step, int64_t batch_stride = 0) {
  return {data, c10::CppTypeToScalarType<T>::value, step, batch_stride};
}

}  // namespace jitops::ext::blas

// NOLINTBEGIN(*-identifier-naming, *-macro-parentheses, *-implicit-pointer-conversion): the names are torch's
namespace at::cuda::blas {

template <class T>
void bgemm(char op_a, char op_b, int64_t m, int64_t n, int64_t k, double alpha, const T* a, int64_t lda,
           int64_t a_stride, const T* b, int64_t ldb, int64_t b_stride, double beta, T* c, int64_t ldc,
           int64_t c_stride, int64_t batches) {
  namespace ours = jitops::ext::blas;
  ours::multiply(ours::gemm(op_a, op_b, m, n, k, alpha, ours::operand(a, lda, a_stride),
                            ours::operand(b, ldb, b_stride), beta, ours::operand(c, ldc, c_stride), batches),
                 ours::current_gpu());
}

template <class T>
void gemm(char op_a, char op_b, int64_t m, int64_t n, int64_t k, double alpha, const T* a, int64_t lda, const T* b,
          int64_t ldb, double beta, T* c, int64_t ldc) {
  bgemm(op_a, op_b, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c, ldc, 0, 1);
}

template <class T>
void gemv(char op, int64_t m, int64_t n, double alpha, const T* a, int64_t lda, const T* x, int64_t incx, double beta,
          T* y, int64_t incy) {
  namespace ours = jitops::ext::blas;
  ours::multiply(
      ours::gemv(op, m, n, alpha, ours::operand(a, lda), ours::operand(x, incx), beta, ours::operand(y, incy)),
      ours::current_gpu());
}

}  // namespace at::cuda::blas

using THHalf = at::Half;

#define JITOPS_THC_BLAS(X, T, dtype)                                                                                  \
  JITOPS_LAZY void THCudaBlas_##X##gemmStridedBatched(                                                                \
      THCState*, char op_a, char op_b, int64_t m, int64_t n, int64_t k, double alpha, const T* a, int64_t lda,        \
      int64_t a_stride, const T* b, int64_t ldb, int64_t b_stride, double beta, T* c, int64_t ldc, int64_t c_stride,  \
      int64_t batches) {                                                                                              \
    using namespace jitops::ext::blas;                                                                                \
    multiply(gemm(op_a, op_b, m, n, k, alpha, {a, dtype, lda, a_stride}, {b, dtype, ldb, b_stride}, beta,             \
                  {c, dtype, ldc, c_stride}, batches),                                                                \
             current_gpu());                                                                                          \
  }                                                                                                                   \
  JITOPS_LAZY void THCudaBlas_##X##gemm(THCState* thc, char op_a, char op_b, int64_t m, int64_t n, int64_t k,         \
                                        double alpha, const T* a, int64_t lda, const T* b, int64_t ldb, double beta,  \
                                        T* c, int64_t ldc) {                                                          \
    THCudaBlas_##X##gemmStridedBatched(thc, op_a, op_b, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c, ldc, 0, 1);    \
  }                                                                                                                   \
  JITOPS_LAZY void THCudaBlas_##X##gemmBatched(THCState*, char op_a, char op_b, int64_t m, int64_t n, int64_t k,      \
                                               double alpha, const T* const* a, int64_t lda, const T* const* b,       \
                                               int64_t ldb, double beta, T* const* c, int64_t ldc, int64_t batches) { \
    using namespace jitops::ext::blas;                                                                                \
    multiply_lists(                                                                                                   \
        gemm(op_a, op_b, m, n, k, alpha, {a, dtype, lda}, {b, dtype, ldb}, beta, {c, dtype, ldc}, batches));          \
  }                                                                                                                   \
  JITOPS_LAZY void THCudaBlas_##X##gemv(THCState*, char op, int64_t m, int64_t n, double alpha, const T* a,           \
                                        int64_t lda, const T* x, int64_t incx, double beta, T* y, int64_t incy) {     \
    using namespace jitops::ext::blas;                                                                                \
    multiply(gemv(op, m, n, alpha, {a, dtype, lda}, {x, dtype, incx}, beta, {y, dtype, incy}), current_gpu());        \
  }                                                                                                                   \
  JITOPS_LAZY void THCudaBlas_##X##ger(THCState*, int64_t m, int64_t n, double alpha, const T* x, int64_t incx,       \
                                       const T* y, int64_t incy, T* a, int64_t lda) {                                 \
    using namespace jitops::ext::blas;                                                                                \
    multiply(ger(m, n, alpha, {x, dtype, incx}, {y, dtype, incy}, {a, dtype, lda}), current_gpu());                   \
  }                                                                                                                   \
  JITOPS_LAZY T THCudaBlas_##X##dot(THCState*, int64_t n, const T* x, int64_t incx, const T* y, int64_t incy) {       \
    using namespace jitops::ext::blas;                                                                                \
    return static_cast<T>(dot(n, {x, dtype, incx}, {y, dtype, incy}, current_gpu()).item<double>());                  \
  }
JITOPS_THC_BLAS(S, float, at::kFloat)
JITOPS_THC_BLAS(D, double, at::kDouble)
JITOPS_THC_BLAS(H, at::Half, at::kHalf)
#undef JITOPS_THC_BLAS

#define JITOPS_TH_BLAS(Name, T, dtype)                                                                              \
  JITOPS_LAZY void TH##Name##Blas_gemm(char op_a, char op_b, int64_t m, int64_t n, int64_t k, T alpha, const T* a,  \
                                       int64_t lda, const T* b, int64_t ldb, T beta, T* c, int64_t ldc) {           \
    using namespace jitops::ext::blas;                                                                              \
    multiply(gemm(op_a, op_b, m, n, k, alpha, {a, dtype, lda}, {b, dtype, ldb}, beta, {c, dtype, ldc}), at::kCPU);  \
  }                                                                                                                 \
  JITOPS_LAZY void TH##Name##Blas_gemv(char op, int64_t m, int64_t n, T alpha, const T* a, int64_t lda, const T* x, \
                                       int64_t incx, T beta, T* y, int64_t incy) {                                  \
    using namespace jitops::ext::blas;                                                                              \
    multiply(gemv(op, m, n, alpha, {a, dtype, lda}, {x, dtype, incx}, beta, {y, dtype, incy}), at::kCPU);           \
  }                                                                                                                 \
  JITOPS_LAZY void TH##Name##Blas_ger(int64_t m, int64_t n, T alpha, const T* x, int64_t incx, const T* y,          \
                                      int64_t incy, T* a, int64_t lda) {                                            \
    using namespace jitops::ext::blas;                                                                              \
    multiply(ger(m, n, alpha, {x, dtype, incx}, {y, dtype, incy}, {a, dtype, lda}), at::kCPU);                      \
  }                                                                                                                 \
  JITOPS_LAZY T TH##Name##Blas_dot(int64_t n, const T* x, int64_t incx, const T* y, int64_t incy) {                 \
    return static_cast<T>(jitops::ext::blas::dot(n, {x, dtype, incx}, {y, dtype, incy}, at::kCPU).item<double>());  \
  }                                                                                                                 \
  JITOPS_LAZY void TH##Name##Blas_axpy(int64_t n, T alpha, const T* x, int64_t incx, T* y, int64_t incy) {          \
    jitops::ext::blas::axpy(n, alpha, {x, dtype, incx}, {y, dtype, incy}, at::kCPU);                                \
  }                                                                                                                 \
  JITOPS_LAZY void TH##Name##Blas_scal(int64_t n, T alpha, T* x, int64_t incx) {                                    \
    jitops::ext::blas::scal(n, alpha, {x, dtype, incx}, at::kCPU);                                                  \
  }                                                                                                                 \
  JITOPS_LAZY void TH##Name##Blas_copy(int64_t n, const T* x, int64_t incx, T* y, int64_t incy) {                   \
    jitops::ext::blas::copy_vector(n, {x, dtype, incx}, {y, dtype, incy}, at::kCPU);                                \
  }
JITOPS_TH_BLAS(Float, float, at::kFloat)
JITOPS_TH_BLAS(Double, double, at::kDouble)
#undef JITOPS_TH_BLAS
// NOLINTEND(*-identifier-naming, *-macro-parentheses, *-implicit-pointer-conversion)
