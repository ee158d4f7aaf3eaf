// cuBLAS's real products and vector operations. As with copies, a failure throws.
#pragma once

#include "shims/cuda/cublas_handles.h"
#include "shims/cuda_half.h"

// NOLINTBEGIN(*-identifier-naming, *-macro-parentheses, *-implicit-pointer-conversion): the names are cuBLAS's

// `Compute` is a cublasComputeType_t, or a cudaDataType as in CUDA 10. Every algorithm is torch's choice.
template <class Compute>
cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m,
                                          int n, int k, const void* alpha, const void* a, cudaDataType a_type, int lda,
                                          long long a_stride, const void* b, cudaDataType b_type, int ldb,
                                          long long b_stride, const void* beta, void* c, cudaDataType c_type, int ldc,
                                          long long c_stride, int batches, Compute compute, cublasGemmAlgo_t /*how*/) {
  using namespace jitops::ext::blas;
  return run_gemm(handle, op_a, op_b, m, n, k, alpha, {a, dtype_of(a_type), lda, a_stride},
                  {b, dtype_of(b_type), ldb, b_stride}, beta, {c, dtype_of(c_type), ldc, c_stride}, dtype_of(compute),
                  batches);
}
template <class Compute>
cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k,
                            const void* alpha, const void* a, cudaDataType a_type, int lda, const void* b,
                            cudaDataType b_type, int ldb, const void* beta, void* c, cudaDataType c_type, int ldc,
                            Compute compute, cublasGemmAlgo_t how) {
  return cublasGemmStridedBatchedEx(handle, op_a, op_b, m, n, k, alpha, a, a_type, lda, 0, b, b_type, ldb, 0, beta, c,
                                    c_type, ldc, 0, 1, compute, how);
}
template <class Compute>
cublasStatus_t cublasGemmBatchedEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n,
                                   int k, const void* alpha, const void* const* a, cudaDataType a_type, int lda,
                                   const void* const* b, cudaDataType b_type, int ldb, const void* beta, void* const* c,
                                   cudaDataType c_type, int ldc, int batches, Compute compute,
                                   cublasGemmAlgo_t /*how*/) {
  using namespace jitops::ext::blas;
  return run_gemm(handle, op_a, op_b, m, n, k, alpha, {a, dtype_of(a_type), lda}, {b, dtype_of(b_type), ldb}, beta,
                  {c, dtype_of(c_type), ldc}, dtype_of(compute), batches, true);
}
JITOPS_LAZY cublasStatus_t jitops_cublasSgemmEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b,
                                                int m, int n, int k, const float* alpha, const void* a,
                                                cudaDataType a_type, int lda, const void* b, cudaDataType b_type,
                                                int ldb, const float* beta, void* c, cudaDataType c_type, int ldc) {
  return cublasGemmEx(handle, op_a, op_b, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta, c, c_type, ldc,
                      CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
}
JITOPS_PLAIN(cublasSgemmEx)

#define JITOPS_MATRIX_PRODUCTS(X, T, dtype)                                                                           \
  JITOPS_LAZY cublasStatus_t jitops_cublas##X##gemm(                                                                  \
      cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k, const T* alpha,     \
      const T* a, int lda, const T* b, int ldb, const T* beta, T* c, int ldc) {                                       \
    return jitops::ext::blas::run_gemm(handle, op_a, op_b, m, n, k, alpha, {a, dtype, lda}, {b, dtype, ldb}, beta,    \
                                       {c, dtype, ldc}, dtype);                                                       \
  }                                                                                                                   \
  JITOPS_PLAIN(cublas##X##gemm)                                                                                       \
  JITOPS_LAZY cublasStatus_t jitops_cublas##X##gemmBatched(                                                           \
      cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k, const T* alpha,     \
      const T* const* a, int lda, const T* const* b, int ldb, const T* beta, T* const* c, int ldc, int batches) {     \
    return jitops::ext::blas::run_gemm(handle, op_a, op_b, m, n, k, alpha, {a, dtype, lda}, {b, dtype, ldb}, beta,    \
                                       {c, dtype, ldc}, dtype, batches, true);                                        \
  }                                                                                                                   \
  JITOPS_PLAIN(cublas##X##gemmBatched)                                                                                \
  JITOPS_LAZY cublasStatus_t jitops_cublas##X##gemmStridedBatched(                                                    \
      cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k, const T* alpha,     \
      const T* a, int lda, long long a_stride, const T* b, int ldb, long long b_stride, const T* beta, T* c, int ldc, \
      long long c_stride, int batches) {                                                                              \
    return jitops::ext::blas::run_gemm(handle, op_a, op_b, m, n, k, alpha, {a, dtype, lda, a_stride},                 \
                                       {b, dtype, ldb, b_stride}, beta, {c, dtype, ldc, c_stride}, dtype, batches);   \
  }                                                                                                                   \
  JITOPS_PLAIN(cublas##X##gemmStridedBatched)
JITOPS_MATRIX_PRODUCTS(S, float, at::kFloat)
JITOPS_MATRIX_PRODUCTS(D, double, at::kDouble)
JITOPS_MATRIX_PRODUCTS(H, __half, at::kHalf)
#undef JITOPS_MATRIX_PRODUCTS

#define JITOPS_VECTOR_OPERATIONS(X, T, dtype)                                                                        \
  JITOPS_LAZY cublasStatus_t jitops_cublas##X##gemv(cublasHandle_t handle, cublasOperation_t op, int m, int n,       \
                                                    const T* alpha, const T* a, int lda, const T* x, int incx,       \
                                                    const T* beta, T* y, int incy) {                                 \
    using namespace jitops::ext::blas;                                                                               \
    const Call call(handle);                                                                                         \
    multiply(gemv(letter(op), m, n, call.scalar(alpha, dtype), {a, dtype, lda}, {x, dtype, incx},                    \
                  call.scalar(beta, dtype), {y, dtype, incy}),                                                       \
             current_gpu());                                                                                         \
    return CUBLAS_STATUS_SUCCESS;                                                                                    \
  }                                                                                                                  \
  JITOPS_PLAIN(cublas##X##gemv)                                                                                      \
  JITOPS_LAZY cublasStatus_t jitops_cublas##X##ger(cublasHandle_t handle, int m, int n, const T* alpha, const T* x,  \
                                                   int incx, const T* y, int incy, T* a, int lda) {                  \
    using namespace jitops::ext::blas;                                                                               \
    const Call call(handle);                                                                                         \
    multiply(ger(m, n, call.scalar(alpha, dtype), {x, dtype, incx}, {y, dtype, incy}, {a, dtype, lda}),              \
             current_gpu());                                                                                         \
    return CUBLAS_STATUS_SUCCESS;                                                                                    \
  }                                                                                                                  \
  JITOPS_PLAIN(cublas##X##ger)                                                                                       \
  JITOPS_LAZY cublasStatus_t jitops_cublas##X##axpy(cublasHandle_t handle, int n, const T* alpha, const T* x,        \
                                                    int incx, T* y, int incy) {                                      \
    using namespace jitops::ext::blas;                                                                               \
    const Call call(handle);                                                                                         \
    axpy(n, call.scalar(alpha, dtype), {x, dtype, incx}, {y, dtype, incy}, current_gpu());                           \
    return CUBLAS_STATUS_SUCCESS;                                                                                    \
  }                                                                                                                  \
  JITOPS_PLAIN(cublas##X##axpy)                                                                                      \
  JITOPS_LAZY cublasStatus_t jitops_cublas##X##scal(cublasHandle_t handle, int n, const T* alpha, T* x, int incx) {  \
    using namespace jitops::ext::blas;                                                                               \
    const Call call(handle);                                                                                         \
    scal(n, call.scalar(alpha, dtype), {x, dtype, incx}, current_gpu());                                             \
    return CUBLAS_STATUS_SUCCESS;                                                                                    \
  }                                                                                                                  \
  JITOPS_PLAIN(cublas##X##scal)                                                                                      \
  JITOPS_LAZY cublasStatus_t jitops_cublas##X##copy(cublasHandle_t handle, int n, const T* x, int incx, T* y,        \
                                                    int incy) {                                                      \
    using namespace jitops::ext::blas;                                                                               \
    const Call call(handle);                                                                                         \
    copy_vector(n, {x, dtype, incx}, {y, dtype, incy}, current_gpu());                                               \
    return CUBLAS_STATUS_SUCCESS;                                                                                    \
  }                                                                                                                  \
  JITOPS_PLAIN(cublas##X##copy)                                                                                      \
  JITOPS_LAZY cublasStatus_t jitops_cublas##X##dot(cublasHandle_t handle, int n, const T* x, int incx, const T* y,   \
                                                   int incy, T* result) {                                            \
    using namespace jitops::ext::blas;                                                                               \
    return Call(handle).give(dot(n, {x, dtype, incx}, {y, dtype, incy}, current_gpu()), result);                     \
  }                                                                                                                  \
  JITOPS_PLAIN(cublas##X##dot)                                                                                       \
  JITOPS_LAZY cublasStatus_t jitops_cublas##X##asum(cublasHandle_t handle, int n, const T* x, int incx, T* result) { \
    using namespace jitops::ext::blas;                                                                               \
    return Call(handle).give(asum(n, {x, dtype, incx}, current_gpu()), result);                                      \
  }                                                                                                                  \
  JITOPS_PLAIN(cublas##X##asum)                                                                                      \
  JITOPS_LAZY cublasStatus_t jitops_cublas##X##nrm2(cublasHandle_t handle, int n, const T* x, int incx, T* result) { \
    using namespace jitops::ext::blas;                                                                               \
    return Call(handle).give(nrm2(n, {x, dtype, incx}, current_gpu()), result);                                      \
  }                                                                                                                  \
  JITOPS_PLAIN(cublas##X##nrm2)
JITOPS_VECTOR_OPERATIONS(S, float, at::kFloat)
JITOPS_VECTOR_OPERATIONS(D, double, at::kDouble)
#undef JITOPS_VECTOR_OPERATIONS
// NOLINTEND(*-identifier-naming, *-macro-parentheses, *-implicit-pointer-conversion)
