// c10::IValue, for the values that an autograd function keeps in saved_data.
#pragma once

#include "shims/torch/tensor.h"

// NOLINTBEGIN(*-identifier-naming, *-use-nodiscard, *-macro-parentheses): the names are torch's
namespace c10 {

class IValue {
 public:
  IValue() = default;
  JITOPS_LAZY IValue(std::nullopt_t /*nothing*/) {}
  JITOPS_LAZY IValue(at::Tensor tensor) : plain_{JITOPS_EXT_TENSOR, 0, {}}, tensor_(std::move(tensor)) {}
  JITOPS_LAZY IValue(const Scalar& number) : plain_(number.value()) {}
  JITOPS_LAZY IValue(Device device) : plain_(jitops::ext::pass(device)) {}
  JITOPS_LAZY IValue(caffe2::TypeMeta type) : IValue(type.toScalarType()) {}
  JITOPS_LAZY IValue(std::string_view text) : plain_{JITOPS_EXT_TEXT, 0, {}}, text_(text) {}
  JITOPS_LAZY IValue(const std::string& text) : IValue(std::string_view(text)) {}
  JITOPS_LAZY IValue(const char* text) : IValue(std::string_view(text)) {}

  template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
  IValue(T number) : IValue(Scalar(number)) {}
  // As in torch, dtypes, layouts and memory formats become integers.
  template <class T, std::enable_if_t<std::is_enum_v<T>, int> = 0>
  IValue(T choice) : IValue(static_cast<int64_t>(choice)) {}
  template <class T>
  IValue(const std::optional<T>& given) : IValue(given ? IValue(*given) : IValue()) {}
  template <class T>
  IValue(const OptionalArrayRef<T>& given) : IValue(given ? IValue(*given) : IValue()) {}

  template <class T>
  IValue(ArrayRef<T> items) : IValue(items.begin(), items.end()) {}
  template <class T>
  IValue(const std::vector<T>& items) : IValue(items.begin(), items.end()) {}
  template <class T>
  IValue(const List<T>& items) : IValue(items.begin(), items.end()) {}
  template <class T, size_t kCount>
  IValue(const std::array<T, kCount>& items) : IValue(items.begin(), items.end()) {}

  bool isNone() const { return plain_.kind == JITOPS_EXT_NONE; }
  bool isBool() const { return plain_.kind == JITOPS_EXT_BOOL; }
  bool isInt() const { return plain_.kind == JITOPS_EXT_INT; }
  bool isDouble() const { return plain_.kind == JITOPS_EXT_FLOAT; }
  bool isComplexDouble() const { return plain_.kind == JITOPS_EXT_COMPLEX; }
  bool isScalar() const { return isBool() || isInt() || isDouble() || isComplexDouble(); }
  bool isString() const { return plain_.kind == JITOPS_EXT_TEXT; }
  bool isTensor() const { return plain_.kind == JITOPS_EXT_TENSOR; }
  bool isDevice() const { return plain_.kind == JITOPS_EXT_DEVICE; }
  bool isList() const { return plain_.kind == JITOPS_EXT_LIST; }
  JITOPS_LAZY bool isBoolList() const { return is_list_of(JITOPS_EXT_BOOL); }
  JITOPS_LAZY bool isIntList() const { return is_list_of(JITOPS_EXT_INT); }
  JITOPS_LAZY bool isDoubleList() const { return is_list_of(JITOPS_EXT_FLOAT); }
  JITOPS_LAZY bool isTensorList() const { return is_list_of(JITOPS_EXT_TENSOR); }

  template <class T>
  T to() const {
    return as(static_cast<T*>(nullptr));
  }
  template <class T>
  std::optional<T> toOptional() const {
    return isNone() ? std::nullopt : std::optional<T>(to<T>());
  }

#define JITOPS_CONVERSION(Name, Type) \
  template <class T = Type>           \
  T to##Name() const {                \
    return to<T>();                   \
  }
  JITOPS_CONVERSION(Bool, bool)
  JITOPS_CONVERSION(Int, int64_t)
  JITOPS_CONVERSION(SymInt, int64_t)
  JITOPS_CONVERSION(Double, double)
  JITOPS_CONVERSION(Scalar, Scalar)
  JITOPS_CONVERSION(Device, Device)
  JITOPS_CONVERSION(ScalarType, ScalarType)
  JITOPS_CONVERSION(Layout, Layout)
  JITOPS_CONVERSION(MemoryFormat, MemoryFormat)
  JITOPS_CONVERSION(List, List<IValue>)
  JITOPS_CONVERSION(BoolList, List<bool>)
  JITOPS_CONVERSION(IntList, List<int64_t>)
  JITOPS_CONVERSION(DoubleList, List<double>)
  JITOPS_CONVERSION(TensorList, List<at::Tensor>)
  JITOPS_CONVERSION(IntVector, std::vector<int64_t>)
  JITOPS_CONVERSION(SymIntVector, std::vector<int64_t>)
  JITOPS_CONVERSION(DimVector, std::vector<int64_t>)
  JITOPS_CONVERSION(DoubleVector, std::vector<double>)
  JITOPS_CONVERSION(TensorVector, std::vector<at::Tensor>)
#undef JITOPS_CONVERSION

  // An undefined tensor comes back from Python as None.
  JITOPS_LAZY const at::Tensor& toTensor() const { return expect(isTensor() || isNone(), "Tensor").tensor_; }
  JITOPS_LAZY at::Tensor& toTensor() { return const_cast<at::Tensor&>(std::as_const(*this).toTensor()); }
  JITOPS_LAZY const std::string& toStringRef() const { return expect(isString(), "String").text_; }
  JITOPS_LAZY std::string_view toStringView() const { return toStringRef(); }
  JITOPS_LAZY ArrayRef<IValue> toListRef() const { return expect(isList(), "GenericList").items_; }

  // In torch, indexing a List gives a proxy that has this.
  const IValue& get() const { return *this; }

  JITOPS_LAZY std::string tagKind() const {
    constexpr const char* kNames[]{"None", "Bool", "Int", "Double", "ComplexDouble", "String"};
    return isTensor() ? "Tensor" : isDevice() ? "Device" : isList() ? "GenericList" : kNames[plain_.kind];
  }

  JITOPS_LAZY static IValue jitops_from(const jitops::ext::Value& value) {
    if (value.kind == JITOPS_EXT_TENSOR) return at::Tensor::jitops_borrow(value.as.tensor);
    if (value.kind == JITOPS_EXT_TEXT) return std::string_view(value.as.text, value.count);
    IValue made;
    made.plain_ = value;
    TORCH_CHECK_TYPE(made.isNone() || made.isScalar() || made.isDevice() || made.isList(),
                     "jitops' IValue holds only None, numbers, strings, tensors, devices and lists of these");
    for (int64_t index = 0; made.isList() && index < value.count; ++index) {
      made.items_.push_back(jitops_from(value.as.items[index]));
    }
    return made;
  }

  JITOPS_LAZY jitops::ext::Value jitops_value(jitops::ext::Items& room) const {
    if (isTensor()) return jitops::ext::pass(tensor_);
    if (isString()) return jitops::ext::pass(std::string_view(text_));
    if (!isList()) return plain_;
    jitops::ext::Value* const first = room.make(items_.size());
    for (size_t index = 0; index < items_.size(); ++index) first[index] = items_[index].jitops_value(room);
    return jitops::ext::pointer_value(JITOPS_EXT_LIST, first, items_.size());
  }

 private:
  template <class Iterator, class Item = typename std::iterator_traits<Iterator>::value_type>
  IValue(Iterator first, Iterator last) : plain_{JITOPS_EXT_LIST, 0, {}} {
    for (; first != last; ++first) items_.emplace_back(static_cast<Item>(*first));
  }

  JITOPS_LAZY const IValue& expect(bool is_right, const char* wanted) const {
    TORCH_CHECK(is_right, "Expected ", wanted, " but got ", tagKind());
    return *this;
  }

  JITOPS_LAZY bool is_list_of(int32_t kind) const {
    const auto is_of_kind = [&](const IValue& item) { return item.plain_.kind == kind; };
    return isList() && std::all_of(items_.begin(), items_.end(), is_of_kind);
  }

  // The argument is null, and only chooses the overload.
  template <class T>
  T as(T* /*type*/) const {
    if constexpr (std::is_same_v<T, IValue>) {
      return *this;
    } else if constexpr (std::is_same_v<T, at::Tensor>) {
      return toTensor();
    } else if constexpr (std::is_same_v<T, bool>) {
      return expect(isBool(), "Bool").plain_.as.integer != 0;
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      return static_cast<T>(expect(isInt(), "Int").plain_.as.integer);
    } else if constexpr (std::is_floating_point_v<T>) {
      return static_cast<T>(expect(isDouble(), "Double").plain_.as.real);
    } else if constexpr (std::is_same_v<T, Scalar>) {
      return Scalar::from_value(expect(isScalar(), "Scalar").plain_);
    } else if constexpr (std::is_same_v<T, Device>) {
      return jitops::ext::Convert<T>::from(expect(isDevice(), "Device").plain_);
    } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>) {
      return toStringRef();
    } else {
      T list;
      for (const IValue& item : toListRef()) list.push_back(item.to<typename T::value_type>());
      return list;
    }
  }
  template <class T>
  std::optional<T> as(std::optional<T>* /*type*/) const {
    return toOptional<T>();
  }

  jitops::ext::Value plain_{};  // the kind, and the value itself unless one of the others has it
  at::Tensor tensor_;
  std::string text_;
  std::vector<IValue> items_;
};

}  // namespace c10

namespace torch::jit {
using c10::IValue;  // NOLINT(misc-unused-using-decls)
}
// NOLINTEND(*-identifier-naming, *-use-nodiscard, *-macro-parentheses)

template <class T>
struct jitops::ext::Convert<T, std::enable_if_t<std::is_same_v<T, c10::IValue>>> {
  static std::string type() { return "any"; }  // NOLINT(*-use-string-view)
  static T from(const Value& value) { return T::jitops_from(value); }
  static Value to(const T& given, Items& items) { return given.jitops_value(items); }
};
