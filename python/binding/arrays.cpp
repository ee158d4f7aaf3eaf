// NumPy's arrays, and those of libraries that copy its interface.
#include "framework.hpp"

namespace binding {
namespace {

class Arrays final : public Framework {
 public:
  // `library` is a jitops._frameworks.arrays.ArrayLibrary.
  Arrays(py::type array_type, const py::dict& dtypes, const py::object& library)
      : Framework(dtypes),
        array_type_(std::move(array_type)),
        locate_(library.attr("locate")),
        empty_(library.attr("empty")),
        stream_(library.attr("stream")),
        borrow_(library.attr("borrow")),
        multiply_(library.attr("multiply")) {}

  bool view(py::handle array, bool /*dispatched*/, TensorView& view) const override {
    if (!py::isinstance(array, array_type_)) {
      const auto* wanted = reinterpret_cast<PyTypeObject*>(array_type_.ptr());
      throw BadArgument{PyExc_TypeError, std::string("must be a ") + wanted->tp_name + ", got " + type_name(array)};
    }
    view.tensor.dtype = import_dtype(array.attr("dtype"));
    if (!view.set_layout(array.attr("shape"), array.attr("strides"), view.tensor.dtype.bits / 8)) {
      throw BadArgument{PyExc_ValueError, "has strides that are not whole elements; pass a copy"};
    }
    const auto [data, device] = locate(array);
    view.tensor.data = data;
    view.tensor.device = device < 0 ? jitops_device{JITOPS_CPU, 0} : jitops_device{JITOPS_CUDA, device};
    return true;
  }

  // CuPy's arrays have no such flag.
  [[nodiscard]] bool is_read_only(py::handle array) const override {
    return py::getattr(array.attr("flags"), "writeable", py::bool_(true)).ptr() == Py_False;
  }

  [[nodiscard]] Allocation allocate(py::handle like, const jitops_tensor& wanted) const override {
    py::object array = empty_(like, tuple_of(wanted.shape, wanted.ndim),
                              tuple_of(wanted.strides, wanted.ndim, wanted.dtype.bits / 8), export_dtype(wanted.dtype));
    void* data = locate(array).first;
    return {std::move(array), data};
  }

  [[nodiscard]] py::object shrink(const py::object& array, int64_t rows) const override {
    return array[py::slice(0, rows, 1)];
  }

  void multiply(const jitops_tensor& a, const jitops_tensor& b, const jitops_tensor& product,
                bool accumulate) const override {
    multiply_(borrow(a), borrow(b), borrow(product), accumulate);
  }

  void configure(jitops_device device, jitops_host& host) const override {
    if (device.type == JITOPS_CUDA) host.stream = PyLong_AsVoidPtr(stream_(device.index).ptr());
  }

 private:
  [[nodiscard]] std::pair<void*, int32_t> locate(py::handle array) const {
    const auto [address, device] = locate_(array).cast<std::pair<py::int_, int32_t>>();
    return {PyLong_AsVoidPtr(address.ptr()), device};
  }

  [[nodiscard]] py::object borrow(const jitops_tensor& tensor) const {
    return borrow_(reinterpret_cast<uintptr_t>(tensor.data), tensor.device.index, tuple_of(tensor.shape, tensor.ndim),
                   tuple_of(tensor.strides, tensor.ndim, tensor.dtype.bits / 8), export_dtype(tensor.dtype));
  }

  py::object array_type_, locate_, empty_, stream_, borrow_, multiply_;
};

}  // namespace

void bind_arrays(py::module_& module) {
  py::class_<Arrays, Framework>(module, "Arrays").def(py::init<py::type, const py::dict&, const py::object&>());
}

}  // namespace binding
