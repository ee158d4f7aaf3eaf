#include "core/arguments.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>

#include "core/error.hpp"

namespace jitops {
namespace {

// Value lists its alternatives in the order of Parameter::Kind: after the empty one, and again for lists.
size_t alternative_for(const Parameter& parameter) {
  return static_cast<size_t>(parameter.kind) + (parameter.is_list ? 5 : 1);
}

[[noreturn]] void refuse_kind(const Parameter& parameter, const Value& value) {
  constexpr std::array<std::string_view, std::variant_size_v<Value>> kKinds{
      "nothing", "a tensor", "an int", "a float", "a bool", "a list of tensors", "a list of ints", "a list of floats"};
  fail(ErrorKind::type, parameter.name, " must be ", kKinds[alternative_for(parameter)], ", got ",
       kKinds[value.index()]);
}

// Returns false on overflow or division by zero. Division rounds down, as in Python.
bool apply(Size::Step step, int64_t& left, int64_t right) {
  if (step == Size::Step::add) return !__builtin_add_overflow(left, right, &left);
  if (step == Size::Step::subtract) return !__builtin_sub_overflow(left, right, &left);
  if (step == Size::Step::multiply) return !__builtin_mul_overflow(left, right, &left);
  if (right == 0 || left == std::numeric_limits<int64_t>::min()) return false;
  left = (left / right) - (left % right != 0 && (left < 0) != (right < 0) ? 1 : 0);
  return true;
}

// The tensor's size for one of the parameter's. They are matched from the last, since ... is any number of them.
int64_t size_for(const Parameter& parameter, const Tensor& tensor, size_t index) {
  return tensor.sizes[tensor.rank + index - parameter.sizes.size()];
}

size_t first_plain_size(const Parameter& parameter) { return parameter.has_ellipsis ? 1 : 0; }

}  // namespace

std::span<const Tensor> tensors_in(const Value& value) {
  if (const auto* tensor = std::get_if<Tensor>(&value)) return {tensor, 1};
  if (const auto* list = std::get_if<std::vector<Tensor>>(&value)) return *list;
  return {};
}

Arguments::Arguments(const Signature& signature, Values& values, std::span<const ShapeRemedy> remedies)
    : signature_(signature), values_(values), remedies_(remedies) {
  const std::vector<Parameter>& inputs = signature.inputs;
  // Integers go first, since they may be sizes; expressions go last, when every name is bound.
  for (size_t index = 0; index < inputs.size(); ++index) bind_kind(inputs[index], values[index]);
  for (size_t index = 0; index < inputs.size(); ++index) {
    for (const Tensor& tensor : tensors_in(values[index])) bind_tensor(inputs[index], tensor);
  }
  for (size_t index = 0; index < inputs.size(); ++index) {
    size_t item = 0;
    for (const Tensor& tensor : tensors_in(values[index])) check_sizes(inputs[index], tensor, item++);
  }
}

void Arguments::bind_kind(const Parameter& parameter, Value& value) {
  if (std::holds_alternative<std::monostate>(value)) {
    if (parameter.optional) return;
    if (parameter.default_value) std::visit([&](auto fallback) { value = fallback; }, *parameter.default_value);
  }
  if (const auto* whole = std::get_if<int64_t>(&value); whole && parameter.kind == Parameter::Kind::real) {
    value = static_cast<double>(*whole);
  }
  if (value.index() != alternative_for(parameter)) refuse_kind(parameter, value);
  if (parameter.size_name)
    sizes_[*parameter.size_name] = {parameter.is_list ? 0 : std::get<int64_t>(value), &parameter};
  if (parameter.is_list) {
    std::visit(
        [&](const auto& list) {
          if constexpr (std::ranges::range<decltype(list)>) bind_length(parameter, list.size());
        },
        value);
  }
}

void Arguments::bind_length(const Parameter& parameter, size_t length) {
  if (length < 1 || length > kMaxListLength) {
    fail(ErrorKind::value, parameter.name, " must have between 1 and ", kMaxListLength, " items, got ", length);
  }
  if (length_.source == nullptr) length_ = {length, &parameter};
  if (length != length_.value) {
    fail(ErrorKind::value, parameter.name, " must have as many items as ", length_.source->name, " (", length_.value,
         "), got ", length);
  }
}

void Arguments::bind_tensor(const Parameter& parameter, const Tensor& tensor) {
  bind_dtype(parameter, tensor.dtype);
  if (device_.source == nullptr) device_ = {tensor.device, &parameter};
  if (tensor.device != device_.value) {
    fail(ErrorKind::value, parameter.name, " must be on the same device as ", device_.source->name, " (", device_.value,
         "), got ", tensor.device);
  }
  const int64_t spare = tensor.rank - std::ssize(parameter.sizes);
  if (parameter.has_ellipsis ? spare < -1 : spare != 0) refuse_shape(parameter, tensor, nullptr, 0);
  if (!tensor.has_possible_size()) {
    fail(ErrorKind::value, parameter.name, " has an impossible shape, ", shape_text(tensor.shape()));
  }
  if (parameter.has_ellipsis) bind_leading(parameter, tensor);
  for (size_t index = first_plain_size(parameter); index < parameter.sizes.size(); ++index) {
    const std::optional<size_t> name = parameter.sizes[index].lone_name();
    if (name && sizes_[*name].source == nullptr) sizes_[*name] = {size_for(parameter, tensor, index), &parameter};
  }
}

void Arguments::bind_leading(const Parameter& parameter, const Tensor& tensor) {
  const std::span<const int64_t> leading = tensor.shape().first(tensor.rank + 1 - parameter.sizes.size());
  if (leading_.source == nullptr) {
    leading_ = {leading, &parameter};
    const int64_t product = std::accumulate(leading.begin(), leading.end(), int64_t{1}, std::multiplies());
    sizes_[parameter.sizes[0].terms[0].value] = {product, &parameter};
  }
  if (!std::ranges::equal(leading, leading_.value)) refuse_shape(parameter, tensor, parameter.sizes.data(), 0);
}

void Arguments::bind_dtype(const Parameter& parameter, Dtype dtype) {
  if (parameter.dtype) {
    if (dtype != *parameter.dtype)
      fail(ErrorKind::type, parameter.name, " must be ", *parameter.dtype, ", got ", dtype);
    return;
  }
  if (!is_float(dtype)) {
    fail(ErrorKind::type, parameter.name, " must be float16, bfloat16, float32 or float64, got ", dtype);
  }
  Binding<Dtype>& binding = dtypes_[parameter.dtype_variable];
  if (binding.source == nullptr) binding = {dtype, &parameter};
  if (binding.value != dtype) {
    fail(ErrorKind::type, parameter.name, " must have the same dtype as ", binding.source->name, " (", binding.value,
         "), got ", dtype);
  }
}

void Arguments::check_sizes(const Parameter& parameter, const Tensor& tensor, size_t item) const {
  for (size_t index = first_plain_size(parameter); index < parameter.sizes.size(); ++index) {
    const Size& size = parameter.sizes[index];
    const int64_t given = size_for(parameter, tensor, index);
    // Most sizes are plain names, and this spares every call their evaluation.
    const std::optional<size_t> name = size.lone_name();
    if (name && !sizes_[*name].source->is_list && sizes_[*name].value == given) continue;
    if (!size.terms.empty() && evaluate(size, item) != given) refuse_shape(parameter, tensor, &size, item);
  }
}

void Arguments::refuse_shape(const Parameter& parameter, const Tensor& tensor, const Size* culprit, size_t item) const {
  std::string message = concat(parameter.is_list ? "each of " : "", parameter.name, " must have shape [",
                               join(parameter.sizes, ", ", [](const Size& size) { return size.text; }), "]");
  if (culprit != nullptr && !parse_number<int64_t>(culprit->text)) {
    message += concat(" with ", culprit->text, " = ",
                      culprit->text == kEllipsis ? shape_text(leading_.value) : to_text(evaluate(*culprit, item)));
    const std::optional<size_t> name = culprit->lone_name();
    if (name && sizes_[*name].source->kind == Parameter::Kind::tensor)
      message += " as in " + sizes_[*name].source->name;
  }
  message += ", got " + shape_text(tensor.shape());
  for (const ShapeRemedy& remedy : remedies_) {
    if (remedy.argument == parameter.name) message += concat("; ", remedy.advice);
  }
  throw Error(ErrorKind::value, message);
}

int64_t Arguments::evaluate(const Size& size, size_t item) const {
  std::array<int64_t, kMaxSizeTerms> stack;
  size_t height = 0;
  for (const Size::Term& term : size.terms) {
    if (term.step == Size::Step::number) {
      stack[height++] = term.value;
    } else if (term.step == Size::Step::bytes) {
      stack[height++] = info(widened(dtype_at(term.value))).bytes;
    } else if (term.step == Size::Step::name) {
      const auto& [bound, source] = sizes_[term.value];
      const bool is_listed = source != nullptr && source->is_list && source->kind == Parameter::Kind::integer;
      stack[height++] = is_listed ? list<int64_t>(source->name)[item] : bound;
    } else {
      --height;
      if (!apply(term.step, stack[height - 1], stack[height])) {
        fail(ErrorKind::value, "the size ", size.text, " overflows or divides by zero");
      }
    }
  }
  return stack[0];
}

Tensor Arguments::describe_output(size_t index) const {
  const Parameter& parameter = signature_.output_at(index);
  Tensor output{.device = device_.value, .dtype = parameter.dtype.value_or(dtype_at(parameter.dtype_variable))};
  if (parameter.optional && !std::get<bool>(values_[parameter.wanted_by])) {
    output.rank = std::max(static_cast<int>(parameter.sizes.size()), 1);
    return output;
  }
  if (parameter.has_ellipsis) {
    if (leading_.value.size() + parameter.sizes.size() - 1 > kMaxRank) {
      fail(ErrorKind::value, parameter.name, " would have more than ", kMaxRank, " dimensions");
    }
    for (const int64_t size : leading_.value) output.sizes[output.rank++] = size;
  }
  for (const Size& size : std::span(parameter.sizes).subspan(first_plain_size(parameter))) {
    output.sizes[output.rank++] = evaluate(size, index);
  }
  if (!output.has_possible_size()) {
    fail(ErrorKind::value, parameter.name, " would have an impossible shape, ", shape_text(output.shape()));
  }
  return output;
}

void Arguments::require_range(std::string_view name, int64_t lowest, int64_t highest) const {
  const int64_t given = integer(name);
  if (given < lowest || given > highest) {
    fail(ErrorKind::value, name, " must be between ", lowest, " and ", highest, ", got ", given);
  }
}

void Arguments::refuse_name(std::string_view name) { throw std::logic_error(concat("no argument is named ", name)); }

}  // namespace jitops
