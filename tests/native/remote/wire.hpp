// Values of the C API on a pipe, between two little-endian 64-bit processors.
#pragma once

#include <algorithm>
#include <cstdio>
#include <deque>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "jitops/jitops.h"

namespace remote {

inline int64_t item_bytes(const jitops_tensor& tensor) { return tensor.dtype.bits / 8; }

// A tensor with its own sizes and strides. Its memory is another's, until it allocates.
class Tensor {
 public:
  explicit Tensor(const jitops_tensor& given)
      : view(given), shape_(given.shape, given.shape + given.ndim), strides_(given.ndim, 1) {
    for (int at = given.ndim - 2; at >= 0; --at) strides_[at] = strides_[at + 1] * shape_[at + 1];
    if (given.strides != nullptr) std::copy_n(given.strides, given.ndim, strides_.begin());
    view.data = static_cast<char*>(given.data) + given.byte_offset;
    view.byte_offset = 0;
    view.shape = shape_.data();
    view.strides = strides_.data();
  }
  Tensor(const Tensor&) = delete;
  Tensor& operator=(const Tensor&) = delete;

  // Filled with NaNs, so that an element that is never written shows.
  void allocate() {
    const auto [first, end] = reach();
    memory_.assign(end - first, '\xFF');
    view.data = memory_.data() - first;
  }

  // From its lowest element to its highest, with any gaps.
  [[nodiscard]] std::span<char> bytes() const {
    const auto [first, end] = reach();
    return {static_cast<char*>(view.data) + first, static_cast<size_t>(end - first)};
  }

  jitops_tensor view;

 private:
  [[nodiscard]] std::pair<int64_t, int64_t> reach() const {
    if (std::ranges::count(shape_, 0) > 0) return {0, 0};
    int64_t first = 0;
    int64_t last = 0;
    for (size_t at = 0; at < shape_.size(); ++at) (strides_[at] < 0 ? first : last) += (shape_[at] - 1) * strides_[at];
    return {first * item_bytes(view), (last + 1) * item_bytes(view)};
  }

  std::vector<int64_t> shape_, strides_;
  std::vector<char> memory_;
};

// One request and its reply. What it has read lasts as long as it does.
class Exchange {
 public:
  Exchange(std::FILE* in, std::FILE* out) : in_(in), out_(out) {}

  template <class Plain>
  void put(const Plain& plain) {
    put_items(std::span(&plain, 1));
  }

  template <class Plain>
  Plain take() {
    Plain plain{};
    take_items(std::span(&plain, 1));
    return plain;
  }

  void put_text(std::string_view text) {
    put(text.size());
    put_items(std::span(text));
  }

  std::string take_text() {
    std::string text(take<size_t>(), '\0');
    take_items(std::span(text));
    return text;
  }

  void put_tensor(const jitops_tensor& given) {
    const Tensor tensor(given);
    put(tensor.view);
    put_items(std::span(tensor.view.shape, given.ndim));
    put_items(std::span(tensor.view.strides, given.ndim));
    put_items(tensor.bytes());
  }

  jitops_tensor& take_tensor() {
    auto view = take<jitops_tensor>();
    std::vector<int64_t> numbers(size_t{2} * view.ndim);
    take_items(std::span(numbers));
    view.shape = numbers.data();
    view.strides = numbers.data() + view.ndim;
    Tensor& tensor = tensors_.emplace_back(view);
    tensor.allocate();
    take_items(tensor.bytes());
    return tensor.view;
  }

  void put_values(std::span<const jitops_value> values) {
    put(values.size());
    for (const jitops_value& value : values) {
      put(value);
      if (value.kind == JITOPS_VALUE_TENSOR) put_tensor(*value.as.tensor);
      if (value.kind == JITOPS_VALUE_LIST) put_values({value.as.items, static_cast<size_t>(value.count)});
    }
  }

  std::span<const jitops_value> take_values() {
    std::vector<jitops_value>& values = lists_.emplace_back(take<size_t>());
    for (jitops_value& value : values) {
      value = take<jitops_value>();
      if (value.kind == JITOPS_VALUE_TENSOR) value.as.tensor = &take_tensor();
      if (value.kind == JITOPS_VALUE_LIST) value.as.items = take_values().data();
    }
    return values;
  }

  void send() {
    if (std::fflush(out_) != 0) throw std::runtime_error("the other side has stopped reading");
  }

 private:
  template <class Item>
  void put_items(std::span<Item> items) {
    if (std::fwrite(items.data(), sizeof(Item), items.size(), out_) != items.size()) {
      throw std::runtime_error("the other side has stopped reading");
    }
  }

  template <class Item>
  void take_items(std::span<Item> items) {
    if (std::fread(items.data(), sizeof(Item), items.size(), in_) != items.size()) {
      throw std::runtime_error("the other side has stopped writing");
    }
  }

  std::FILE* in_;
  std::FILE* out_;
  std::deque<Tensor> tensors_;
  std::deque<std::vector<jitops_value>> lists_;
};

}  // namespace remote
