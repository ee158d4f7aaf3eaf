#include "placement.hpp"

#include <optional>

#include "tensors.hpp"

namespace binding::extension {
namespace {

// It is empty outside a call, where Python may change the device unseen.
struct Placement {
  std::optional<int> gpu;
  std::optional<void*> stream;  // of that GPU
};

thread_local Placement known_placement;

int ask_for_gpu() {
  const HeldGil gil;
  return static_cast<int>(PyLong_AsLong(owned(PyObject_CallNoArgs(host().current_device.ptr())).ptr()));
}

void* ask_for_stream(int gpu) {
  const HeldGil gil;
  return PyLong_AsVoidPtr(owned(PyObject_CallOneArg(host().current_stream.ptr(), py::int_(gpu).ptr())).ptr());
}

}  // namespace

int current_gpu() { return known_placement.gpu ? *known_placement.gpu : ask_for_gpu(); }

void* current_stream(int gpu) {
  Placement& known = known_placement;
  if (known.gpu != gpu) return ask_for_stream(gpu);
  if (!known.stream) known.stream = ask_for_stream(gpu);
  return *known.stream;
}

void set_current_gpu(int gpu) {
  forget_placement();
  const HeldGil gil;
  host().set_device(gpu);
}

void forget_placement() { known_placement = {}; }

CallPlacement::CallPlacement(std::span<jitops_ext_tensor* const> tensors) {
  forget_placement();
  for (jitops_ext_tensor* tensor : tensors) {
    read_if_stale(*tensor);
    if (tensor->device_type != kCuda) continue;
    if (const int current = ask_for_gpu(); current != tensor->device_index) {
      set_current_gpu(tensor->device_index);
      previous_gpu_ = current;
    }
    known_placement.gpu = tensor->device_index;
    return;
  }
}

CallPlacement::~CallPlacement() { forget_placement(); }

void CallPlacement::restore() const {
  if (previous_gpu_ >= 0) set_current_gpu(previous_gpu_);
}

}  // namespace binding::extension
