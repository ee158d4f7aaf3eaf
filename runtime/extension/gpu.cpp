#include "extension/gpu.hpp"

namespace jitops::extension {
namespace {

constexpr int kInvalidDevice = 101;
constexpr int kUnknownError = 999;

jitops_private_framework framework;
thread_local std::string last_message;

void require(const char* problem, int status) {
  if (problem != nullptr) throw CudaError(status, problem);
}

int status_of(ErrorKind kind) {
  if (kind == ErrorKind::memory) return cuda::kOutOfMemory;
  if (kind == ErrorKind::unavailable) return cuda::kNoDevice;
  return kind == ErrorKind::value ? cuda::kInvalidValue : cuda::kLaunchFailed;
}

}  // namespace

int current_device() {
  int device = 0;
  require(framework.current_device(&device), cuda::kNoDevice);
  return device;
}

int emulated_gpus() { return framework.emulated_gpus; }

bool is_deterministic() {
  int answer = 0;
  require(framework.is_deterministic(&answer), kUnknownError);
  return answer != 0;
}

void* stream_on(int device, void* stream) {
  if (stream == nullptr) require(framework.current_stream(device, &stream), kInvalidDevice);
  return stream;
}

int status_of_current_exception(std::string_view subject) noexcept {
  const auto remember = [&](const std::exception& error, int status) {
    last_message = subject.empty() ? error.what() : concat(subject, ": ", error.what());
    return status;
  };
  try {
    throw;
  } catch (const CudaError& error) {
    return remember(error, error.status);
  } catch (const Error& error) {
    return remember(error, status_of(error.kind()));
  } catch (const std::exception& error) {
    return remember(error, kUnknownError);
  }
}

const jitops_ext_gpu& gpu_table(const jitops_private_framework& given) {
  static const jitops_ext_gpu table = [&] {
    framework = given;
    jitops_ext_gpu made{.size = sizeof made, .last_message = [] { return last_message.c_str(); }};
    made.current_device = [](int* device) { return attempt([&] { *device = current_device(); }); };
    made.set_device = [](int device) {
      // Every device guard ends with this, and asking is far cheaper than setting.
      return attempt([&] {
        if (device != current_device()) require(framework.set_device(device), kInvalidDevice);
      });
    };
    made.current_stream = [](int device, void** stream) {
      return attempt([&] { *stream = stream_on(device < 0 ? current_device() : device, nullptr); });
    };
    add_kernel_calls(made);
    add_sort_calls(made);
    given.emulated_gpus > 0 ? add_emulated_calls(made) : add_driver_calls(made);
    return made;
  }();
  return table;
}

}  // namespace jitops::extension
