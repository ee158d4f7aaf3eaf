// TensorOptions: what a factory needs to know besides the sizes.
#pragma once

#include "shims/torch/values.h"

// NOLINTBEGIN(*-identifier-naming, *-use-nodiscard): the names are torch's
namespace c10 {

JITOPS_LAZY ScalarType get_default_dtype_as_scalartype() {
  return jitops::ext::get_setting<ScalarType>("default_dtype");
}
JITOPS_LAZY caffe2::TypeMeta get_default_dtype() { return scalarTypeToTypeMeta(get_default_dtype_as_scalartype()); }
JITOPS_LAZY void set_default_dtype(ScalarType type) {
  jitops::ext::set_setting("default_dtype", jitops::ext::pass(type));
}

struct TensorOptions {
  constexpr TensorOptions() = default;
  constexpr TensorOptions(ScalarType type) : dtype_(type) {}
  constexpr TensorOptions(caffe2::TypeMeta type) : dtype_(type.toScalarType()) {}
  constexpr TensorOptions(Layout layout) : layout_(layout) {}
  constexpr TensorOptions(MemoryFormat format) : memory_format_(format) {}
  constexpr TensorOptions(Device device) : device_(device) {}
  constexpr TensorOptions(DeviceType type, DeviceIndex index = -1) : device_(Device(type, index)) {}
  constexpr TensorOptions(Backend backend)
      : device_(backendToDeviceType(backend)), layout_(layout_from_backend(backend)) {}
  // A template, or the literal 0 would be a name too.
  template <class Text, std::enable_if_t<std::is_convertible_v<const Text&, std::string_view>, int> = 0>
  TensorOptions(const Text& device) : device_(Device(std::string(device))) {}

  // Each of these returns a copy with one member changed.
  TensorOptions dtype(ScalarType type) const { return with(&TensorOptions::dtype_, {type}); }
  JITOPS_LAZY TensorOptions dtype(std::optional<ScalarType> type) const { return with(&TensorOptions::dtype_, type); }
  template <class T>
  TensorOptions dtype() const {
    return dtype(CppTypeToScalarType<T>::value);
  }
  TensorOptions device(Device device) const { return with(&TensorOptions::device_, {device}); }
  TensorOptions device(DeviceType type, DeviceIndex index = -1) const { return device(Device(type, index)); }
  template <class T, std::enable_if_t<!std::is_convertible_v<const T&, Device> && !std::is_arithmetic_v<T>, int> = 0>
  TensorOptions device(const T& other) const {
    if constexpr (std::is_convertible_v<const T&, std::string_view>) {
      return device(Device(std::string(other)));
    } else {
      return with<Device>(&TensorOptions::device_, other);
    }
  }
  JITOPS_LAZY TensorOptions device_index(DeviceIndex index) const { return device(kCUDA, index); }
  JITOPS_LAZY TensorOptions layout(std::optional<Layout> layout) const { return with(&TensorOptions::layout_, layout); }
  JITOPS_LAZY TensorOptions requires_grad(std::optional<bool> on) const {
    return with(&TensorOptions::requires_grad_, on);
  }
  JITOPS_LAZY TensorOptions pinned_memory(std::optional<bool> on) const { return with(&TensorOptions::pinned_, on); }
  JITOPS_LAZY TensorOptions memory_format(std::optional<MemoryFormat> format) const {
    return with(&TensorOptions::memory_format_, format);
  }
  // Every tensor has been a variable since 1.4.
  TensorOptions is_variable(bool /*variable*/) const { return *this; }

  JITOPS_LAZY TensorOptions merge_memory_format(std::optional<MemoryFormat> format) const {
    return format ? memory_format(format) : *this;
  }
  JITOPS_LAZY TensorOptions merge_in(TensorOptions other) const {
    if (!other.dtype_) other.dtype_ = dtype_;
    if (!other.device_) other.device_ = device_;
    if (!other.layout_) other.layout_ = layout_;
    if (!other.memory_format_) other.memory_format_ = memory_format_;
    if (!other.requires_grad_) other.requires_grad_ = requires_grad_;
    if (!other.pinned_) other.pinned_ = pinned_;
    return other;
  }

  JITOPS_LAZY caffe2::TypeMeta dtype() const { return dtype_ ? scalarTypeToTypeMeta(*dtype_) : get_default_dtype(); }
  JITOPS_LAZY Device device() const { return device_.value_or(kCPU); }
  JITOPS_LAZY DeviceIndex device_index() const { return device().index(); }
  JITOPS_LAZY Layout layout() const { return layout_.value_or(kStrided); }
  JITOPS_LAZY bool requires_grad() const { return requires_grad_.value_or(false); }
  JITOPS_LAZY bool pinned_memory() const { return pinned_.value_or(false); }
  JITOPS_LAZY bool is_sparse() const { return layout() == kSparse; }
  JITOPS_LAZY Backend backend() const { return deviceTypeToBackend(device().type(), layout()); }
  JITOPS_LAZY bool type_equal(const TensorOptions& other) const {
    return backend() == other.backend() && dtype() == other.dtype();
  }

  bool has_dtype() const { return dtype_.has_value(); }
  bool has_device() const { return device_.has_value(); }
  bool has_layout() const { return layout_.has_value(); }
  bool has_memory_format() const { return memory_format_.has_value(); }
  bool has_requires_grad() const { return requires_grad_.has_value(); }
  bool has_pinned_memory() const { return pinned_.has_value(); }

  std::optional<ScalarType> scalar_type_opt() const { return dtype_; }
  template <class Meta = caffe2::TypeMeta>
  std::optional<Meta> dtype_opt() const {
    return dtype_ ? std::optional<Meta>(dtype()) : std::nullopt;
  }
  std::optional<Device> device_opt() const { return device_; }
  std::optional<Layout> layout_opt() const { return layout_; }
  std::optional<MemoryFormat> memory_format_opt() const { return memory_format_; }
  std::optional<bool> requires_grad_opt() const { return requires_grad_; }
  std::optional<bool> pinned_memory_opt() const { return pinned_; }

  // A factory's last step, since no operator takes requires_grad.
  template <class Tensor>
  Tensor finish(Tensor made) const {
    if (requires_grad()) made.requires_grad_();
    return made;
  }

 private:
  template <class T>
  TensorOptions with(std::optional<T> TensorOptions::* member, std::optional<T> value) const {
    TensorOptions changed = *this;
    changed.*member = value;
    return changed;
  }

  std::optional<ScalarType> dtype_;
  std::optional<Device> device_;
  std::optional<Layout> layout_;
  std::optional<MemoryFormat> memory_format_;
  std::optional<bool> requires_grad_, pinned_;
};

inline TensorOptions dtype(ScalarType type) { return type; }
template <class T>
TensorOptions dtype() {
  return CppTypeToScalarType<T>::value;
}
inline TensorOptions device(Device device) { return device; }
JITOPS_LAZY TensorOptions device(const char* name) { return name; }
inline TensorOptions device_index(DeviceIndex index) { return {kCUDA, index}; }
inline TensorOptions layout(Layout layout) { return layout; }
inline TensorOptions memory_format(MemoryFormat format) { return format; }
JITOPS_LAZY TensorOptions requires_grad(bool on = true) { return TensorOptions().requires_grad(on); }

template <class Meta>
std::optional<ScalarType> optTypeMetaToScalarType(std::optional<Meta> type) {
  return type ? std::optional<ScalarType>(type->toScalarType()) : std::nullopt;
}

JITOPS_LAZY std::ostream& operator<<(std::ostream& stream, const TensorOptions& options) {
  return stream << "TensorOptions(dtype=" << options.dtype() << ", device=" << options.device()
                << ", layout=" << options.layout() << ", requires_grad=" << (options.requires_grad() ? "true" : "false")
                << ", pinned_memory=" << (options.pinned_memory() ? "true" : "false") << ')';
}

}  // namespace c10
// NOLINTEND(*-identifier-naming, *-use-nodiscard)
