#include "tensors.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "placement.hpp"
#include "values.hpp"

namespace binding::extension {
namespace {

uint64_t epoch = 1;  // a handle that has never been read has 0

struct Handle : jitops_ext_tensor {
  std::array<int64_t, 2 * kMaxRank> few;
  std::vector<int64_t> many;

  // Returns room for the sizes, which the strides follow.
  int64_t* set_rank(size_t count) {
    if (count > kMaxRank) many.resize(2 * count);
    int64_t* const numbers = count > kMaxRank ? many.data() : few.data();
    rank = static_cast<int32_t>(count);
    sizes = numbers;
    strides = numbers + count;
    return numbers;
  }

  void finish_reading() {
    elements = 1;
    is_contiguous = layout == 0 ? 1 : 0;
    for (int dimension = rank - 1; dimension >= 0; --dimension) {
      if (sizes[dimension] != 1 && strides[dimension] != elements) is_contiguous = 0;
      elements *= sizes[dimension];
    }
    if (elements == 0 && layout == 0) is_contiguous = 1;
    std::atomic_ref(jitops_ext_tensor::epoch).store(extension::epoch, std::memory_order_release);
  }
};

struct DtypeNumbers {
  uint8_t dlpack_code, bits, scalar_type;
};

constexpr std::array<DtypeNumbers, 16> kDtypeNumbers{{{2, 32, 6},
                                                      {0, 64, 4},
                                                      {0, 32, 3},
                                                      {2, 16, 5},
                                                      {4, 16, 15},
                                                      {2, 64, 7},
                                                      {6, 8, 11},
                                                      {1, 8, 0},
                                                      {0, 8, 1},
                                                      {0, 16, 2},
                                                      {5, 32, 8},
                                                      {5, 64, 9},
                                                      {5, 128, 10},
                                                      {1, 16, 27},
                                                      {1, 32, 28},
                                                      {1, 64, 29}}};

// One call instead of six, for ordinary tensors.
bool read_by_exchange(Handle& handle) {
  jitops_tensor view{};
  if (host().exchange == nullptr) return false;
  if (host().exchange->view(python_of(handle.object), &view) != 0) {
    PyErr_Clear();
    return false;
  }
  const auto* dtype = std::ranges::find_if(kDtypeNumbers, [&](DtypeNumbers each) {
    return each.dlpack_code == view.dtype.code && each.bits == view.dtype.bits && view.dtype.lanes == 1;
  });
  const bool is_cuda = view.device.type == JITOPS_CUDA;
  const bool is_empty = std::count(view.shape, view.shape + view.ndim, 0) > 0;
  if (dtype == kDtypeNumbers.end() || (view.data == nullptr && !is_empty) ||
      (view.ndim > 0 && view.strides == nullptr) || (!is_cuda && view.device.type != JITOPS_CPU)) {
    return false;
  }
  std::copy_n(view.strides, view.ndim, std::copy_n(view.shape, view.ndim, handle.set_rank(view.ndim)));
  handle.data = is_empty ? nullptr : static_cast<char*>(view.data) + view.byte_offset;
  handle.dtype = dtype->scalar_type;
  handle.device_type = is_cuda ? kCuda : kCpu;
  handle.device_index = is_cuda ? view.device.index : -1;
  handle.layout = 0;
  handle.finish_reading();
  return true;
}

void read_by_attributes(Handle& handle) {
  struct Names {
    Name data_ptr{"data_ptr"}, device{"device"}, dtype{"dtype"}, get_device{"get_device"}, is_cpu{"is_cpu"},
        is_cuda{"is_cuda"}, layout{"layout"}, shape{"shape"}, stride{"stride"};
  };
  static const Names& names = *new Names;
  const py::handle tensor = python_of(handle.object);
  handle.layout = number_in(host().layouts, names.layout.of(tensor));
  handle.dtype = number_in(host().dtypes, names.dtype.of(tensor));
  if (names.is_cuda.of(tensor).ptr() == Py_True) {
    handle.device_type = kCuda;
    handle.device_index = names.get_device.call(tensor).cast<int32_t>();
  } else if (names.is_cpu.of(tensor).ptr() == Py_True) {
    handle.device_type = kCpu;
    handle.device_index = -1;
  } else {
    std::tie(handle.device_type, handle.device_index) =
        host().describe_device(names.device.of(tensor)).cast<std::pair<int32_t, int32_t>>();
  }
  const bool is_dense = handle.layout == 0;
  const py::tuple shape = names.shape.of(tensor);
  const py::tuple strides = is_dense ? py::tuple(names.stride.call(tensor)) : shape;
  int64_t* next = handle.set_rank(shape.size());
  for (size_t index = 0; index < shape.size(); ++index) *next++ = shape[index].cast<int64_t>();
  for (size_t index = 0; index < shape.size(); ++index) *next++ = is_dense ? strides[index].cast<int64_t>() : 0;
  handle.data = is_dense ? PyLong_AsVoidPtr(names.data_ptr.call(tensor).ptr()) : nullptr;
  handle.finish_reading();
}

// Inductor's allocators take a third of the time of torch.empty, and a memset less than a kernel's launch.
// Returns no object where torch's own functions must serve.
py::object allocate_quickly(std::span<const int64_t> sizes, int dtype, bool is_on_gpu, bool is_zeroed) {
  constexpr int64_t kMostForOneThread = 32768;
  const py::object& allocator = is_on_gpu ? host().empty_on_current_gpu : host().empty_on_cpu;
  if (allocator.is_none() || sizes.size() > kMaxRank) return {};
  std::array<int64_t, kMaxRank> strides{};
  int64_t stride = 1;
  for (size_t dimension = sizes.size(); dimension-- > 0;) {
    strides[dimension] = stride;
    if (sizes[dimension] <= 0 || __builtin_mul_overflow(stride, sizes[dimension], &stride)) return {};
  }
  const auto* numbers = std::ranges::find(kDtypeNumbers, dtype, &DtypeNumbers::scalar_type);
  if (numbers == kDtypeNumbers.end() || (is_zeroed && !is_on_gpu && stride > kMostForOneThread)) return {};
  const int rank = static_cast<int>(sizes.size());
  const py::tuple shape = tuple_of(sizes.data(), rank);
  const py::tuple steps = tuple_of(strides.data(), rank);
  const std::array arguments{shape.ptr(), steps.ptr(), PyTuple_GET_ITEM(host().dtypes.ptr(), dtype)};
  py::object tensor = owned(PyObject_Vectorcall(allocator.ptr(), arguments.data(), 3, nullptr));
  if (!is_zeroed) return tensor;
  static const Name& data_ptr = *new Name("data_ptr");
  void* const data = PyLong_AsVoidPtr(data_ptr.call(tensor).ptr());
  const size_t bytes = stride * (numbers->bits / 8);
  if (!is_on_gpu) {
    std::memset(data, 0, bytes);
  } else if (host().gpu->fill(data, 0, 0, bytes, 1, nullptr) != 0) {
    throw std::runtime_error(host().gpu->last_message());
  }
  return tensor;
}

}  // namespace

void raise_epoch() { std::atomic_ref(epoch).store(epoch + 1, std::memory_order_relaxed); }

int number_in(const py::tuple& known, py::handle object) {
  for (int index = 0; index < PyTuple_GET_SIZE(known.ptr()); ++index) {
    if (PyTuple_GET_ITEM(known.ptr(), index) == object.ptr()) return index;
  }
  throw py::type_error("jitops cannot pass " + std::string(py::str(object)) + " to an extension");
}

jitops_ext_tensor* make_handle(py::handle tensor) {
  auto* handle = new Handle;
  static_cast<jitops_ext_tensor&>(*handle) = {.references = 1, .object = handle_of(tensor.inc_ref().ptr())};
  read_by_exchange(*handle);
  return handle;
}

void read_if_stale(jitops_ext_tensor& handle) {
  if (handle.epoch != epoch && !read_by_exchange(static_cast<Handle&>(handle))) {
    read_by_attributes(static_cast<Handle&>(handle));
  }
}

void release_handle(jitops_ext_tensor* handle) {
  if (std::atomic_ref(handle->references).fetch_sub(1, std::memory_order_acq_rel) > 1) return;
  Py_DECREF(python_of(handle->object));
  delete static_cast<Handle*>(handle);
}

py::object allocate(std::span<const jitops_ext_value> arguments, bool is_zeroed) {
  const std::span sizes(arguments[0].as.integers, arguments[0].count);
  const jitops_ext_value& device = arguments[2];
  bool is_at_hand = device.as.integer == kCpu;
  if (device.as.integer == kCuda && !host().empty_on_current_gpu.is_none()) {
    // Asking for the device also starts CUDA, which the quick allocator does not.
    const int current = current_gpu();
    is_at_hand = device.count < 0 || device.count == current;
  }
  if (is_at_hand) {
    const auto dtype = static_cast<int>(arguments[1].as.integer);
    if (py::object tensor = allocate_quickly(sizes, dtype, device.as.integer == kCuda, is_zeroed)) return tensor;
  }
  const py::object& factory = is_zeroed ? host().zeros : host().empty;
  return factory(to_python(arguments[0]), py::arg("dtype") = to_python(arguments[1]),
                 py::arg("device") = to_python(device));
}

py::object wrap_memory(std::span<const jitops_ext_value> arguments) {
  const auto pointer = [&](size_t index) { return std::bit_cast<void*>(arguments[index].as.integer); };
  const auto* numbers = std::ranges::find(kDtypeNumbers, arguments[3].as.integer, &DtypeNumbers::scalar_type);
  const jitops_ext_value& device = arguments[4];
  if (numbers == kDtypeNumbers.end() || device.as.integer > kCuda || arguments[1].count != arguments[2].count) {
    throw py::value_error("from_blob needs a stride for each size, an ordinary dtype, and the CPU or a CUDA device");
  }
  const int gpu = device.as.integer == kCpu ? -1 : device.count < 0 ? current_gpu() : static_cast<int>(device.count);
  const bool is_on_gpu = gpu >= 0 && !host().is_posing;
  const jitops_tensor view{.data = pointer(0),
                           .device = {is_on_gpu ? JITOPS_CUDA : JITOPS_CPU, is_on_gpu ? gpu : 0},
                           .ndim = static_cast<int32_t>(arguments[1].count),
                           .dtype = {numbers->dlpack_code, numbers->bits, 1},
                           .shape = const_cast<int64_t*>(arguments[1].as.integers),
                           .strides = const_cast<int64_t*>(arguments[2].as.integers)};
  return host().from_dlpack(dlpack::lend(view, reinterpret_cast<void (*)(void*)>(pointer(5)), pointer(6)), gpu);
}

void add_tensor_functions(jitops_ext_table& table) {
  table.epoch = &epoch;
  table.refresh_tensor = [](jitops_ext_tensor* handle) { return guarded([&] { read_if_stale(*handle); }); };
  table.destroy_tensor = [](jitops_ext_tensor* handle) {
    if (Py_IsInitialized() == 0) return;
    const HeldGil gil;
    Py_DECREF(python_of(handle->object));
    delete static_cast<Handle*>(handle);
  };
}

}  // namespace binding::extension
