#include "authoring/pass.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "authoring/initial_value.hpp"
#include "authoring/launch_limits.hpp"
#include "authoring/leading_dimensions.hpp"
#include "common/divisor.cuh"
#include "common/loop.cuh"
#include "core/error.hpp"
#include "core/log.hpp"

namespace jitops::authoring {
namespace {

Constant constant_of(const Value& scalar) {
  if (const auto* real = std::get_if<double>(&scalar)) return *real;
  if (const auto* truth = std::get_if<bool>(&scalar)) return *truth;
  return std::get<int64_t>(scalar);
}

void put_tensor(int64_t* words, const Tensor* tensor, size_t rank) {
  std::fill_n(words, 2 + (2 * rank), 0);
  if (tensor == nullptr) return;
  words[0] = 1;
  words[1] = reinterpret_cast<int64_t>(tensor->data);
  std::copy_n(tensor->sizes.begin(), rank, words + 2);
  std::copy_n(tensor->strides.begin(), rank, words + 2 + rank);
}

// Returns the number of items.
int64_t put_extents(int64_t* words, std::span<const NamedSize> over, const Arguments& arguments) {
  int64_t items = 1;
  for (const NamedSize& index : over) {
    const int64_t extent = arguments.evaluate(index.size);
    if (extent < 0 || __builtin_mul_overflow(items, extent, &items)) {
      fail(ErrorKind::value, "the index ", index.name, " cannot span ", extent, " (", index.size.text, ")");
    }
    const auto divisor = kernels::Divisor::of(std::clamp<int64_t>(extent, 1, std::numeric_limits<int32_t>::max()));
    *words++ = extent;
    *words++ = divisor.multiplier | (int64_t{divisor.shift} << 32);
  }
  return items;
}

Grid explicit_grid(const Threads& threads, const Arguments& arguments) {
  const auto evaluate = [&](std::span<const NamedSize> extents, int64_t otherwise) {
    std::array<int64_t, 3> sizes{otherwise, otherwise, otherwise};
    std::ranges::transform(extents, sizes.begin(),
                           [&](const NamedSize& each) { return arguments.evaluate(each.size); });
    return sizes;
  };
  return checked_grid(evaluate(threads.grid, 1), evaluate(threads.block, 1), evaluate(threads.shared_memory, 0)[0]);
}

bool is_wanted(const Parameter& output, const Arguments& arguments) {
  return !output.optional || std::get<bool>(arguments.value_at(output.wanted_by));
}

Tensor scratch_for(const Call& call, const Parameter& output, Tensor unwanted) {
  unwanted.rank = 0;
  for (const Size& size : output.sizes) unwanted.sizes[unwanted.rank++] = call.arguments.evaluate(size);
  unwanted.lay_out(Layout::contiguous);
  if (unwanted.elements() > 0) unwanted.data = call.workspaces(unwanted.bytes())[0];
  return unwanted;
}

// Clearing, filling and rounding care for nothing but where the elements are.
Tensor flattened(Tensor dense) {
  dense.sizes = {1, 1, 1, dense.elements()};
  dense.rank = 4;
  dense.lay_out(Layout::contiguous);
  return dense;
}

}  // namespace

Pass::Pass(Signature signature, Threads threads, std::unique_ptr<const PassSource> source)
    : signature_(std::move(signature)),
      threads_(std::move(threads)),
      source_(std::move(source)),
      kernel_(*this, signature_.label) {
  if (!threads_.is_explicit() && source_->names.contains("__syncthreads")) {
    fail(ErrorKind::value,
         "__syncthreads() needs a grid and a block: with `over`, a block's threads run unequally often");
  }
  std::vector<std::string> indices;
  indices.reserve(threads_.over.size());
  for (const NamedSize& index : threads_.over) indices.push_back(index.name);
  const frontend::Names& names = source_->names;
  for (const Parameter& output : signature_.outputs) {
    uses_.push_back(OutputUse::of(output.name, source_->body(), names, indices));
    // A macro may hide a return, or any use of the output.
    if (source_->has_macros()) uses_.back().is_stored_by_every_thread = false;
    if (source_->macros_mention(output.name)) {
      uses_.back() = {.accumulates = true,
                      .is_atomic = uses_.back().is_atomic || names.contains("add"),
                      .is_raw = names.contains("data")};
    }
  }

  words_.sizes = words_.extents + (2 * threads_.over.size());
  words_.count = words_.sizes + signature_.size_names.size();
  const auto place = [&](const Parameter& each) {
    return std::exchange(words_.count,
                         words_.count + (each.kind == Parameter::Kind::tensor ? 2 + (2 * each.sizes.size()) : 1));
  };
  std::ranges::transform(signature_.inputs, std::back_inserter(words_.inputs), place);
  std::ranges::transform(signature_.outputs, std::back_inserter(words_.outputs), place);
  if (words_.count > kMaxWords)
    fail(ErrorKind::value, "the tensors' sizes and strides exceed a kernel's 4096 bytes of parameters");
  if (constant_count() >= Constants().size()) {
    fail(ErrorKind::value, "dtype variables and const scalars may number ", Constants().size() - 1, " together");
  }
}

size_t Pass::constant_count() const {
  return signature_.dtype_names.size() + std::ranges::count(signature_.inputs, true, &Parameter::constant);
}

bool Pass::needs_filling(size_t output) const {
  const auto same_size = [](const Size& size, const NamedSize& index) { return size.terms == index.size.terms; };
  return threads_.is_explicit() || !uses_[output].is_stored_by_every_thread ||
         !std::ranges::equal(signature_.outputs[output].sizes, threads_.over, same_size);
}

Variant Pass::choose_variant(const Call& call, bool fits) {
  Variant variant{&kernel_};
  Constant* constant = variant.constants.data();
  for (size_t index = 0; index < signature_.dtype_names.size(); ++index) *constant++ = call.arguments.dtype_at(index);
  fits &= std::ranges::all_of(call.outputs, is_small);
  for (size_t index = 0; index < signature_.inputs.size(); ++index) {
    if (signature_.inputs[index].constant) *constant++ = constant_of(call.arguments.value_at(index));
  }
  int wanted = 0;
  for (size_t index = 0; index < call.outputs.size(); ++index) {
    const bool is_asked_for = is_wanted(signature_.outputs[index], call.arguments);
    wanted |= is_asked_for ? 1 << index : 0;
    fits &= is_asked_for || !uses_[index].is_raw;
  }
  *constant = wanted;
  if (!fits || !call.can_use(variant)) *constant = kAnyCall;
  return variant;
}

// Returns whether every offset into them fits in 32 bits.
bool Pass::prepare_inputs(const Call& call, int64_t* words) const {
  bool fits = true;
  for (size_t index = 0; index < signature_.inputs.size(); ++index) {
    const Parameter& input = signature_.inputs[index];
    const Value& value = call.arguments.value_at(index);
    if (input.kind != Parameter::Kind::tensor) {
      words[words_.inputs[index]] = constant_of(value).value;
      continue;
    }
    const Tensor* tensor = std::get_if<Tensor>(&value);
    std::optional<Tensor> merged;
    if (tensor != nullptr && input.has_ellipsis) tensor = &merged.emplace(merged_input(call, input, *tensor));
    put_tensor(words + words_.inputs[index], tensor, input.sizes.size());
    fits &= tensor == nullptr || is_small(*tensor);
  }
  return fits;
}

// Gives the output its initial value. A half that accumulates moves to float32 memory, which joins `sums`.
void Pass::start_output(const Call& call, size_t index, Tensor& output, std::vector<GradientSums>& sums) const {
  const Parameter& parameter = signature_.outputs[index];
  if (!output.is_dense(Layout::contiguous) && !output.is_dense(Layout::channels_last)) {
    fail(ErrorKind::value, parameter.name, " must be contiguous, since it starts at ",
         parameter.initial ? parameter.initial->text : "zero");
  }
  Tensor memory = flattened(output);
  if (uses_[index].accumulates && is_float(output.dtype) && widened(output.dtype) != output.dtype) {
    memory = sums.emplace_back(call, memory).tensor();
    output.data = memory.data;
  } else if (!parameter.initial) {
    call.backend.zero(memory.data, memory.bytes());
  }
  if (parameter.initial) fill_with_initial_value(call, parameter, memory, uses_[index].keeps_extremes);
}

// Returns the sums that must be rounded afterwards.
std::vector<GradientSums> Pass::prepare_outputs(const Call& call, int64_t* words) const {
  std::vector<GradientSums> sums;
  for (size_t index = 0; index < call.outputs.size(); ++index) {
    const Parameter& parameter = signature_.outputs[index];
    const bool wanted = is_wanted(parameter, call.arguments);
    const bool is_scratch = !wanted && uses_[index].is_raw;
    Tensor output = is_scratch ? scratch_for(call, parameter, call.outputs[index]) : call.outputs[index];
    if (wanted && parameter.has_ellipsis) output = merged_output(parameter, output);
    if (wanted && uses_[index].is_atomic && is_float(output.dtype)) call.refuse_if_deterministic(parameter.name);
    if (output.elements() > 0 && needs_filling(index)) start_output(call, index, output, sums);
    put_tensor(words + words_.outputs[index], wanted || is_scratch ? &output : nullptr, parameter.sizes.size());
  }
  return sums;
}

void Pass::report_fault(const Call& call, const kernels::Fault* fault) const {
  const auto number = static_cast<size_t>(call.backend.read(&fault->tensor));
  if (number == 0) return;
  const size_t inputs = signature_.inputs.size();
  fail(ErrorKind::index, "index ", call.backend.read(&fault->index), " is out of bounds for dimension ",
       call.backend.read(&fault->dimension), " of ",
       number <= inputs ? signature_.inputs[number - 1].name : signature_.outputs.at(number - 1 - inputs).name,
       ", which has size ", call.backend.read(&fault->size));
}

void Pass::run(const Call& call) {
  const Arguments& arguments = call.arguments;
  std::array<int64_t, kMaxWords> words;
  const int64_t items = words[kItemsWord] = put_extents(&words[words_.extents], threads_.over, arguments);
  const Grid grid = threads_.is_explicit() ? explicit_grid(threads_, arguments) : call.backend.grid_for(items);
  for (size_t index = 0; index < signature_.size_names.size(); ++index)
    words[words_.sizes + index] = arguments.size_at(index);
  const bool fits = prepare_inputs(call, words.data()) && items <= std::numeric_limits<int32_t>::max();
  const std::vector<GradientSums> sums = prepare_outputs(call, words.data());

  const bool checks = !arguments.device().is_cuda || (settings().debug && call.backend.can_read());
  void* fault = checks ? call.workspaces(sizeof(kernels::Fault))[0] : nullptr;
  if (checks) call.backend.zero(fault, sizeof(kernels::Fault));
  words[kFaultWord] = reinterpret_cast<int64_t>(fault);
  try {
    if (!grid.is_empty()) call.backend.launch(choose_variant(call, fits), grid, words.data());
  } catch (const Error&) {
    // The emulator stops at a fault.
    if (!arguments.device().is_cuda) report_fault(call, static_cast<const kernels::Fault*>(fault));
    throw;
  }
  if (checks) report_fault(call, static_cast<const kernels::Fault*>(fault));
  for (const GradientSums& each : sums) each.finish(call);
}

std::vector<Variant> Pass::common_variants() {
  // Beyond this many dtype variables, the rest are float32: every combination would be hundreds of kernels.
  constexpr size_t kVaried = 3;
  const size_t variables = signature_.dtype_names.size();
  Variant variant{&kernel_};
  Constant* constant = std::fill_n(variant.constants.data(), variables, Dtype::float32);
  for (const Parameter& input : signature_.inputs) {
    if (!input.constant) continue;
    if (!input.default_value) {
      warn("not building ", signature_.label, " in general, since its const ", input.name,
           " has no default; use --from");
      return {};
    }
    *constant++ = std::visit([](auto value) { return Constant(value); }, *input.default_value);
  }
  std::vector<Variant> variants;
  if (std::ranges::any_of(signature_.inputs, &Parameter::has_ellipsis)) variants.push_back(copy_variant());
  if (std::ranges::any_of(signature_.outputs, [](const Parameter& each) { return each.initial.has_value(); })) {
    variants.push_back(fill_variant());
  }
  const size_t varied = std::min(variables, kVaried);
  for (size_t choice = 0; choice < size_t{1} << (2 * varied); ++choice) {
    for (size_t index = 0; index < varied; ++index)
      variant.constants[index] = kFloatDtypes[(choice >> (2 * index)) & 3];
    *constant = kAnyCall;
    variants.push_back(variant);
    const auto is_usual = [&](const Constant& dtype) {
      return dtype == variant.constants[0] || dtype == Dtype::float32;
    };
    *constant = (1 << signature_.outputs.size()) - 1;
    if (std::all_of(variant.constants.begin(), variant.constants.begin() + varied, is_usual))
      variants.push_back(variant);
  }
  return variants;
}

}  // namespace jitops::authoring
