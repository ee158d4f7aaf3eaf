// c10::cuda and at::cuda: streams, their guards, events and graph capture.
#pragma once

#include <optional>
#include <utility>

#include "shims/core/call.h"
#include "shims/cuda/streams.h"
#include "shims/cuda/torch_devices.h"

namespace jitops::ext {

JITOPS_LAZY int64_t device_or_current(int64_t device) { return device == -1 ? c10::cuda::current_device() : device; }

// Takes a handle, or a stream that it returned before. It returns the one that was current.
inline Function exchange_stream_service("cuda_exchange_stream");

}  // namespace jitops::ext

// NOLINTBEGIN(*-identifier-naming): the names are torch's
namespace c10::cuda {

class CUDAStream {
 public:
  CUDAStream(cudaStream_t handle, int64_t device)
      : handle_(handle == nullptr ? jitops::ext::torch_default_stream() : handle),
        device_(static_cast<DeviceIndex>(device)) {}

  operator cudaStream_t() const { return handle_; }
  [[nodiscard]] cudaStream_t stream() const { return handle_; }
  // What Python calls `cuda_stream`.
  [[nodiscard]] int64_t id() const {
    return handle_ == jitops::ext::torch_default_stream() ? 0 : reinterpret_cast<int64_t>(handle_);
  }
  [[nodiscard]] DeviceIndex device_index() const { return device_; }
  [[nodiscard]] DeviceType device_type() const { return DeviceType::CUDA; }
  [[nodiscard]] Device device() const { return jitops::ext::cuda_device(device_); }
  [[nodiscard]] CUDAStream unwrap() const { return *this; }
  bool operator==(const CUDAStream& other) const { return handle_ == other.handle_ && device_ == other.device_; }
  bool operator!=(const CUDAStream& other) const { return !(*this == other); }

  void synchronize() const {
    const CUDAGuard guard(device_);
    cudaStreamSynchronize(handle_);
  }
  [[nodiscard]] bool query() const {
    const CUDAGuard guard(device_);
    const cudaError_t status = cudaStreamQuery(handle_);
    if (status != cudaErrorNotReady) C10_CUDA_CHECK(status);
    return status == cudaSuccess;
  }
  [[nodiscard]] int priority() const {
    const CUDAGuard guard(device_);
    int priority = 0;
    C10_CUDA_CHECK(cudaStreamGetPriority(handle_, &priority));
    return priority;
  }

 private:
  cudaStream_t handle_;
  DeviceIndex device_;
};

JITOPS_LAZY CUDAStream getCurrentCUDAStream(int64_t device = -1) {
  device = jitops::ext::device_or_current(device);
  void* handle = nullptr;
  jitops::ext::require(jitops::ext::gpu().current_stream(static_cast<int>(device), &handle));
  return {static_cast<cudaStream_t>(handle), device};
}

JITOPS_LAZY CUDAStream getStreamFromExternal(cudaStream_t handle, int64_t device) {
  return {handle, jitops::ext::device_or_current(device)};
}
JITOPS_LAZY CUDAStream getDefaultCUDAStream(int64_t device = -1) { return getStreamFromExternal(nullptr, device); }

JITOPS_LAZY CUDAStream getStreamFromPool(int priority, int64_t device = -1) {
  static jitops::ext::Function from_pool("cuda_pool_stream");
  device = jitops::ext::device_or_current(device);
  // NOLINTNEXTLINE(*-no-int-to-ptr)
  return {reinterpret_cast<cudaStream_t>(from_pool.call<int64_t>(device, priority)), device};
}
JITOPS_LAZY CUDAStream getStreamFromPool(bool is_high_priority = false, int64_t device = -1) {
  return getStreamFromPool(is_high_priority ? -1 : 0, device);
}

JITOPS_LAZY void setCurrentCUDAStream(CUDAStream stream) {
  jitops::ext::exchange_stream_service.call<void>(int64_t{stream.device_index()}, stream.id());
}

class CUDAStreamGuard {
 public:
  explicit CUDAStreamGuard(CUDAStream stream)
      : original_(getCurrentCUDAStream()), current_(stream), device_(stream.device_index()) {
    enter();
  }
  CUDAStreamGuard(const CUDAStreamGuard&) = delete;
  CUDAStreamGuard& operator=(const CUDAStreamGuard&) = delete;
  ~CUDAStreamGuard() {
    try {
      leave();
    } catch (...) {  // NOLINT(*-empty-catch): only a broken context refuses, and the next call will say so
    }
  }

  void reset_stream(CUDAStream stream) {
    leave();
    current_ = stream;
    device_.set_index(stream.device_index());
    enter();
  }
  [[nodiscard]] CUDAStream original_stream() const { return original_; }
  [[nodiscard]] CUDAStream current_stream() const { return current_; }
  [[nodiscard]] Device original_device() const { return device_.original_device(); }
  [[nodiscard]] Device current_device() const { return device_.current_device(); }

 private:
  void enter() {
    replaced_ =
        jitops::ext::exchange_stream_service.call<jitops::ext::Object>(int64_t{current_.device_index()}, current_.id());
  }
  void leave() {
    if (replaced_.get() == nullptr) return;
    jitops::ext::exchange_stream_service.call<void>(int64_t{current_.device_index()}, std::exchange(replaced_, {}));
  }

  CUDAStream original_;
  CUDAStream current_;
  CUDAGuard device_;
  jitops::ext::Object replaced_;
};

class OptionalCUDAStreamGuard {
 public:
  OptionalCUDAStreamGuard() = default;
  JITOPS_LAZY explicit OptionalCUDAStreamGuard(std::optional<CUDAStream> stream) {
    if (stream) reset_stream(*stream);
  }

  JITOPS_LAZY void reset_stream(CUDAStream stream) {
    reset();
    guard_.emplace(stream);
  }
  JITOPS_LAZY void reset() { guard_.reset(); }
  JITOPS_LAZY [[nodiscard]] std::optional<CUDAStream> original_stream() const {
    return guard_ ? std::optional(guard_->original_stream()) : std::nullopt;
  }
  JITOPS_LAZY [[nodiscard]] std::optional<CUDAStream> current_stream() const {
    return guard_ ? std::optional(guard_->current_stream()) : std::nullopt;
  }

 private:
  std::optional<CUDAStreamGuard> guard_;
};

enum class CaptureStatus : uint8_t { None, Active, Invalidated };

JITOPS_LAZY CaptureStatus currentStreamCaptureStatusMayInitCtx() {
  cudaStreamCaptureStatus capture{};
  C10_CUDA_CHECK(cudaStreamIsCapturing(nullptr, &capture));
  return static_cast<CaptureStatus>(capture);
}

JITOPS_LAZY void stream_synchronize(cudaStream_t stream) { cudaStreamSynchronize(stream); }

}  // namespace c10::cuda

namespace at::cuda {

JITOPS_LAZY CaptureStatus currentStreamCaptureStatus() { return currentStreamCaptureStatusMayInitCtx(); }
JITOPS_LAZY void assertNotCapturing(const std::string& attempt) {
  TORCH_CHECK(currentStreamCaptureStatus() == CaptureStatus::None, attempt, " during CUDA graph capture");
}

// It is made when it is first recorded, on that stream's device.
class CUDAEvent {
 public:
  CUDAEvent(unsigned flags = cudaEventDisableTiming) : flags_(flags) {}
  CUDAEvent(CUDAEvent&& other) noexcept { *this = std::move(other); }
  CUDAEvent& operator=(CUDAEvent&& other) noexcept {
    std::swap(flags_, other.flags_);
    std::swap(device_, other.device_);
    std::swap(event_, other.event_);
    return *this;
  }
  ~CUDAEvent() {  // NOLINT(*-exception-escape): the table is known by now
    if (isCreated()) jitops::ext::gpu().destroy_event(event_);
  }

  operator cudaEvent_t() const { return event_; }
  [[nodiscard]] cudaEvent_t event() const { return event_; }
  [[nodiscard]] bool isCreated() const { return event_ != nullptr; }
  [[nodiscard]] c10::DeviceIndex device_index() const { return device_; }
  JITOPS_LAZY [[nodiscard]] std::optional<c10::Device> device() const {
    return isCreated() ? std::optional(jitops::ext::cuda_device(device_)) : std::nullopt;
  }

  void record(const CUDAStream& stream = getCurrentCUDAStream()) {
    const CUDAGuard guard(stream.device_index());
    if (!isCreated()) {
      C10_CUDA_CHECK(cudaEventCreateWithFlags(&event_, flags_));
      device_ = stream.device_index();
    }
    TORCH_CHECK(device_ == stream.device_index(), "An event cannot be recorded on a stream of another device");
    cudaEventRecord(event_, stream);
  }
  void recordOnce(const CUDAStream& stream) {
    if (!isCreated()) record(stream);
  }
  void block(const CUDAStream& stream) const {
    if (!isCreated()) return;
    const CUDAGuard guard(stream.device_index());
    cudaStreamWaitEvent(stream, event_);
  }
  void synchronize() const {
    if (isCreated()) cudaEventSynchronize(event_);
  }
  [[nodiscard]] bool query() const {
    const cudaError_t status = isCreated() ? cudaEventQuery(event_) : cudaSuccess;
    if (status != cudaErrorNotReady) C10_CUDA_CHECK(status);
    return status == cudaSuccess;
  }
  [[nodiscard]] float elapsed_time(const CUDAEvent& end) const {
    TORCH_CHECK(isCreated() && end.isCreated(), "The time between two events needs both to have been recorded");
    float milliseconds = 0;
    C10_CUDA_CHECK(cudaEventElapsedTime(&milliseconds, event_, end.event_));
    return milliseconds;
  }

 private:
  unsigned flags_ = cudaEventDisableTiming;
  c10::DeviceIndex device_ = -1;
  cudaEvent_t event_ = nullptr;
};

}  // namespace at::cuda
// NOLINTEND(*-identifier-naming)
