// jitops_call: from C's structs to a checked call on the right backend.
#include <algorithm>

#include "api/boundary.hpp"
#include "api/import.hpp"
#include "api/private.h"
#include "core/settings.hpp"
#include "cpu/emulator.hpp"
#include "cuda/backend.hpp"
#include "dispatch/candidates.hpp"
#include "dispatch/record.hpp"

namespace jitops::api {
namespace {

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

class CallersHost final : public Host {
 public:
  CallersHost(const Signature& signature, jitops_tensor* const* outputs, const jitops_host& host, Backend& backend)
      : signature_(signature), outputs_(outputs), host_(host), backend_(backend) {}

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
    if (host_.allocate_workspace == nullptr) return backend_.temporary(bytes);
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
  Backend& backend_;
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

  const auto execute_on = [&](Backend&& backend) {
    CallersHost callers(op.signature, own_outputs, host, backend);
    op.execute(
        arguments, outputs, backend, callers,
        {(host.flags & JITOPS_DETERMINISTIC) != 0, (host.flags & JITOPS_GENERIC_ONLY) != 0, choices_are_watched()});
  };
  if (arguments.device().is_cuda) {
    execute_on(cuda::GpuBackend(arguments.device().index, host.stream));
  } else if (op.is_users || (host.flags & JITOPS_EMULATE) != 0) {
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
    *op = api::handle_of(&find_operator(name));
  });
}

jitops_status jitops_call(const jitops_op* op, const jitops_value* values, size_t value_count,
                          jitops_tensor* const* outputs, const jitops_host* host) {
  if (op == nullptr || (values == nullptr && value_count > 0)) {
    return api::guarded("jitops_call", [] { fail(ErrorKind::value, "op or values is NULL"); });
  }
  const Operator& found = api::operator_of(op);
  return api::guarded(found.signature.label, [&] {
    api::call(found, {values, value_count}, outputs, api::import_sized(host, "jitops_host"));
  });
}
