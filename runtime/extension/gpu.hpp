// What the table offers in place of the CUDA runtime, as runtime/shims/table.h describes it.
#pragma once

#include <atomic>

#include "api/private.h"
#include "core/error.hpp"
#include "cuda/driver_api.hpp"
#include "shims/table.h"

namespace jitops::extension {

// On the real driver or on the emulator, as the framework says. It is chosen once for a process.
const jitops_ext_gpu& gpu_table(const jitops_private_framework& framework);

// By all modules, so that a test can tell a kernel from a silent fallback.
inline std::atomic<int64_t> launch_count = 0;

// The rest is for the files that fill the table.

void add_kernel_calls(jitops_ext_gpu& table);
void add_sort_calls(jitops_ext_gpu& table);
void add_driver_calls(jitops_ext_gpu& table);
void add_emulated_calls(jitops_ext_gpu& table);

int current_device();
int emulated_gpus();
bool is_deterministic();

// A null stream is torch's current one.
void* stream_on(int device, void* stream);

// A failure that has a cudaError_t of its own.
struct CudaError : Error {
  CudaError(int code, const std::string& message) : Error(ErrorKind::device, message), status(code) {}
  int status;
};

// Call inside a catch block. The message starts with `subject`, if there is one.
int status_of_current_exception(std::string_view subject) noexcept;

template <class Body>
int attempt(const Body& body, std::string_view subject = {}) noexcept {
  try {
    body();
    return cuda::kSuccess;
  } catch (...) {
    return status_of_current_exception(subject);
  }
}

// For a function that cannot fail.
template <class T, class U>
int answer(T* out, U value) {
  *out = static_cast<T>(value);
  return cuda::kSuccess;
}

}  // namespace jitops::extension
