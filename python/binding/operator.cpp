#include "operator.hpp"

#include <exception>
#include <forward_list>
#include <span>

#include "jitops/derivative.h"
#include "private.h"
#include "runtime.hpp"

namespace binding {
namespace {

constexpr size_t kMaxValues = 32;
constexpr size_t kMaxOutputs = 8;

uint32_t extra_flags = 0;

py::object not_implemented() { return py::reinterpret_borrow<py::object>(Py_NotImplemented); }

const jitops_op* operator_named(const std::string& name) {
  const jitops_op* op = nullptr;
  check(jitops_find(name.c_str(), &op));
  return op;
}

int32_t kind_named(const std::string& kind) {
  if (kind == "tensor") return JITOPS_VALUE_TENSOR;
  if (kind == "int") return JITOPS_VALUE_INT;
  return kind == "float" ? JITOPS_VALUE_FLOAT : JITOPS_VALUE_BOOL;
}

// Turns Python's arguments into the C API's, and owns what those point to.
class Importer {
 public:
  Importer(const Framework& framework, bool dispatched) : framework_(framework), dispatched_(dispatched) {}

  jitops_value one(int32_t kind, py::handle argument, TensorView& view) {
    if (argument.is_none()) return {.kind = JITOPS_VALUE_NONE};
    if (kind != JITOPS_VALUE_TENSOR) return import_scalar(kind, argument);
    needs_dispatcher |= !framework_.view(argument, dispatched_, view);
    if (first_view == nullptr) {
      first_array = argument;
      first_view = &view.tensor;
    }
    return {.kind = JITOPS_VALUE_TENSOR, .as = {.tensor = &view.tensor}};
  }

  jitops_value list(int32_t kind, py::handle argument) {
    if (!py::isinstance<py::list>(argument) && !py::isinstance<py::tuple>(argument)) {
      throw BadArgument{PyExc_TypeError, "must be a list, got " + type_name(argument)};
    }
    // A tuple, since another thread could empty a list while the runtime reads its arrays.
    List& list = lists_.emplace_front(List{py::tuple(py::reinterpret_borrow<py::object>(argument))});
    list_length = list.objects.size();
    list.views.resize(list_length);
    for (const py::handle item : list.objects) list.items.push_back(one(kind, item, list.views[list.items.size()]));
    return {.kind = JITOPS_VALUE_LIST, .count = static_cast<int32_t>(list_length), .as = {.items = list.items.data()}};
  }

  bool needs_dispatcher = false;
  py::handle first_array;
  const jitops_tensor* first_view = nullptr;
  size_t list_length = 0;

 private:
  struct List {
    py::tuple objects;
    std::vector<TensorView> views;
    std::vector<jitops_value> items;
  };

  const Framework& framework_;
  bool dispatched_;
  std::forward_list<List> lists_;
};

// The runtime's callbacks. An exception, such as torch's own for lack of memory, waits here while the
// runtime unwinds, and is then raised as it was.
class Lender {
 public:
  Lender(const Framework& framework, py::handle like) : framework_(framework), like_(like) { rows_.fill(-1); }

  // Has an output written into the caller's array, instead of a new one.
  void adopt(size_t index, py::handle array) {
    framework_.view_raw(array, adopted_views_[index]);
    adopted_[index] = &adopted_views_[index].tensor;
    outputs_[index] = py::reinterpret_borrow<py::object>(array);
  }

  jitops_status call(const jitops_op* op, const jitops_value* values, size_t count, jitops_host& host) {
    host.context = this;
    host.allocate_output = [](void* self, size_t index, const jitops_tensor* wanted) {
      return static_cast<Lender*>(self)->allocate(*wanted, static_cast<Lender*>(self)->outputs_[index]);
    };
    host.shrink_output = [](void* self, size_t index, int64_t rows) {
      static_cast<Lender*>(self)->rows_[index] = rows;
    };
    host.allocate_workspace = [](void* self, size_t bytes, jitops_device device) {
      auto size = static_cast<int64_t>(bytes);
      int64_t stride = 1;
      const jitops_tensor wanted{
          .device = device, .ndim = 1, .dtype = {JITOPS_UINT, 8, 1}, .shape = &size, .strides = &stride};
      return static_cast<Lender*>(self)->allocate(wanted, static_cast<Lender*>(self)->workspaces_.emplace_back());
    };
    host.multiply = [](void* self, const jitops_tensor* a, const jitops_tensor* b, const jitops_tensor* product,
                       int accumulate) {
      auto& lender = *static_cast<Lender*>(self);
      lender.in_python([&] { lender.framework_.multiply(*a, *b, *product, accumulate != 0); });
      return lender.error_ ? JITOPS_DEVICE_ERROR : JITOPS_OK;
    };
    jitops_status status = JITOPS_OK;
    {
      ReleasedGil gil;
      gil_ = &gil;
      status = jitops_call(op, values, count, adopted_.data(), &host);
      gil_ = nullptr;
    }
    if (error_) std::rethrow_exception(error_);
    return status;
  }

  [[nodiscard]] py::object output(size_t index) const {
    return rows_[index] < 0 ? outputs_[index] : framework_.shrink(outputs_[index], rows_[index]);
  }

 private:
  template <class Body>
  void in_python(const Body& body) {
    gil_->while_held([&] {
      try {
        body();
      } catch (const std::exception&) {
        error_ = std::current_exception();
      }
    });
  }

  void* allocate(const jitops_tensor& wanted, py::object& owner) {
    Allocation allocation{};
    in_python([&] {
      allocation = framework_.allocate(like_, wanted);
      owner = std::move(allocation.array);
    });
    return allocation.data;
  }

  const Framework& framework_;
  py::handle like_;
  ReleasedGil* gil_ = nullptr;
  std::array<py::object, kMaxOutputs> outputs_;
  std::array<int64_t, kMaxOutputs> rows_{};
  std::array<jitops_tensor*, kMaxOutputs> adopted_{};
  std::array<TensorView, kMaxOutputs> adopted_views_;
  std::vector<py::object> workspaces_;
  std::exception_ptr error_;
};

}  // namespace

void set_extra_flags(uint32_t flags) { extra_flags = flags; }

Operator::Operator(const std::string& name) : Operator(operator_named(name)) {}

Operator::Operator(const jitops_op* op) : op_(op), description_(ask_runtime(jitops_private_describe, op)) {
  name_ = description_["label"].cast<std::string>();
  for (const py::handle input : description_["inputs"]) {
    inputs_.push_back(
        {input["name"].cast<std::string>(), kind_named(input["kind"].cast<std::string>()), input["list"].cast<bool>()});
  }
  const py::list outputs = description_["outputs"];
  output_count_ = outputs.size();
  returns_list_ = outputs[0]["list"].cast<bool>();
}

py::list Operator::rules() const {
  const jitops_rule* rules = nullptr;
  size_t count = 0;
  check(jitops_derivative(op_, &rules, &count));
  py::list described;
  for (const jitops_rule& rule : std::span(rules, count)) {
    py::list terms;
    py::list targets;
    for (const jitops_term& term : std::span(rule.arguments, rule.argument_count)) {
      terms.append(py::make_tuple(term.kind, term.index, term.detail));
    }
    for (const int32_t target : std::span(rule.targets, rule.target_count)) targets.append(target);
    described.append(py::make_tuple(rule.name, terms, targets, rule.unless));
  }
  return described;
}

py::object Operator::run(const Framework& framework, const py::tuple& arguments, bool dispatched,
                         py::handle out) const {
  if (!dispatched && framework.is_watched()) return not_implemented();
  const size_t count = arguments.size();
  if (count > inputs_.size()) throw py::type_error(name_ + ": too many arguments");
  std::array<jitops_value, kMaxValues> values;
  std::array<TensorView, kMaxValues> views;
  Importer imported(framework, dispatched);
  for (size_t index = 0; index < count; ++index) {
    const Input& input = inputs_[index];
    const py::handle argument = PyTuple_GET_ITEM(arguments.ptr(), index);
    try {
      values[index] =
          input.is_list ? imported.list(input.kind, argument) : imported.one(input.kind, argument, views[index]);
    } catch (const BadArgument& bad) {
      bad.raise(name_, input.name);
    }
  }
  if (imported.needs_dispatcher) return not_implemented();
  if (imported.first_view == nullptr)
    throw py::type_error(name_ + ": " + inputs_[0].name + " must be a tensor, got None");

  jitops_host host{.size = sizeof host, .flags = extra_flags};
  framework.configure(imported.first_view->device, host);
  Lender lender(framework, imported.first_array);
  if (out && py::len(out) > output_count_) throw py::type_error(name_ + ": too many outputs");
  for (size_t index = 0; out && index < py::len(out); ++index) {
    try {
      if (const py::handle array = PyTuple_GET_ITEM(out.ptr(), index); !array.is_none()) lender.adopt(index, array);
    } catch (const BadArgument& bad) {
      bad.raise(name_, description_["outputs"][py::int_(index)]["name"].cast<std::string>());
    }
  }
  jitops_status status = lender.call(op_, values.data(), count, host);
  if (status == JITOPS_NONDETERMINISTIC_ERROR) {
    framework.excuse_nondeterminism(jitops_last_error());
    host.flags &= ~JITOPS_DETERMINISTIC;
    status = lender.call(op_, values.data(), count, host);
  }
  check(status);
  if (output_count_ == 1 && !returns_list_) return lender.output(0);
  py::list outputs;
  for (size_t index = 0; index < (returns_list_ ? imported.list_length : output_count_); ++index)
    outputs.append(lender.output(index));
  if (returns_list_) return outputs;
  return py::tuple(outputs);
}

}  // namespace binding
