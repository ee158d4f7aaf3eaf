// The arguments of one call, checked against a signature.
#pragma once

#include <array>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "core/signature.hpp"
#include "core/tensor.hpp"

namespace jitops {

// std::monostate is an argument left out: an absent tensor, or a scalar that takes its default.
using Value = std::variant<std::monostate, Tensor, int64_t, double, bool, std::vector<Tensor>, std::vector<int64_t>,
                           std::vector<double>>;
using Values = std::array<Value, kMaxParameters>;

// The tensors in a value: none, one or a list.
std::span<const Tensor> tensors_in(const Value& value);

// Advice to add when an argument has the wrong shape.
struct ShapeRemedy {
  std::string_view argument;
  std::string_view advice;
};

class Arguments {
 public:
  // Throws unless the values fit the signature. Completes them with defaults, and keeps a reference.
  Arguments(const Signature& signature, Values& values, std::span<const ShapeRemedy> remedies = {});

  [[nodiscard]] bool takes(std::string_view name) const { return signature_.find_input(name).has_value(); }

  [[nodiscard]] const Tensor& tensor(std::string_view name) const { return std::get<Tensor>(value(name)); }
  [[nodiscard]] const Tensor* optional_tensor(std::string_view name) const { return std::get_if<Tensor>(&value(name)); }
  [[nodiscard]] int64_t integer(std::string_view name) const { return std::get<int64_t>(value(name)); }
  [[nodiscard]] double real(std::string_view name) const { return std::get<double>(value(name)); }
  [[nodiscard]] bool flag(std::string_view name) const { return std::get<bool>(value(name)); }

  template <class Item>
  [[nodiscard]] const std::vector<Item>& list(std::string_view name) const {
    return std::get<std::vector<Item>>(value(name));
  }

  // By position in the signature's lists. A name that only an absent tensor has is 0, or float32.
  [[nodiscard]] const Value& value_at(size_t index) const { return values_[index]; }
  [[nodiscard]] int64_t size_at(size_t index) const { return sizes_[index].value; }
  [[nodiscard]] Dtype dtype_at(size_t index) const {
    return dtypes_[index].source != nullptr ? dtypes_[index].value : Dtype::float32;
  }

  // `item` says where to read any lists.
  [[nodiscard]] int64_t evaluate(const Size& size, size_t item = 0) const;

  [[nodiscard]] Device device() const { return device_.value; }
  [[nodiscard]] size_t output_count() const {
    return signature_.outputs[0].is_list ? length_.value : signature_.outputs.size();
  }

  // The dtype, device and shape of an output, without strides or memory.
  [[nodiscard]] Tensor describe_output(size_t index) const;

  // Throws unless `lowest <= integer(name) <= highest`.
  void require_range(std::string_view name, int64_t lowest, int64_t highest) const;

 private:
  [[nodiscard]] const Value& value(std::string_view name) const {
    const std::optional<size_t> index = signature_.find_input(name);
    if (!index) refuse_name(name);
    return values_[*index];
  }

  [[noreturn]] static void refuse_name(std::string_view name);

  void bind_kind(const Parameter& parameter, Value& value);
  void bind_length(const Parameter& parameter, size_t length);
  void bind_tensor(const Parameter& parameter, const Tensor& tensor);
  void bind_leading(const Parameter& parameter, const Tensor& tensor);
  void bind_dtype(const Parameter& parameter, Dtype dtype);
  void check_sizes(const Parameter& parameter, const Tensor& tensor, size_t item) const;
  [[noreturn]] void refuse_shape(const Parameter& parameter, const Tensor& tensor, const Size* culprit,
                                 size_t item) const;

  // What a name stands for in this call, and the argument that decided it.
  template <class T>
  struct Binding {
    T value{};
    const Parameter* source = nullptr;
  };

  const Signature& signature_;
  const Values& values_;
  std::span<const ShapeRemedy> remedies_;
  Binding<Device> device_;
  Binding<size_t> length_;
  Binding<std::span<const int64_t>> leading_;  // the dimensions that ... stands for
  std::array<Binding<int64_t>, kMaxSizeNames> sizes_;
  std::array<Binding<Dtype>, kMaxParameters> dtypes_;
};

}  // namespace jitops
