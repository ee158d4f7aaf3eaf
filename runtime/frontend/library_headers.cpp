#include "frontend/library_headers.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace jitops::frontend {
namespace {

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return text.starts_with(start); });
}

// `stems` are between spaces.
bool has_stem_among(std::string_view header, std::string_view stems) {
  const size_t dot = header.rfind('.');
  return dot != std::string_view::npos && header.substr(dot).starts_with(".h") &&
         stems.find(concat(" ", header.substr(0, dot), " ")) != std::string_view::npos;
}

// By whole names, since projects call their own headers cuda_utils.h or device_config.h.
bool is_cudas(std::string_view header) {
  constexpr std::string_view kStems =
      " builtin_types channel_descriptor common_functions cooperative_groups cuComplex cublas cublas_api cublas_v2 cuda"
      " cudaProfiler cuda_bf16 cuda_device_runtime_api cuda_fp16 cuda_fp8 cuda_occupancy cuda_pipeline"
      " cuda_profiler_api cuda_runtime cuda_runtime_api cuda_texture_types cudnn cufft curand curand_kernel"
      " cublasLt cublasXt curand_discrete curand_globals curand_lognormal curand_mtgp32 curand_mtgp32_host"
      " curand_mtgp32_kernel curand_normal curand_poisson curand_uniform"
      " curand_philox4x32_x cusolverDn cusparse cusparse_v2 device_atomic_functions device_double_functions"
      " device_functions device_launch_parameters device_types driver_functions driver_types host_config host_defines"
      " library_types math_constants math_functions mma nvToolsExt sm_20_atomic_functions sm_20_intrinsics"
      " sm_30_intrinsics sm_32_atomic_functions sm_32_intrinsics sm_35_atomic_functions sm_60_atomic_functions"
      " sm_61_intrinsics texture_fetch_functions texture_types vector_functions vector_types ";
  return has_stem_among(header, kStems) ||
         starts_with_any(header, {"cooperative_groups/", "crt/", "cub/", "cuda/std/", "nvtx3/", "thrust/"});
}

bool is_systems(std::string_view header) {
  constexpr std::string_view kStems =
      " Python assert complex ctype dlfcn emmintrin errno execinfo fcntl fenv float immintrin inttypes limits locale"
      " malloc math memory pthread signal stdarg stdbool stddef stdint stdio stdlib string strings time unistd wchar"
      " x86intrin xmmintrin ";
  return header.find_first_of("./") == std::string_view::npos || has_stem_among(header, kStems) ||
         starts_with_any(header, {"sys/", "bits/"});
}

}  // namespace

bool is_torchs(std::string_view header) {
  return starts_with_any(header, {"torch/", "ATen/", "c10/", "caffe2/", "TH/", "THC"}) || header == "TH.h";
}

std::string_view shim_for(std::string_view header) {
  if (header.find("..") != std::string_view::npos) return {};
  if (header == "omp.h") return "shims/omp.h";
  // These are large and few files need them, so they are not among the precompiled shims.
  if (header.starts_with("thrust/")) return "shims/thrust.h";
  if (header.starts_with("cub/")) return "shims/cub.h";
  if (is_cudas(header) && header.starts_with("cooperative_groups")) return "shims/cooperative_groups.h";
  if (is_cudas(header) && header.starts_with("curand")) return "shims/curand.h";
  if (header.starts_with("cuda/std/")) return "shims/libcudacxx.h";
  if (header == "mma.h") return "shims/mma.h";
  const bool is_for_gpu = header.find("cuda") != std::string_view::npos || header.starts_with("TH");
  if (is_cudas(header) || (is_torchs(header) && is_for_gpu)) return "shims/cuda.h";
  return is_torchs(header) || header.starts_with("pybind11/") ? "shims/torch.h" : "";
}

bool is_librarys(std::string_view header) { return !shim_for(header).empty() || is_systems(header); }

}  // namespace jitops::frontend
