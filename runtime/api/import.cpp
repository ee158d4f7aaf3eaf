#include "api/import.hpp"

namespace jitops::api {
namespace {

Dtype import_dtype(std::string_view name, jitops_dtype dtype) {
  for (const DtypeInfo& known : kDtypes) {
    if (known.dlpack_code == dtype.code && known.bytes * 8 == dtype.bits && dtype.lanes == 1) return known.dtype;
  }
  fail(ErrorKind::type, name, " has an unsupported dtype (code ", dtype.code, ", ", dtype.bits, " bits, ", dtype.lanes,
       " lanes)");
}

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

}  // namespace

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

}  // namespace jitops::api
