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

// Nearly every file uses it, so it keeps bytes and not std::optionals, which are slow to compile.
struct TensorOptions {
  constexpr TensorOptions() = default;
  constexpr TensorOptions(ScalarType type) { set(kDtype, type); }
  constexpr TensorOptions(caffe2::TypeMeta type) { set(kDtype, type.toScalarType()); }
  constexpr TensorOptions(Layout layout) { set(kLayout, layout); }
  constexpr TensorOptions(MemoryFormat format) { set(kMemoryFormat, format); }
  constexpr TensorOptions(Device device) : TensorOptions(device.type(), device.index()) {}
  constexpr TensorOptions(DeviceType type, DeviceIndex index = -1) : device_index_(index) { set(kDeviceType, type); }
  JITOPS_LAZY TensorOptions(Backend backend) : TensorOptions(backendToDeviceType(backend)) {
    set(kLayout, layout_from_backend(backend));
  }
  // A template, or the literal 0 would be a name too.
  template <class Text, std::enable_if_t<std::is_convertible_v<const Text&, std::string_view>, int> = 0>
  TensorOptions(const Text& device) : TensorOptions(Device(std::string(device))) {}

  // `name(value)` returns a copy with that member changed, or unset if the value is nullopt.
#define JITOPS_MEMBER(T, name, name_opt, member)                                            \
  TensorOptions name(T value) const { return TensorOptions(*this).set(member, value); }     \
  JITOPS_LAZY TensorOptions name(const std::optional<T>& value) const {                     \
    return value ? name(*value) : TensorOptions(*this).set(member, kUnset);                 \
  }                                                                                         \
  bool has_##name() const { return has(member); }                                           \
  JITOPS_LAZY std::optional<T> name_opt() const {                                           \
    return has(member) ? std::optional<T>(static_cast<T>(members_[member])) : std::nullopt; \
  }
  JITOPS_MEMBER(ScalarType, dtype, scalar_type_opt, kDtype)
  JITOPS_MEMBER(Layout, layout, layout_opt, kLayout)
  JITOPS_MEMBER(MemoryFormat, memory_format, memory_format_opt, kMemoryFormat)
  JITOPS_MEMBER(bool, requires_grad, requires_grad_opt, kRequiresGrad)
  JITOPS_MEMBER(bool, pinned_memory, pinned_memory_opt, kPinned)
#undef JITOPS_MEMBER

  TensorOptions dtype(caffe2::TypeMeta type) const { return dtype(type.toScalarType()); }
  template <class T>
  TensorOptions dtype() const {
    return dtype(CppTypeToScalarType<T>::value);
  }
  TensorOptions device(Device device) const { return merge_in(device); }
  TensorOptions device(DeviceType type, DeviceIndex index = -1) const { return device(Device(type, index)); }
  template <class T, std::enable_if_t<!std::is_convertible_v<const T&, Device> && !std::is_arithmetic_v<T>, int> = 0>
  TensorOptions device(const T& name_or_optional) const {
    if constexpr (std::is_convertible_v<const T&, std::string_view>) {
      return merge_in(name_or_optional);
    } else {
      const std::optional<Device> given = name_or_optional;
      return given ? device(*given) : device(kCPU).set(kDeviceType, kUnset);
    }
  }
  TensorOptions device_index(DeviceIndex index) const { return device(kCUDA, index); }
  // Every tensor has been a variable since 1.4.
  TensorOptions is_variable(bool /*variable*/) const { return *this; }

  JITOPS_LAZY TensorOptions merge_memory_format(const std::optional<MemoryFormat>& format) const {
    return format ? memory_format(*format) : *this;
  }
  TensorOptions merge_in(TensorOptions other) const {
    if (!other.has_device()) other.device_index_ = device_index_;
    for (int member = 0; member < kMemberCount; ++member) {
      if (other.members_[member] == kUnset) other.members_[member] = members_[member];
    }
    return other;
  }

  JITOPS_LAZY caffe2::TypeMeta dtype() const {
    return has_dtype() ? scalarTypeToTypeMeta(static_cast<ScalarType>(members_[kDtype])) : get_default_dtype();
  }
  template <class Meta = caffe2::TypeMeta>
  std::optional<Meta> dtype_opt() const {
    return has_dtype() ? std::optional<Meta>(dtype()) : std::nullopt;
  }
  bool has_device() const { return has(kDeviceType); }
  Device device() const {
    return {has_device() ? static_cast<DeviceType>(members_[kDeviceType]) : kCPU, device_index_};
  }
  JITOPS_LAZY std::optional<Device> device_opt() const { return has_device() ? std::optional(device()) : std::nullopt; }
  DeviceIndex device_index() const { return device_index_; }
  Layout layout() const { return has_layout() ? static_cast<Layout>(members_[kLayout]) : kStrided; }
  bool requires_grad() const { return members_[kRequiresGrad] == 1; }
  bool pinned_memory() const { return members_[kPinned] == 1; }
  bool is_sparse() const { return layout() == kSparse; }
  Backend backend() const { return deviceTypeToBackend(device().type(), layout()); }
  JITOPS_LAZY bool type_equal(const TensorOptions& other) const {
    return backend() == other.backend() && dtype() == other.dtype();
  }

  // An operator's arguments, each None if it is not set.
  jitops::ext::Value dtype_argument() const { return argument(kDtype, JITOPS_EXT_DTYPE); }
  jitops::ext::Value layout_argument() const { return argument(kLayout, JITOPS_EXT_LAYOUT); }
  jitops::ext::Value device_argument() const {
    return has_device() ? jitops::ext::pass(device()) : jitops::ext::none();
  }
  jitops::ext::Value pin_memory_argument() const { return argument(kPinned, JITOPS_EXT_BOOL); }
  jitops::ext::Value memory_format_argument() const { return argument(kMemoryFormat, JITOPS_EXT_MEMORY_FORMAT); }

  // A factory's last step, since no operator takes requires_grad.
  template <class Tensor>
  Tensor finish(Tensor made) const {
    if (requires_grad()) made.requires_grad_();
    return made;
  }

 private:
  enum Member : uint8_t { kDtype, kDeviceType, kLayout, kMemoryFormat, kRequiresGrad, kPinned, kMemberCount };
  static constexpr int8_t kUnset = -1;

  bool has(Member member) const { return members_[member] != kUnset; }
  template <class T>
  constexpr TensorOptions& set(Member member, T value) {
    members_[member] = static_cast<int8_t>(value);
    return *this;
  }
  jitops::ext::Value argument(Member member, int32_t kind) const {
    return jitops::ext::integer_value(has(member) ? kind : JITOPS_EXT_NONE, members_[member]);
  }

  int8_t members_[kMemberCount] = {kUnset, kUnset, kUnset, kUnset, kUnset, kUnset};
  DeviceIndex device_index_ = -1;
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
