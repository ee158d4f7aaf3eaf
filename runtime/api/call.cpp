// jitops_call: from C's structs to a checked call on the right backend.
#include <algorithm>
#include <cstring>

#include "api/boundary.hpp"
#include "core/error.hpp"
#include "core/settings.hpp"
#include "cpu/emulator.hpp"
#include "cuda/backend.hpp"
#include "ops/record.hpp"

namespace jitops::api {
namespace {

Dtype import_dtype(std::string_view name, jitops_dtype dtype) {
  for (const DtypeInfo& known : kDtypes) {
    if (known.dlpack_code == dtype.code && known.bytes * 8 == dtype.bits && dtype.lanes == 1) return known.dtype;
  }
  fail(ErrorKind::type, name, " has an unsupported dtype (code ", dtype.code, ", ", dtype.bits, " bits, ", dtype.lanes,
       " lanes)");
}

Tensor import_tensor(std::string_view name, const jitops_tensor* given) {
  if (given == nullptr || (given->shape == nullptr && given->ndim > 0))
    fail(ErrorKind::value, name, " or its shape is NULL");
  if (given->ndim < 0 || given->ndim > kMaxRank) {
    fail(ErrorKind::value, name, " may have at most ", kMaxRank, " dimensions, got ", given->ndim);
  }
  if (given->device.type != JITOPS_CPU && given->device.type != JITOPS_CUDA) {
    fail(ErrorKind::value, name, " must be on the CPU or a CUDA device, got device type ", given->device.type);
  }
  const bool is_cuda = given->device.type == JITOPS_CUDA;
  Tensor tensor{
      .data = given->data != nullptr ? static_cast<char*>(given->data) + given->byte_offset : nullptr,
      .device = {is_cuda, is_cuda ? given->device.index : 0},
      .dtype = import_dtype(name, given->dtype),
      .rank = given->ndim,
  };
  std::copy_n(given->shape, tensor.rank, tensor.sizes.begin());
  if (!tensor.has_possible_size())
    fail(ErrorKind::value, name, " has an impossible shape, ", shape_text(tensor.shape()));
  if (given->strides != nullptr) {
    std::copy_n(given->strides, tensor.rank, tensor.strides.begin());
  } else {
    tensor.lay_out(Layout::contiguous);
  }
  if (tensor.data == nullptr && tensor.elements() > 0) fail(ErrorKind::value, name, " has elements but no memory");
  if (reinterpret_cast<uintptr_t>(tensor.data) % info(tensor.dtype).bytes != 0) {
    fail(ErrorKind::value, name, " is not aligned to its ", info(tensor.dtype).bytes, "-byte elements; pass a copy");
  }
  return tensor;
}

Value import_value(const Parameter& parameter, const jitops_value& value);

template <class Item>
Value import_list(const Parameter& parameter, const jitops_value& list) {
  if (list.count < 0 || (list.count > 0 && list.as.items == nullptr))
    fail(ErrorKind::value, parameter.name, " is not a valid list");
  std::vector<Item> items;
  for (const jitops_value& given : std::span(list.as.items, list.count)) {
    const Value item = given.kind == JITOPS_VALUE_LIST ? Value() : import_value(parameter, given);
    if (!std::holds_alternative<Item>(item))
      fail(ErrorKind::type, "each of ", parameter.name, " must be a ", parameter.kind);
    items.push_back(std::get<Item>(item));
  }
  return items;
}

Value import_value(const Parameter& parameter, const jitops_value& value) {
  switch (value.kind) {
    case JITOPS_VALUE_LIST:
      if (parameter.kind == Parameter::Kind::tensor) return import_list<Tensor>(parameter, value);
      return parameter.kind == Parameter::Kind::integer ? import_list<int64_t>(parameter, value)
                                                        : import_list<double>(parameter, value);

    case JITOPS_VALUE_NONE: return {};
    case JITOPS_VALUE_TENSOR: return import_tensor(parameter.name, value.as.tensor);
    case JITOPS_VALUE_INT: return value.as.integer;
    case JITOPS_VALUE_FLOAT: return value.as.real;
    case JITOPS_VALUE_BOOL: return value.as.integer != 0;
    default: fail(ErrorKind::type, parameter.name, " has the unknown kind ", value.kind);
  }
}

// An older caller's struct is shorter, and what it lacks stays zero.
jitops_host import_host(const jitops_host* given) {
  jitops_host host{};
  if (given == nullptr) return host;
  if (given->size < sizeof given->size) fail(ErrorKind::value, "set host->size to sizeof(jitops_host)");
  std::memcpy(&host, given, std::min(given->size, sizeof host));
  return host;
}

jitops_device export_device(Device device) { return {device.is_cuda ? JITOPS_CUDA : JITOPS_CPU, device.index}; }

jitops_tensor export_tensor(const Tensor& tensor) {
  return {
      .data = tensor.data,
      .device = export_device(tensor.device),
      .ndim = tensor.rank,
      .dtype = {info(tensor.dtype).dlpack_code, static_cast<uint8_t>(8 * info(tensor.dtype).bytes), 1},
      .shape = const_cast<int64_t*>(tensor.sizes.data()),
      .strides = const_cast<int64_t*>(tensor.strides.data()),
  };
}

class CallerMemory final : public Memory {
 public:
  CallerMemory(const Signature& signature, jitops_tensor* const* outputs, const jitops_host& host)
      : signature_(signature), outputs_(outputs), host_(host) {}

  void provide_output(size_t index, Tensor& output) override {
    const Parameter& parameter = signature_.output_at(index);
    if (const jitops_tensor* own = own_output(index)) {
      output = checked_output(parameter.name, import_tensor(parameter.name, own), output);
      return;
    }
    if (host_.allocate_output == nullptr || (parameter.shrinks && host_.shrink_output == nullptr)) {
      fail(ErrorKind::value, "pass a tensor for ", parameter.name, ", or the host's callbacks for outputs");
    }
    const jitops_tensor wanted = export_tensor(output);
    output.data = host_.allocate_output(host_.context, index, &wanted);
    if (output.data == nullptr && output.elements() > 0) {
      fail(ErrorKind::memory, "could not allocate ", output.bytes(), " bytes for ", parameter.name);
    }
  }

  void shrink_output(size_t index, int64_t rows) override {
    if (const jitops_tensor* own = own_output(index)) {
      own->shape[0] = rows;
    } else {
      host_.shrink_output(host_.context, index, rows);
    }
  }

  void* workspace(size_t bytes, Device device) override {
    if (host_.allocate_workspace == nullptr) fail(ErrorKind::value, "this call needs the host's allocate_workspace");
    void* memory = host_.allocate_workspace(host_.context, bytes, export_device(device));
    if (memory == nullptr) fail(ErrorKind::memory, "could not allocate a workspace of ", bytes, " bytes");
    if (reinterpret_cast<uintptr_t>(memory) % kVectorBytes != 0) {
      fail(ErrorKind::value, "allocate_workspace must align memory to ", kVectorBytes, " bytes");
    }
    return memory;
  }

  bool multiply(const Tensor& a, const Tensor& b, const Tensor& product, bool accumulate) override {
    if (host_.multiply == nullptr) return false;
    const jitops_tensor left = export_tensor(a);
    const jitops_tensor right = export_tensor(b);
    const jitops_tensor result = export_tensor(product);
    const jitops_status status = host_.multiply(host_.context, &left, &right, &result, accumulate ? 1 : 0);
    if (status == JITOPS_UNAVAILABLE_ERROR) return false;
    if (status != JITOPS_OK) fail(ErrorKind::device, "the host's matrix product failed with status ", int{status});
    return true;
  }

 private:
  [[nodiscard]] jitops_tensor* own_output(size_t index) const {
    return outputs_ != nullptr ? outputs_[index] : nullptr;
  }

  static Tensor checked_output(const std::string& name, const Tensor& given, const Tensor& wanted) {
    if (given.dtype != wanted.dtype) fail(ErrorKind::type, name, " must be ", wanted.dtype, ", got ", given.dtype);
    if (given.device != wanted.device)
      fail(ErrorKind::value, name, " must be on ", wanted.device, ", got ", given.device);
    if (!std::ranges::equal(given.shape(), wanted.shape())) {
      fail(ErrorKind::value, name, " must have shape ", shape_text(wanted.shape()), ", got ",
           shape_text(given.shape()));
    }
    for (int dimension = 0; dimension < given.rank && given.elements() > 0; ++dimension) {
      if (given.sizes[dimension] > 1 && given.strides[dimension] == 0) fail(ErrorKind::value, name, " overlaps itself");
    }
    return given;
  }

  const Signature& signature_;
  jitops_tensor* const* outputs_;
  const jitops_host& host_;
};

void call(const Operator& op, std::span<const jitops_value> given, jitops_tensor* const* own_outputs,
          const jitops_host& host) {
  const std::vector<Parameter>& inputs = op.signature.inputs;
  if (given.size() > inputs.size())
    fail(ErrorKind::type, "expected at most ", inputs.size(), " arguments, got ", given.size());
  Values values;
  for (size_t index = 0; index < given.size(); ++index) values[index] = import_value(inputs[index], given[index]);
  const Arguments arguments(op.signature, values, op.remedies);
  auto outputs = op.describe_outputs(arguments);
  if (!settings().record.empty()) record_call(settings().record, op, values);

  CallerMemory memory(op.signature, own_outputs, host);
  const auto execute_on = [&](Backend&& backend) {
    op.execute(arguments, outputs, backend, memory,
               {(host.flags & JITOPS_DETERMINISTIC) != 0, (host.flags & JITOPS_GENERIC_ONLY) != 0});
  };
  if (arguments.device().is_cuda) {
    execute_on(cuda::GpuBackend(arguments.device().index, host.stream));
  } else if ((host.flags & JITOPS_EMULATE) != 0) {
    execute_on(cpu::EmulatorBackend());
  } else {
    execute_on(cpu::CpuBackend(host.threads));
  }
}

}  // namespace
}  // namespace jitops::api

using namespace jitops;

jitops_status jitops_find(const char* name, const jitops_op** op) {
  return api::guarded("jitops_find", [&] {
    if (name == nullptr || op == nullptr) fail(ErrorKind::value, "an argument is NULL");
    *op = reinterpret_cast<const jitops_op*>(&find_operator(name));
  });
}

jitops_status jitops_call(const jitops_op* op, const jitops_value* values, size_t value_count,
                          jitops_tensor* const* outputs, const jitops_host* host) {
  if (op == nullptr || (values == nullptr && value_count > 0)) {
    return api::guarded("jitops_call", [] { fail(ErrorKind::value, "op or values is NULL"); });
  }
  const Operator& found = api::operator_of(op);
  return api::guarded(found.signature.name,
                      [&] { api::call(found, {values, value_count}, outputs, api::import_host(host)); });
}
