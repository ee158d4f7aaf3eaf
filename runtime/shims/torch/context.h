// at::globalContext(): torch's global settings.
#pragma once

#include "shims/torch/generator.h"

// NOLINTBEGIN(*-identifier-naming, *-use-nodiscard, *-convert-member-functions-to-static): the names are torch's
struct THCState;
struct CUstream_st;
struct cudaDeviceProp;
struct cublasContext;

namespace at {

class Context {
 public:
#define JITOPS_FLAG(getter, setter, name)                                          \
  JITOPS_LAZY bool getter() const { return jitops::ext::get_setting<bool>(name); } \
  JITOPS_LAZY void setter(bool on) const { jitops::ext::set_setting(name, jitops::ext::pass(on)); }
  JITOPS_FLAG(deterministic, setDeterministic, "deterministic")
  JITOPS_FLAG(userEnabledCuDNN, setUserEnabledCuDNN, "cudnn_enabled")
  JITOPS_FLAG(benchmarkCuDNN, setBenchmarkCuDNN, "cudnn_benchmark")
  JITOPS_FLAG(deterministicCuDNN, setDeterministicCuDNN, "cudnn_deterministic")
  JITOPS_FLAG(allowTF32CuDNN, setAllowTF32CuDNN, "cudnn_allow_tf32")
  JITOPS_FLAG(allowTF32CuBLAS, setAllowTF32CuBLAS, "matmul_allow_tf32")
  JITOPS_FLAG(allowFP16ReductionCuBLAS, setAllowFP16ReductionCuBLAS, "matmul_allow_fp16_reduction")
  JITOPS_FLAG(allowBF16ReductionCuBLAS, setAllowBF16ReductionCuBLAS, "matmul_allow_bf16_reduction")
#undef JITOPS_FLAG

  JITOPS_LAZY bool deterministicAlgorithms() const { return deterministic(); }
  JITOPS_LAZY bool deterministicAlgorithmsWarnOnly() const {
    return jitops::ext::get_setting<bool>("deterministic_warn_only");
  }
  JITOPS_LAZY void setDeterministicAlgorithms(bool on, bool warn_only = false) const {
    setDeterministic(on);
    jitops::ext::set_setting("deterministic_warn_only", jitops::ext::pass(warn_only));
  }
  JITOPS_LAZY static void alertNotDeterministic(std::string_view caller) {
    if (!Context().deterministic()) return;
    constexpr const char* kProblem =
        " does not have a deterministic implementation, but you set 'torch.use_deterministic_algorithms(True)'.";
    TORCH_CHECK(Context().deterministicAlgorithmsWarnOnly(), caller, kProblem);
    TORCH_WARN(caller, kProblem);
  }

  JITOPS_LAZY static bool hasCUDA() { return getNumGPUs() > 0; }
  JITOPS_LAZY static int64_t getNumGPUs() {
    int count = 0;
    return jitops::ext::table().gpu->device_count(&count) == 0 ? count : 0;
  }
  JITOPS_LAZY Generator defaultGenerator(Device device) const { return jitops::ext::default_generator(device); }

  // THC's functions take a state, and never read through it.
  THCState* getTHCState() { return reinterpret_cast<THCState*>(this); }
  THCState* lazyInitCUDA() { return getTHCState(); }

  // These are from 0.4. The CUDA shims define them.
  inline CUstream_st* getCurrentCUDAStream() const;
  inline CUstream_st* getCurrentCUDAStreamOnDevice(int64_t device) const;
  inline cudaDeviceProp* getCurrentDeviceProperties() const;
  inline cudaDeviceProp* getDeviceProperties(int device) const;
  inline cublasContext* getCurrentCUDABlasHandle() const;
};

inline Context& globalContext() {
  static Context context;
  return context;
}

JITOPS_LAZY bool hasCUDA() { return Context::hasCUDA(); }
JITOPS_LAZY size_t getNumGPUs() { return Context::getNumGPUs(); }

namespace autocast {
JITOPS_LAZY bool is_enabled() { return jitops::ext::get_setting<bool>("autocast_enabled"); }
JITOPS_LAZY ScalarType get_autocast_gpu_dtype() { return jitops::ext::get_setting<ScalarType>("autocast_dtype"); }
}  // namespace autocast

}  // namespace at
// NOLINTEND(*-identifier-naming, *-use-nodiscard, *-convert-member-functions-to-static)
