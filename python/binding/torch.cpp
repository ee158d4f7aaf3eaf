// torch tensors, through attributes that every supported torch has, and short cuts where this one has them.
#include <algorithm>

#include "dlpack.hpp"
#include "framework.hpp"

namespace binding {
namespace {

bool is_true(const py::object& object) { return object.ptr() == Py_True; }

py::object answer(const py::object& question) { return owned(PyObject_CallNoArgs(question.ptr())); }

// None if any name along the path is missing.
py::object find(py::object object, std::initializer_list<const char*> path) {
  for (const char* name : path) object = py::getattr(object, name, py::none());
  return object;
}

class Torch final : public Framework {
 public:
  Torch(const py::module_& torch, const py::dict& dtypes)
      : Framework(dtypes),
        torch_(torch),
        tensor_type_(torch.attr("Tensor")),
        parameter_type_(torch.attr("nn").attr("Parameter")),
        strided_(torch.attr("strided")),
        is_grad_enabled_(torch.attr("is_grad_enabled")),
        is_deterministic_(py::getattr(torch.attr("_C"), "_get_deterministic_algorithms",
                                      torch.attr("are_deterministic_algorithms_enabled"))),
        thread_count_(torch.attr("get_num_threads")),
        raw_stream_(find(torch, {"_C", "_cuda_getCurrentRawStream"})),
        current_device_(find(torch, {"_C", "_cuda_getDevice"})),
        empty_on_current_device_(find(torch, {"_C", "_dynamo", "guards", "_empty_strided_cuda"})),
        exchange_(dlpack::exchange_api_of(tensor_type_)),
        is_for_rocm_(!find(torch, {"version", "hip"}).is_none()) {
    for (const char* name : {"_len_torch_dispatch_stack", "_is_torch_function_mode_enabled",
                             "_are_functorch_transforms_active", "_is_tracing"}) {
      watchers_.push_back(find(torch, {"_C", name}));
    }
  }

  // These names are private. If a torch lacks one, its calls go through the dispatcher.
  [[nodiscard]] bool is_watched() const override {
    return std::ranges::any_of(watchers_, [](const py::object& is_on) {
      return is_on.is_none() || PyObject_IsTrue(answer(is_on).ptr()) != 0;
    });
  }

  bool view(py::handle array, bool dispatched, TensorView& view) const override {
    const py::handle type = py::type::handle_of(array);
    if (!type.is(tensor_type_) && !type.is(parameter_type_)) {
      if (!dispatched && py::hasattr(array, "__torch_function__")) return false;
      if (!py::isinstance(array, tensor_type_))
        throw BadArgument{PyExc_TypeError, "must be a torch.Tensor, got " + type_name(array)};
    }
    if (!view_by_exchange(array, view) && !view_by_attributes(array, dispatched, view)) return false;
    if (dispatched) return true;
    // A lazily negated tensor's memory holds the wrong sign, until the dispatcher resolves it.
    return !is_true(is_neg_.call(array)) && !(is_true(requires_grad_.of(array)) && is_true(answer(is_grad_enabled_)));
  }

  void view_raw(py::handle array, TensorView& raw) const override {
    view(array, true, raw);
    if (is_true(is_neg_.call(array))) throw BadArgument{PyExc_ValueError, "is lazily negated; pass its resolve_neg()"};
  }

  // Not by the exchange API, whose tensors cannot be resized and whose lack of memory is not torch's own error.
  [[nodiscard]] Allocation allocate(py::handle like, const jitops_tensor& wanted) const override {
    const py::tuple shape = tuple_of(wanted.shape, wanted.ndim);
    const py::tuple strides = tuple_of(wanted.strides, wanted.ndim);
    const std::array<PyObject*, 4> arguments{like.ptr(), shape.ptr(), strides.ptr(), export_dtype(wanted.dtype).ptr()};
    py::object tensor = owned(
        skips_dispatcher(wanted.device)
            ? PyObject_Vectorcall(empty_on_current_device_.ptr(), &arguments[1], 3, nullptr)
            : PyObject_VectorcallMethod(new_empty_strided_.handle().ptr(), arguments.data(), 3, dtype_keyword_.ptr()));
    void* data = address_of(tensor);
    return {std::move(tensor), data};
  }

  // In place, since an operator's result must not be a view.
  [[nodiscard]] py::object shrink(const py::object& array, int64_t rows) const override {
    py::list shape(shape_.of(array));
    shape[0] = rows;
    return owned(PyObject_CallMethodOneArg(array.ptr(), resize_.handle().ptr(), shape.ptr()));
  }

  // Autocast leaves calls with `out` alone.
  void multiply(const jitops_tensor& a, const jitops_tensor& b, const jitops_tensor& product,
                bool accumulate) const override {
    const py::object result = borrow(product);
    if (accumulate) {
      torch_.attr("baddbmm")(result, borrow(a), borrow(b), py::arg("out") = result);
    } else {
      torch_.attr("bmm")(borrow(a), borrow(b), py::arg("out") = result);
    }
  }

  void excuse_nondeterminism(const std::string& problem) const override {
    if (!is_true(torch_.attr("is_deterministic_algorithms_warn_only_enabled")())) {
      throw std::runtime_error(problem + "; pass warn_only=True to torch.use_deterministic_algorithms to allow it");
    }
    if (PyErr_WarnEx(PyExc_UserWarning, problem.c_str(), 1) != 0) throw py::error_already_set();
  }

  void configure(jitops_device device, jitops_host& host) const override {
    if (is_true(answer(is_deterministic_))) host.flags |= JITOPS_DETERMINISTIC;
    if (device.type == JITOPS_CUDA) {
      host.stream = PyLong_AsVoidPtr(current_stream(py::int_(device.index)).ptr());
    } else {
      host.threads = answer(thread_count_).cast<int32_t>();
    }
  }

 private:
  // One call instead of seven, for ordinary tensors. The attributes explain whatever is not one.
  bool view_by_exchange(py::handle array, TensorView& view) const {
    if (exchange_ == nullptr) return false;
    jitops_tensor borrowed{};
    if (exchange_->view(array.ptr(), &borrowed) != 0) {
      PyErr_Clear();
      return false;
    }
    const bool is_ordinary = (borrowed.device.type == JITOPS_CUDA || borrowed.device.type == JITOPS_CPU) &&
                             borrowed.data != nullptr && borrowed.strides != nullptr &&
                             static_cast<size_t>(borrowed.ndim) <= kMaxRank && supports(borrowed.dtype);
    if (is_ordinary) view.copy(borrowed);
    return is_ordinary;
  }

  bool view_by_attributes(py::handle array, bool dispatched, TensorView& view) const {
    if (!layout_.of(array).is(strided_)) {
      throw BadArgument{PyExc_TypeError, "must be a dense tensor, got " + std::string(py::str(layout_.of(array)))};
    }
    if (is_true(is_cuda_.of(array))) {
      // ROCm's torch calls AMD's GPUs "cuda" too.
      if (is_for_rocm_) throw BadArgument{PyExc_ValueError, "is on an AMD GPU, and jitops runs only on NVIDIA's"};
      view.tensor.device = {JITOPS_CUDA, static_cast<int32_t>(PyLong_AsLong(get_device_.call(array).ptr()))};
    } else if (is_true(is_cpu_.of(array))) {
      view.tensor.device = {JITOPS_CPU, 0};
    } else if (!dispatched && is_true(array.attr("is_meta"))) {
      return false;
    } else {
      throw BadArgument{PyExc_ValueError,
                        "must be on the CPU or a CUDA device, got " + std::string(py::str(array.attr("device")))};
    }
    view.tensor.dtype = import_dtype(dtype_.of(array));
    view.set_layout(shape_.of(array), stride_.call(array), 1);
    try {
      view.tensor.data = address_of(array);
    } catch (const py::error_already_set&) {
      if (dispatched) throw;
      return false;  // a wrapper with no storage, such as a batch of gradients, which the dispatcher opens
    }
    // Autograd's tensors of known zeros have no memory, until the dispatcher gives them some.
    return dispatched || view.tensor.data != nullptr || !is_true(array.attr("_is_zerotensor")());
  }

  // Inductor's allocator takes half the time of new_empty_strided, but knows only the current device.
  [[nodiscard]] bool skips_dispatcher(jitops_device device) const {
    return device.type == JITOPS_CUDA && !empty_on_current_device_.is_none() && !current_device_.is_none() &&
           PyLong_AsLong(answer(current_device_).ptr()) == device.index;
  }

  [[nodiscard]] py::object current_stream(const py::int_& device) const {
    if (raw_stream_.is_none()) return torch_.attr("cuda").attr("current_stream")(device).attr("cuda_stream");
    return owned(PyObject_CallOneArg(raw_stream_.ptr(), device.ptr()));
  }

  [[nodiscard]] py::object borrow(const jitops_tensor& tensor) const {
    return torch_.attr("_C").attr("_from_dlpack")(dlpack::lend(tensor));
  }

  [[nodiscard]] void* address_of(py::handle tensor) const { return PyLong_AsVoidPtr(data_ptr_.call(tensor).ptr()); }

  py::object torch_, tensor_type_, parameter_type_, strided_, is_grad_enabled_, is_deterministic_, thread_count_,
      raw_stream_, current_device_, empty_on_current_device_;
  std::vector<py::object> watchers_;
  const dlpack::ExchangeApi* exchange_;
  bool is_for_rocm_;
  py::tuple dtype_keyword_ = py::make_tuple(Name("dtype").handle());
  Name data_ptr_{"data_ptr"}, dtype_{"dtype"}, get_device_{"get_device"}, is_cpu_{"is_cpu"}, is_cuda_{"is_cuda"},
      is_neg_{"is_neg"}, layout_{"layout"}, new_empty_strided_{"new_empty_strided"}, requires_grad_{"requires_grad"},
      resize_{"resize_"}, shape_{"shape"}, stride_{"stride"};
};

}  // namespace

void bind_torch(py::module_& module) {
  py::class_<Torch, Framework>(module, "Torch").def(py::init<const py::module_&, const py::dict&>());
}

}  // namespace binding
