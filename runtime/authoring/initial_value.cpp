#include "authoring/initial_value.hpp"

#include <bit>
#include <cmath>
#include <limits>

#include "authoring/fill.cuh"
#include "dispatch/kernel_arguments.hpp"

namespace jitops::authoring {
namespace {

constinit Kernel fill{"authoring/fill.cuh", "Fill"};

double as_real(const Scalar& value) {
  return std::visit([](auto number) { return static_cast<double>(number); }, value);
}

uint64_t float_bits(double value, Dtype dtype) {
  const auto single = static_cast<float>(value);
  if (dtype == Dtype::float16) return kernels::narrow<kernels::Half>(single).bits;
  if (dtype == Dtype::bfloat16) return kernels::narrow<kernels::BFloat16>(single).bits;
  return dtype == Dtype::float32 ? std::bit_cast<uint32_t>(single) : std::bit_cast<uint64_t>(value);
}

// The infinities stand for the type's least and greatest values.
int64_t integer_for(const Scalar& value, const Parameter& output, Dtype dtype) {
  const int64_t signed_highest = std::numeric_limits<int64_t>::max() >> (64 - (8 * info(dtype).bytes));
  const bool is_signed = dtype != Dtype::uint8 && dtype != Dtype::boolean;
  const int64_t highest = is_signed ? signed_highest : (dtype == Dtype::uint8 ? 255 : 1);
  const int64_t lowest = is_signed ? -highest - 1 : 0;
  const double real = as_real(value);
  if (std::isinf(real)) return real < 0 ? lowest : highest;
  const auto* whole = std::get_if<int64_t>(&value);
  if (whole != nullptr || (real == std::trunc(real) && std::abs(real) < 0x1p63)) {
    const int64_t number = whole != nullptr ? *whole : static_cast<int64_t>(real);
    if (number >= lowest && number <= highest) return number;
  }
  fail(ErrorKind::value, output.name, " is ", dtype, ", so it cannot start at ",
       whole != nullptr ? to_text(*whole) : to_text(real));
}

// One element's bits, repeated to fill a word.
uint64_t pattern_of(const Scalar& value, const Parameter& output, Dtype dtype) {
  uint64_t pattern = is_float(dtype) ? float_bits(as_real(value), dtype) : integer_for(value, output, dtype);
  pattern &= ~uint64_t{0} >> (64 - (8 * info(dtype).bytes));
  for (int bits = 8 * info(dtype).bytes; bits < 64; bits *= 2) pattern |= pattern << bits;
  return pattern;
}

Scalar value_of(const InitialValue& initial, const Arguments& arguments) {
  if (!initial.input) return initial.literal;
  const Value& given = arguments.value_at(*initial.input);
  if (const auto* real = std::get_if<double>(&given)) return *real;
  if (const auto* truth = std::get_if<bool>(&given)) return *truth;
  return std::get<int64_t>(given);
}

}  // namespace

void check_initial_value(const Parameter& output) {
  if (!output.initial || output.initial->input || !output.dtype) return;
  pattern_of(output.initial->literal, output, *output.dtype);
}

void fill_with_initial_value(const Call& call, const Parameter& output, const Tensor& memory, bool keeps_extremes) {
  if (!output.initial) return;
  const Scalar value = value_of(*output.initial, call.arguments);
  if (keeps_extremes && std::isnan(as_real(value))) {
    fail(ErrorKind::value, output.name, " takes a max or a min, so it cannot start at nan");
  }
  const kernels::Fill::Params params{.memory = static_cast<uint8_t*>(memory.data),
                                     .bytes = memory.bytes(),
                                     .pattern = pattern_of(value, output, memory.dtype)};
  run_loop<kernels::Fill>(call, fill(), params, kernels::ceil_div(params.bytes, kernels::Fill::kItemBytes), 1);
}

Variant fill_variant() { return fill(); }

}  // namespace jitops::authoring
