// cuBLAS's handles and statuses, and what its calls have in common.
#pragma once

#include <optional>

#include "shims/cuda/products.h"
#include "shims/cuda/torch_streams.h"

// NOLINTBEGIN(*-identifier-naming): the names are cuBLAS's
struct cublasContext {
  cudaStream_t stream = nullptr;
  cublasPointerMode_t pointer_mode = CUBLAS_POINTER_MODE_HOST;
  cublasMath_t math = CUBLAS_DEFAULT_MATH;  // only kept: torch's own settings decide whether to use TF32
};
using cublasHandle_t = cublasContext*;
using cudaDataType = cudaDataType_t;
using cublasDataType_t = cudaDataType_t;
// NOLINTEND(*-identifier-naming)

namespace jitops::ext::blas {

JITOPS_LAZY c10::ScalarType dtype_of(cudaDataType type) {
  switch (type) {
    case CUDA_R_32F: return at::kFloat;
    case CUDA_R_64F: return at::kDouble;
    case CUDA_R_16F: return at::kHalf;
    case CUDA_R_16BF: return at::kBFloat16;
    case CUDA_R_8I: return at::kChar;
    case CUDA_R_32I: return at::kInt;
  }
  throw c10::NotImplementedError("jitops lacks cuBLAS's data type " + std::to_string(static_cast<int>(type)));
}

// The type of alpha and beta.
JITOPS_LAZY c10::ScalarType dtype_of(cublasComputeType_t type) {
  switch (type) {
    case CUBLAS_COMPUTE_16F:
    case CUBLAS_COMPUTE_16F_PEDANTIC: return at::kHalf;
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC: return at::kDouble;
    case CUBLAS_COMPUTE_32I:
    case CUBLAS_COMPUTE_32I_PEDANTIC: return at::kInt;
    default: return at::kFloat;
  }
}

JITOPS_LAZY char letter(cublasOperation_t operation) { return operation == CUBLAS_OP_N ? 'n' : 't'; }

// One call: the handle's stream is current for as long as this lives.
class Call {
 public:
  JITOPS_LAZY explicit Call(cublasHandle_t handle) : handle_(handle) {
    TORCH_CHECK(handle != nullptr, "cuBLAS: the handle has not been created");
    if (table_stream(handle->stream) != nullptr && handle->stream != c10::cuda::getCurrentCUDAStream().stream()) {
      guard_.emplace(c10::cuda::getStreamFromExternal(handle->stream, -1));
    }
  }

  [[nodiscard]] double scalar(const void* pointer, c10::ScalarType dtype) const {
    TORCH_CHECK(pointer != nullptr, "cuBLAS: a scalar is a null pointer");
    alignas(double) char copied[sizeof(double)];
    if (handle_->pointer_mode == CUBLAS_POINTER_MODE_DEVICE) {
      cudaMemcpy(copied, pointer, c10::elementSize(dtype), cudaMemcpyDeviceToHost);
      pointer = copied;
    }
    switch (dtype) {
      case at::kDouble: return read<double>(pointer);
      case at::kHalf: return static_cast<float>(read<c10::Half>(pointer));
      case at::kBFloat16: return static_cast<float>(read<c10::BFloat16>(pointer));
      case at::kInt: return read<int32_t>(pointer);
      default: return read<float>(pointer);
    }
  }

  cublasStatus_t give(const at::Tensor& scalar, void* result) const {
    const bool on_device = handle_->pointer_mode == CUBLAS_POINTER_MODE_DEVICE;
    cudaMemcpy(result, scalar.data_ptr(), scalar.element_size(),
               on_device ? cudaMemcpyDeviceToDevice : cudaMemcpyDeviceToHost);
    return CUBLAS_STATUS_SUCCESS;
  }

 private:
  template <class T>
  static T read(const void* pointer) {
    T value;
    std::memcpy(static_cast<void*>(&value), pointer, sizeof value);
    return value;
  }

  cublasHandle_t handle_;
  std::optional<c10::cuda::CUDAStreamGuard> guard_;
};

JITOPS_LAZY [[gnu::noinline]] cublasStatus_t run_gemm(cublasHandle_t handle, cublasOperation_t a_operation,
                                                      cublasOperation_t b_operation, int m, int n, int k,
                                                      const void* alpha, Operand a, Operand b, const void* beta,
                                                      Operand c, c10::ScalarType scalars, int batches = 1,
                                                      bool are_lists = false) {
  const Call call(handle);
  const Product product = gemm(letter(a_operation), letter(b_operation), m, n, k, call.scalar(alpha, scalars), a, b,
                               call.scalar(beta, scalars), c, batches);
  are_lists ? multiply_lists(product) : multiply(product, current_gpu());
  return CUBLAS_STATUS_SUCCESS;
}

template <class T>
cublasStatus_t assign(cublasHandle_t handle, T cublasContext::* setting, T value) {
  if (handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  handle->*setting = value;
  return CUBLAS_STATUS_SUCCESS;
}

template <class T>
cublasStatus_t recall(cublasHandle_t handle, T cublasContext::* setting, T* value) {
  if (handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  *value = handle->*setting;
  return CUBLAS_STATUS_SUCCESS;
}

}  // namespace jitops::ext::blas

// NOLINTBEGIN(*-identifier-naming, *-macro-parentheses): the names are cuBLAS's and torch's
// Defines `name` as an ordinary function that calls the template `jitops_name`, because extensions use cuBLAS's
// functions as values, as in `decltype(&cublasSgemm)`. As a class template's friend, it too costs nothing until used.
#define JITOPS_PLAIN(name)                                                              \
  inline decltype(jitops_##name<>) name;                                                \
  template <class Function>                                                             \
  struct jitops_defines_##name;                                                         \
  template <class Result, class... Parameters>                                          \
  struct jitops_defines_##name<Result(Parameters...)> {                                 \
    friend Result name(Parameters... arguments) { return jitops_##name(arguments...); } \
  };                                                                                    \
  static_assert(sizeof(jitops_defines_##name<decltype(name)>) != 0);

JITOPS_LAZY cublasStatus_t jitops_cublasCreate(cublasHandle_t* handle) {
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}
JITOPS_PLAIN(cublasCreate)
JITOPS_LAZY cublasStatus_t jitops_cublasDestroy(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}
JITOPS_PLAIN(cublasDestroy)

#define JITOPS_SETTING(Name, Type, member)                                                \
  JITOPS_LAZY cublasStatus_t jitops_cublasSet##Name(cublasHandle_t handle, Type value) {  \
    return jitops::ext::blas::assign(handle, &cublasContext::member, value);              \
  }                                                                                       \
  JITOPS_PLAIN(cublasSet##Name)                                                           \
  JITOPS_LAZY cublasStatus_t jitops_cublasGet##Name(cublasHandle_t handle, Type* value) { \
    return jitops::ext::blas::recall(handle, &cublasContext::member, value);              \
  }                                                                                       \
  JITOPS_PLAIN(cublasGet##Name)
JITOPS_SETTING(Stream, cudaStream_t, stream)
JITOPS_SETTING(PointerMode, cublasPointerMode_t, pointer_mode)
JITOPS_SETTING(MathMode, cublasMath_t, math)
#undef JITOPS_SETTING

JITOPS_LAZY const char* cublasGetStatusName(cublasStatus_t status) {
#define JITOPS_STATUS(name) \
  case CUBLAS_STATUS_##name: return "CUBLAS_STATUS_" #name
  switch (status) {
    JITOPS_STATUS(SUCCESS);
    JITOPS_STATUS(NOT_INITIALIZED);
    JITOPS_STATUS(ALLOC_FAILED);
    JITOPS_STATUS(INVALID_VALUE);
    JITOPS_STATUS(ARCH_MISMATCH);
    JITOPS_STATUS(MAPPING_ERROR);
    JITOPS_STATUS(EXECUTION_FAILED);
    JITOPS_STATUS(INTERNAL_ERROR);
    JITOPS_STATUS(NOT_SUPPORTED);
    JITOPS_STATUS(LICENSE_ERROR);
  }
#undef JITOPS_STATUS
  return "unknown status";
}
JITOPS_LAZY const char* cublasGetStatusString(cublasStatus_t status) { return cublasGetStatusName(status); }

namespace at::cuda {

JITOPS_LAZY cublasHandle_t getCurrentCUDABlasHandle() {
  thread_local cublasContext context;
  context.stream = getCurrentCUDAStream();
  return &context;
}

namespace blas {
JITOPS_LAZY const char* _cublasGetErrorEnum(cublasStatus_t status) { return cublasGetStatusName(status); }
}  // namespace blas

}  // namespace at::cuda

#define TORCH_CUDABLAS_CHECK(...)                                                                            \
  do {                                                                                                       \
    const cublasStatus_t jitops_status = (__VA_ARGS__);                                                      \
    TORCH_CHECK(jitops_status == CUBLAS_STATUS_SUCCESS, "CUDA error: ", cublasGetStatusName(jitops_status)); \
  } while (false)
// NOLINTEND(*-identifier-naming, *-macro-parentheses)
