// Objects that change the current device or autograd's mode for as long as they live.
#pragma once

#include "shims/torch/tensor.h"

namespace jitops::ext {

JITOPS_LAZY [[gnu::noinline]] void check_gpu(int status) {
  TORCH_CHECK(status == 0, "CUDA error: ", table().gpu->last_message());
}

// "cuda" means the current GPU, and the CPU has no index.
JITOPS_LAZY [[gnu::noinline]] c10::Device with_index(c10::Device device) {
  if (device.is_cpu()) return c10::kCPU;
  if (!device.is_cuda() || device.has_index()) return device;
  int index = 0;
  check_gpu(table().gpu->current_device(&index));
  return {c10::kCUDA, static_cast<c10::DeviceIndex>(index)};
}

// Holds one of torch's context managers open.
class ModeGuard {
 public:
  JITOPS_LAZY ModeGuard(const char* mode, bool enabled) {
    JITOPS_CALLEE("enter_mode");
    manager_ = callee.apply<Object>({pass(mode), pass(enabled)});
  }
  // A range in torch's profiler.
  JITOPS_LAZY explicit ModeGuard(std::string_view label) {
    JITOPS_CALLEE("enter_range");
    manager_ = callee.apply<Object>({pass(label)});
  }
  ModeGuard(const ModeGuard&) = delete;
  ~ModeGuard() {  // NOLINT(bugprone-exception-escape): leaving one of these modes cannot fail
    JITOPS_CALLEE("exit_mode");
    callee.apply<void>({pass(manager_)});
  }

 private:
  Object manager_;
};

}  // namespace jitops::ext

// The profiler gets the name, and not the inputs.
#define RECORD_FUNCTION(name, ...) const ::jitops::ext::ModeGuard C10_ANONYMOUS_VARIABLE(jitops_range_)(name)
#define RECORD_USER_SCOPE(name) RECORD_FUNCTION(name, )

// NOLINTBEGIN(*-identifier-naming, *-use-nodiscard): the names are torch's
namespace c10 {

class OptionalDeviceGuard {
 public:
  OptionalDeviceGuard() = default;
  JITOPS_LAZY explicit OptionalDeviceGuard(std::optional<Device> device) {
    if (device) reset_device(*device);
  }
  JITOPS_LAZY explicit OptionalDeviceGuard(Device device) { reset_device(device); }
  OptionalDeviceGuard(const OptionalDeviceGuard&) = delete;
  ~OptionalDeviceGuard() { reset(); }  // NOLINT(bugprone-exception-escape): the table is known by now

  JITOPS_LAZY [[gnu::noinline]] void reset_device(Device device) {
    if (device.type() != current_.type()) reset();
    const Device before = jitops::ext::with_index(device.type());
    device = jitops::ext::with_index(device);
    if (device.is_cuda() && device != before)
      jitops::ext::check_gpu(jitops::ext::table().gpu->set_device(device.index()));
    if (!active_) original_ = before;
    current_ = device;
    active_ = true;
  }

  void reset() {
    if (active_ && original_.is_cuda()) jitops::ext::table().gpu->set_device(original_.index());
    active_ = false;
  }

  JITOPS_LAZY std::optional<Device> original_device() const {
    return active_ ? std::optional(original_) : std::nullopt;
  }
  JITOPS_LAZY std::optional<Device> current_device() const { return active_ ? std::optional(current_) : std::nullopt; }

 private:
  Device original_ = kCPU, current_ = kCPU;
  bool active_ = false;
};

// Before 1.0 it could also be empty, or take a tensor or a GPU's index.
class DeviceGuard {
 public:
  DeviceGuard() = default;
  JITOPS_LAZY explicit DeviceGuard(Device device) : guard_(device) {}
  JITOPS_LAZY explicit DeviceGuard(const at::Tensor& tensor) : guard_(tensor.device()) {}
  JITOPS_LAZY explicit DeviceGuard(int index) { set_index(index); }

  JITOPS_LAZY void reset_device(Device device) { guard_.reset_device(device); }
  JITOPS_LAZY void set_index(int index) {
    if (index >= 0) reset_device({kCUDA, static_cast<DeviceIndex>(index)});
  }
  JITOPS_LAZY Device original_device() const { return guard_.original_device().value_or(kCPU); }
  JITOPS_LAZY Device current_device() const { return guard_.current_device().value_or(kCPU); }

 private:
  OptionalDeviceGuard guard_;
};

struct GradMode {
  JITOPS_LAZY static bool is_enabled() { return jitops::ext::get_setting<bool>("grad_enabled"); }
  JITOPS_LAZY static void set_enabled(bool enabled) {
    jitops::ext::set_setting("grad_enabled", jitops::ext::pass(enabled));
  }
};

struct AutoGradMode : private jitops::ext::ModeGuard {
  JITOPS_LAZY AutoGradMode(bool enabled) : ModeGuard("grad", enabled) {}
};

struct NoGradGuard : AutoGradMode {
  JITOPS_LAZY NoGradGuard() : AutoGradMode(false) {}
};

struct InferenceMode : private jitops::ext::ModeGuard {
  JITOPS_LAZY InferenceMode(bool enabled = true) : ModeGuard("inference", enabled) {}
  JITOPS_LAZY static bool is_enabled() { return jitops::ext::get_setting<bool>("inference_mode"); }
};

}  // namespace c10

namespace at {

struct AutoDispatchBelowAutograd : private jitops::ext::ModeGuard {
  JITOPS_LAZY AutoDispatchBelowAutograd() : ModeGuard("below_autograd", true) {}
};

struct AutoDispatchBelowADInplaceOrView : private jitops::ext::ModeGuard {
  JITOPS_LAZY AutoDispatchBelowADInplaceOrView() : ModeGuard("below_views", true) {}
};

struct AutoNonVariableTypeMode : private jitops::ext::ModeGuard {
  JITOPS_LAZY AutoNonVariableTypeMode(bool enabled = true) : ModeGuard("below_autograd", enabled) {}
};

JITOPS_LAZY std::optional<Device> device_of(const Tensor& tensor) {
  return tensor.defined() ? std::optional(tensor.device()) : std::nullopt;
}
JITOPS_LAZY std::optional<Device> device_of(const std::optional<Tensor>& tensor) {
  return tensor ? device_of(*tensor) : std::nullopt;
}
JITOPS_LAZY std::optional<Device> device_of(TensorList tensors) {
  return tensors.empty() ? std::nullopt : device_of(tensors[0]);
}

}  // namespace at

namespace torch::autograd {
using c10::AutoGradMode, c10::GradMode;  // NOLINT(misc-unused-using-decls)
}
// NOLINTEND(*-identifier-naming, *-use-nodiscard)
