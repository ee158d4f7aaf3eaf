#include "specialiser/probe.hpp"

#include "authoring/packer.hpp"
#include "authoring/parameter_fields.hpp"
#include "authoring/parameters.cuh"
#include "core/error.hpp"
#include "core/log.hpp"
#include "specialiser/derived_kernel.hpp"

namespace jitops::specialiser {
namespace {

using authoring::Field;
using authoring::kTensorInfoRank;
using kernels::ParameterCode;

// Each is compared at every launch.
constexpr size_t kMostSlots = 256;

// For each plain field: its argument, and then its code, its offset and its number of elements.
constexpr size_t kNumbersPerField = 4;

void list_fields(const Field& parent, size_t argument, const std::string& path, std::vector<std::string>& fields) {
  for (const Field& field : parent.fields) {
    if (field.fields.empty()) {
      fields.push_back(concat(argument, ", JITOPS_FIELD_CODES(decltype(jitops::kernels::parameter_of<", argument,
                              ">(jitops_Entry{})), ", path, field.name, "), "));
    }
    list_fields(field, argument, concat(path, field.name, "."), fields);
  }
}

// Its codes are each parameter's, then each field's numbers, and last the number of fields.
Program probe_program(const KernelText& text, bool with_fields) {
  if (text.keeps_state()) fail(ErrorKind::unavailable, "it has a static variable or a variable template");
  std::vector<std::string> fields;
  if (const auto kernels = text.kernels(); with_fields && !kernels.empty()) {
    const std::vector<Field> parameters = authoring::parameter_fields(text.parsed(), *kernels[0], {});
    for (size_t index = 0; index < parameters.size(); ++index) list_fields(parameters[index], index, "", fields);
  }
  Program program = text.edited([](const auto& /*kernel*/, std::string_view /*statements*/) { return std::string(); });
  // A loaded kernel's program has codes of its own.
  program.source =
      concat("#define jitops_Codes jitops_OwnCodes\n", program.source, "#undef jitops_Codes\n",
             "using jitops_Entry = decltype(&", program.entry, ");\n",
             "using jitops_Codes = jitops::kernels::CodesOf<jitops_Entry, ", join(fields, ""), fields.size(), ">;\n");
  program.tells_parameters = true;
  program.variables.clear();
  return program;
}

// docs/contributing/module-format.md has the layouts of accessors and TensorInfo.
void add_slots(int argument, uint32_t encoded, uint32_t offset, uint32_t elements, std::vector<Slot>& slots) {
  const auto add = [&](uint32_t start, uint32_t bytes, uint32_t count) {
    for (uint32_t index = 0; index < count && slots.size() < kMostSlots; ++index) {
      slots.push_back({argument, offset + start + (index * bytes), bytes});
    }
  };
  const ParameterCode code = ParameterCode::decode(encoded);
  const bool is_float = code.number == ParameterCode::floating || code.number == ParameterCode::bfloat;
  const uint32_t index_bytes =
      code.kind == ParameterCode::accessor32 || code.kind == ParameterCode::tensor_info32 ? 4 : 8;
  // An accessor or a TensorInfo starts with its pointer.
  if (code.kind != ParameterCode::unsupported && code.kind != ParameterCode::scalar && slots.size() < kMostSlots) {
    slots.push_back({.argument = argument, .offset = offset, .bytes = sizeof(void*), .is_pointer = true});
  }
  if (code.kind == ParameterCode::scalar && !is_float && code.bytes <= 8) {
    add(0, code.bytes, elements);
  } else if (code.kind == ParameterCode::accessor32 || code.kind == ParameterCode::accessor64) {
    add(sizeof(void*), index_bytes, 2 * code.detail);
  } else if (code.kind == ParameterCode::tensor_info32 || code.kind == ParameterCode::tensor_info64) {
    constexpr uint32_t kUsualRank = 6;
    add(sizeof(void*), index_bytes, kUsualRank);
    add(sizeof(void*) + (kTensorInfoRank * index_bytes), index_bytes, kUsualRank);
    add(sizeof(void*) + (2 * kTensorInfoRank * index_bytes), sizeof(int), 1);
  }
}

std::vector<Slot> ask(cuda::GpuBackend& backend, const Variant& general, bool with_fields) {
  // Like any kernel, it lasts for good.
  const auto* probe = new DerivedKernel(general, "(its parameters)",
                                        [=](const KernelText& text) { return probe_program(text, with_fields); });
  const std::span<const uint32_t> codes = backend.parameters_of(probe->variant());
  const size_t parameter_count = codes.size() - 1 - (codes.back() * kNumbersPerField);
  std::vector<Slot> slots;
  for (size_t index = 0; index < parameter_count; ++index)
    add_slots(static_cast<int>(index), codes[index], 0, 1, slots);
  for (size_t at = parameter_count; at + 1 < codes.size(); at += kNumbersPerField) {
    add_slots(static_cast<int>(codes[at]), codes[at + 1], codes[at + 2], codes[at + 3], slots);
  }
  return slots;
}

}  // namespace

std::vector<Slot> find_slots(cuda::GpuBackend& backend, const Variant& general) {
  try {
    return ask(backend, general, true);
  } catch (const Error& error) {
    // The fields' names come from the text, where they may be those of another overload or of another struct.
    log("leaving out the structs of ", general.name(), ": ", error.what());
    return ask(backend, general, false);
  }
}

}  // namespace jitops::specialiser
