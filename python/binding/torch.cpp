// torch tensors, through attributes that every supported torch has.
#include "framework.hpp"

namespace binding {
namespace {

bool is_true(const py::object& object) { return object.ptr() == Py_True; }

bool ask(const py::object& question) { return is_true(owned(PyObject_CallNoArgs(question.ptr()))); }

class Torch final : public Framework {
 public:
  Torch(const py::module_& torch, const py::dict& dtypes, py::object current_stream)
      : Framework(dtypes),
        tensor_type_(torch.attr("Tensor")),
        parameter_type_(torch.attr("nn").attr("Parameter")),
        strided_(torch.attr("strided")),
        is_grad_enabled_(torch.attr("is_grad_enabled")),
        is_deterministic_(torch.attr("_C").attr("_get_deterministic_algorithms")),
        thread_count_(torch.attr("get_num_threads")),
        current_stream_(std::move(current_stream)) {}

  bool view(py::handle array, bool dispatched, TensorView& view) const override {
    const py::handle type = py::type::handle_of(array);
    if (!type.is(tensor_type_) && !type.is(parameter_type_)) {
      if (!dispatched && py::hasattr(array, "__torch_function__")) return false;
      if (!py::isinstance(array, tensor_type_))
        throw BadArgument{PyExc_TypeError, "must be a torch.Tensor, got " + type_name(array)};
    }
    if (!layout_.of(array).is(strided_)) {
      throw BadArgument{PyExc_TypeError, "must be a dense tensor, got " + std::string(py::str(layout_.of(array)))};
    }
    // A lazily negated tensor's memory holds the wrong sign, until the dispatcher resolves it.
    if (!dispatched && (is_true(is_neg_.call(array)) || (is_true(requires_grad_.of(array)) && ask(is_grad_enabled_))))
      return false;

    if (is_true(is_cuda_.of(array))) {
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
    view.tensor.data = address_of(array);
    // Autograd's tensors of known zeros have no memory, until the dispatcher gives them some.
    return dispatched || view.tensor.data != nullptr || !is_true(array.attr("_is_zerotensor")());
  }

  [[nodiscard]] Allocation allocate(py::handle like, const jitops_tensor& like_view,
                                    const jitops_tensor& wanted) const override {
    const py::tuple shape = tuple_of(wanted.shape, wanted.ndim);
    const py::tuple strides = tuple_of(wanted.strides, wanted.ndim);
    const std::array<PyObject*, 4> arguments{like.ptr(), shape.ptr(), strides.ptr(), export_dtype(wanted.dtype).ptr()};
    const bool same_dtype = wanted.dtype.code == like_view.dtype.code && wanted.dtype.bits == like_view.dtype.bits;
    py::object tensor = owned(PyObject_VectorcallMethod(new_empty_strided_.handle().ptr(), arguments.data(), 3,
                                                        same_dtype ? nullptr : dtype_keyword_.ptr()));
    void* data = address_of(tensor);
    return {std::move(tensor), data};
  }

  // In place, since an operator's result must not be a view.
  [[nodiscard]] py::object shrink(const py::object& array, int64_t rows) const override {
    py::list shape(shape_.of(array));
    shape[0] = rows;
    return array.attr("resize_")(shape);
  }

  void configure(jitops_device device, jitops_host& host) const override {
    if (ask(is_deterministic_)) host.flags |= JITOPS_DETERMINISTIC;
    if (device.type == JITOPS_CUDA) {
      host.stream =
          PyLong_AsVoidPtr(owned(PyObject_CallOneArg(current_stream_.ptr(), py::int_(device.index).ptr())).ptr());
    } else {
      host.threads = thread_count_().cast<int32_t>();
    }
  }

 private:
  [[nodiscard]] void* address_of(py::handle tensor) const { return PyLong_AsVoidPtr(data_ptr_.call(tensor).ptr()); }

  py::object tensor_type_, parameter_type_, strided_, is_grad_enabled_, is_deterministic_, thread_count_,
      current_stream_;
  py::tuple dtype_keyword_ = py::make_tuple(Name("dtype").handle());
  Name data_ptr_{"data_ptr"}, dtype_{"dtype"}, get_device_{"get_device"}, is_cpu_{"is_cpu"}, is_cuda_{"is_cuda"},
      is_neg_{"is_neg"}, layout_{"layout"}, new_empty_strided_{"new_empty_strided"}, requires_grad_{"requires_grad"},
      shape_{"shape"}, stride_{"stride"};
};

}  // namespace

void bind_torch(py::module_& module) {
  py::class_<Torch, Framework>(module, "Torch").def(py::init<const py::module_&, const py::dict&, py::object>());
}

}  // namespace binding
