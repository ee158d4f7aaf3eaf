// The kernel around a user's body: a function that declares the signature's names and includes the body, and an entry.
#include <algorithm>
#include <bit>
#include <cmath>

#include "authoring/launch_limits.hpp"
#include "authoring/pass.hpp"
#include "common/loop.cuh"

namespace jitops::authoring {
namespace {

std::string word(size_t index) { return concat("jitops_words[", index, "]"); }

std::string type_name(Dtype dtype) {
  return concat(
      dtype == Dtype::float32 || dtype == Dtype::float64 || dtype == Dtype::boolean ? "" : "jitops::kernels::",
      info(dtype).kernel_name);
}

std::string scalar_from(const Parameter& scalar, const std::string& bits, bool is_wide) {
  if (scalar.kind == Parameter::Kind::boolean) return concat("const bool ", scalar.name, " = ", bits, " != 0;\n");
  if (scalar.kind == Parameter::Kind::integer) return concat("const long ", scalar.name, " = ", bits, ";\n");
  return concat(is_wide ? "const double " : "const float ", scalar.name, " = jitops::kernels::bit_cast<double>(", bits,
                ");\n");
}

// Integers are constant expressions as they are. A float needs a literal, which only finite ones have.
std::string constant_from(const Parameter& scalar, const Constant& constant, bool is_wide) {
  const auto real = std::bit_cast<double>(constant.value);
  if (scalar.kind != Parameter::Kind::real || !std::isfinite(is_wide ? real : static_cast<float>(real))) {
    return scalar_from(scalar, concat("long(", static_cast<uint64_t>(constant.value), "UL)"), is_wide);
  }
  const std::string digits = constant.text();
  return concat(is_wide ? "constexpr double " : "constexpr float ", scalar.name, " = ", digits,
                digits.find_first_of(".e") == std::string::npos ? ".0;\n" : ";\n");
}

int most_threads(const Threads& threads) {
  if (!threads.is_explicit()) return kernels::kLoopThreads;
  int64_t product = 1;
  for (const NamedSize& extent : threads.block) {
    product *= std::clamp(parse_number<int64_t>(extent.size.text).value_or(kMaxThreads), int64_t{1}, kMaxThreads);
  }
  return static_cast<int>(std::min(product, kMaxThreads));
}

}  // namespace

std::string Pass::declarations(const Constants& constants) const {
  const auto dtype_of = [&](const Parameter& tensor) {
    return tensor.dtype.value_or(static_cast<Dtype>(constants[tensor.dtype ? 0 : tensor.dtype_variable].value));
  };
  const auto is_double = [&](const Parameter& each) {
    return each.kind == Parameter::Kind::tensor && dtype_of(each) == Dtype::float64;
  };
  const bool is_wide =
      std::ranges::any_of(signature_.inputs, is_double) || std::ranges::any_of(signature_.outputs, is_double);
  const int64_t mode = mode_of(constants);
  int number = 0;
  const auto accessor = [&](std::string_view kind, const Parameter& tensor, Dtype dtype, size_t at,
                            const std::string& present) {
    return concat("const jitops::kernels::", kind, "<", type_name(dtype), ", ", tensor.sizes.size(),
                  mode == kAnyCall ? ", long" : ", int", tensor.initial ? ", true> " : "> ", tensor.name, "(&",
                  word(at + 1), ", ", present, ", ", number, ", reinterpret_cast<jitops::kernels::Fault*>(",
                  word(kFaultWord), "));\n");
  };

  std::string text;
  const Constant* constant = constants.data();
  for (const std::string& name : signature_.dtype_names) {
    text += concat("using ", name, " = ", type_name(widened(static_cast<Dtype>(constant++->value))), ";\n");
  }
  for (size_t index = 0; index < signature_.size_names.size(); ++index) {
    const std::string& name = signature_.size_names[index];
    if (name == kEllipsis || signature_.find_input(name)) continue;
    text += concat("const long ", name, " = ", word(words_.sizes + index), ";\n");
  }
  for (size_t index = 0; index < signature_.inputs.size(); ++index) {
    const Parameter& input = signature_.inputs[index];
    const size_t at = words_.inputs[index];
    ++number;
    if (input.kind == Parameter::Kind::tensor) {
      text += accessor("Input", input, dtype_of(input), at, input.optional ? word(at) : "true");
    } else if (input.constant) {
      text += constant_from(input, *constant++, is_wide);
    } else {
      text += scalar_from(input, word(at), is_wide);
    }
  }
  for (size_t index = 0; index < signature_.outputs.size(); ++index) {
    const Parameter& output = signature_.outputs[index];
    const Dtype dtype = dtype_of(output);
    const size_t at = words_.outputs[index];
    ++number;
    const bool is_widened = uses_[index].accumulates && is_float(dtype) && widened(dtype) != dtype;
    text += accessor(is_widened ? "Sums" : "Output", output, is_widened ? widened(dtype) : dtype, at,
                     mode == kAnyCall ? word(at) : to_text((mode >> index) & 1));
  }
  return text;
}

std::string Pass::entry_point(const std::string& name, bool is_small) const {
  const std::string head = concat("struct jitops_Params { long words[", words_.count, "]; };\n",
                                  "extern \"C\" __global__ void __launch_bounds__(", most_threads(threads_), ") ", name,
                                  "(const JITOPS_GRID_CONSTANT jitops_Params jitops_params) {\n"
                                  "const long* jitops_words = jitops_params.words;\n");
  if (threads_.is_explicit()) return head + "jitops_body(jitops_words);\n}\n";
  std::string peeling;
  std::string indices;
  for (size_t index = 0; index < threads_.over.size(); ++index) {
    const std::string value =
        index == 0 ? "jitops_rest"
                   : concat("jitops::kernels::peel_extent(jitops_rest, &", word(words_.extents + (2 * index)), ")");
    peeling.insert(0, concat("const long jitops_", index, " = ", value, ";\n"));
    indices += concat(", jitops_", index);
  }
  return concat(
      head, "using jitops_Item = unsigned ", is_small ? "int" : "long", ";\n",
      "#pragma unroll 1\n"
      "for (jitops_Item jitops_item = jitops_Item{blockIdx.x} * blockDim.x + threadIdx.x; jitops_item < jitops_Item(",
      word(kItemsWord), "); jitops_item += jitops_Item{gridDim.x} * blockDim.x) {\n",
      "jitops_Item jitops_rest = jitops_item;\n", peeling, "jitops_body(jitops_words", indices, ");\n}\n}\n");
}

Program Pass::write(const Constants& constants, Machine machine) const {
  Program program = source_->device.program({}, machine, "authoring/accessors.cuh");
  program.entry = "jitops_op_" + signature_.label;
  program.source += concat("__device__ __forceinline__ void jitops_body(const long* jitops_words",
                           join(threads_.over, "", [](const NamedSize& index) { return ", const long " + index.name; }),
                           ") {\n", declarations(constants), frontend::DeviceSource::include_body(), "}\n",
                           entry_point(program.entry, mode_of(constants) != kAnyCall));
  return program;
}

}  // namespace jitops::authoring
