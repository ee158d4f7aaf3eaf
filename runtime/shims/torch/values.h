// Between torch's types and the table's values.
#pragma once

#include "shims/torch/containers.h"
#include "shims/torch/device.h"
#include "shims/torch/scalar.h"

namespace at {
using TensorList = ArrayRef<Tensor>;
using ITensorListRef = TensorList;
}  // namespace at

namespace jitops::ext {

// An argument for an operator. It borrows, and allocates nothing.
inline Value pass(bool truth) { return integer_value(JITOPS_EXT_BOOL, truth ? 1 : 0); }
inline Value pass(int64_t number) { return integer_value(JITOPS_EXT_INT, number); }
inline Value pass(double number) { return real_value(number); }
inline Value pass(std::string_view text) { return pointer_value(JITOPS_EXT_TEXT, text.data(), text.size()); }
inline Value pass(const char* text) { return pass(std::string_view(text)); }
inline Value pass(const Object& object) { return pointer_value(JITOPS_EXT_OBJECT, object.get()); }
inline Value pass(const c10::Scalar& number) { return number.value(); }
inline Value pass(c10::ScalarType type) { return integer_value(JITOPS_EXT_DTYPE, static_cast<int64_t>(type)); }
inline Value pass(c10::Layout layout) { return integer_value(JITOPS_EXT_LAYOUT, static_cast<int64_t>(layout)); }
inline Value pass(c10::MemoryFormat format) {
  return integer_value(JITOPS_EXT_MEMORY_FORMAT, static_cast<int64_t>(format));
}
inline Value pass(c10::Device device) {
  return integer_value(JITOPS_EXT_DEVICE, static_cast<int64_t>(device.type()), device.index());
}
inline Value pass(c10::IntArrayRef numbers) { return pointer_value(JITOPS_EXT_INTS, numbers.data(), numbers.size()); }
inline Value pass(c10::ArrayRef<double> reals) { return pointer_value(JITOPS_EXT_FLOATS, reals.data(), reals.size()); }
inline Value pass(const c10::OptionalIntArrayRef& numbers) { return numbers ? pass(*numbers) : none(); }
inline Value pass(const at::Tensor& tensor);
inline Value pass(at::TensorList tensors);

template <size_t kCount>
Value pass(const std::array<bool, kCount>& truths) {
  return pointer_value(JITOPS_EXT_BOOLS, truths.data(), kCount);
}

// For a class that knows its own value.
template <class T>
auto pass(const T& item) -> decltype(item.as_argument()) {
  return item.as_argument();
}

template <class T>
Value pass(const std::optional<T>& given) {
  return given ? pass(*given) : none();
}

// A string_view that the literal 0 cannot become, so that `conv2d(x, w, b, 1, 0)` does not mean named padding too.
class Text {
 public:
  template <class T, std::enable_if_t<std::is_convertible_v<const T&, std::string_view>, int> = 0>
  Text(const T& text) : text_(text) {}

  [[nodiscard]] Value as_argument() const { return pass(text_); }

 private:
  std::string_view text_;
};

// A list of optional tensors, in the form that the table takes.
class Handles {
 public:
  template <class List>
  explicit Handles(const List& tensors) : handles_(new jitops_ext_tensor*[tensors.size()]) {
    for (const auto& tensor : tensors) handles_[count_++] = tensor ? tensor->jitops_handle() : nullptr;
  }
  Handles(const Handles&) = delete;
  ~Handles() { delete[] handles_; }

  [[nodiscard]] Value as_argument() const {
    return pointer_value(JITOPS_EXT_TENSORS, static_cast<const void*>(handles_), count_);
  }

 private:
  jitops_ext_tensor** handles_;
  size_t count_ = 0;
};

template <class T>
struct ConvertByPass {
  static Value to(const T& item, Items& /*items*/) { return pass(item); }
};

template <class T>
struct ConvertEnum : ConvertByPass<T> {
  static T from(const Value& value) { return static_cast<T>(value.as.integer); }
};

template <>
struct Convert<c10::ScalarType> : ConvertEnum<c10::ScalarType> {
  static std::string type() { return "dtype"; }  // NOLINT(*-use-string-view)
};

template <>
struct Convert<caffe2::TypeMeta> : Convert<c10::ScalarType> {
  static caffe2::TypeMeta from(const Value& value) { return c10::scalarTypeToTypeMeta(ConvertEnum::from(value)); }
};

template <>
struct Convert<c10::Layout> : ConvertEnum<c10::Layout> {
  static std::string type() { return "layout"; }  // NOLINT(*-use-string-view)
};

template <>
struct Convert<c10::MemoryFormat> : ConvertEnum<c10::MemoryFormat> {
  static std::string type() { return "memory_format"; }  // NOLINT(*-use-string-view)
};

template <>
struct Convert<c10::Device> : ConvertByPass<c10::Device> {
  static std::string type() { return "device"; }  // NOLINT(*-use-string-view)
  static c10::Device from(const Value& value) {
    return {static_cast<c10::DeviceType>(value.as.integer), static_cast<c10::DeviceIndex>(value.count)};
  }
};

template <>
struct Convert<c10::Scalar> : ConvertByPass<c10::Scalar> {
  static std::string type() { return "Scalar"; }  // NOLINT(*-use-string-view)
  static c10::Scalar from(const Value& value) { return c10::Scalar::from_value(value); }
};

template <class T>
struct Convert<c10::complex<T>> : Convert<std::complex<T>> {};

template <class T>
struct Convert<c10::List<T>> : ConvertList<c10::List<T>> {};
template <class T, unsigned kSize>
struct Convert<c10::SmallVector<T, kSize>> : ConvertList<c10::SmallVector<T, kSize>> {};

template <class T>
struct Convert<c10::ArrayRef<T>> : ConvertList<std::vector<T>> {
  static Value to(c10::ArrayRef<T> list, Items& items) { return ConvertList<c10::ArrayRef<T>>::to(list, items); }
};

template <class T>
struct Convert<c10::OptionalArrayRef<T>> : Convert<std::optional<c10::ArrayRef<T>>> {
  static Value to(c10::OptionalArrayRef<T> list, Items& items) { return list ? to_value(*list, items) : none(); }
};

// The services that reach what has no operator.
template <class Result>
Result get_attribute(const Value& object, const char* name) {
  JITOPS_CALLEE("get_attribute");
  return callee.apply<Result>({object, pass(name)});
}

JITOPS_LAZY void set_attribute(const Value& object, const char* name, const Value& value) {
  JITOPS_CALLEE("set_attribute_");
  callee.apply<void>({object, pass(name), value});
}

template <class Result, class... Values>
Result call_method(const Value& object, const char* name, const Values&... arguments) {
  JITOPS_CALLEE("call_method_");
  return callee.apply<Result>({object, pass(name), arguments...});
}

template <class Result>
Result get_setting(const char* name) {
  JITOPS_CALLEE("get_setting");
  return callee.apply<Result>({pass(name)});
}

JITOPS_LAZY void set_setting(const char* name, const Value& value) {
  JITOPS_CALLEE("set_setting");
  callee.apply<void>({pass(name), value});
}

}  // namespace jitops::ext
