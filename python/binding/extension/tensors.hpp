// The handles through which modules hold torch's tensors.
#pragma once

#include <atomic>
#include <span>

#include "bridge.hpp"

namespace binding::extension {

// Makes every handle read its tensor again before it is next used.
void raise_epoch();

// With one reference. It is read now only if that is cheap.
jitops_ext_tensor* make_handle(py::handle tensor);

// These need the GIL.
void read_if_stale(jitops_ext_tensor& handle);
void release_handle(jitops_ext_tensor* handle);

// Its place in one of the Host's tables. Throws a TypeError.
int number_in(const py::tuple& known, py::handle object);

// The services "empty" and "zeros", which take sizes, a dtype and a device, and "wrap_memory".
py::object allocate(std::span<const jitops_ext_value> arguments, bool is_zeroed);
py::object wrap_memory(std::span<const jitops_ext_value> arguments);

// As c10 numbers them.
inline constexpr int kCpu = 0;
inline constexpr int kCuda = 1;

}  // namespace binding::extension
