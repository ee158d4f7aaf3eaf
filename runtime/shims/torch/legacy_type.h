// What Tensor::type() returns: a backend and a dtype. In 0.4 it was at::Type, and also made tensors.
#pragma once

#include "shims/torch/options.h"

// NOLINTBEGIN(*-identifier-naming, *-use-nodiscard): the names are torch's
namespace at {

class DeprecatedTypeProperties;
using Type = DeprecatedTypeProperties;

JITOPS_LAZY Type& getDeprecatedTypeProperties(Backend backend, ScalarType type);

class DeprecatedTypeProperties {
 public:
  constexpr DeprecatedTypeProperties() = default;
  constexpr DeprecatedTypeProperties(Backend backend, ScalarType type) : backend_(backend), type_(type) {}

  Backend backend() const { return backend_; }
  Layout layout() const { return layout_from_backend(backend_); }
  JITOPS_LAZY DeviceType device_type() const { return backendToDeviceType(backend_); }
  bool is_cuda() const { return backend_ == Backend::CUDA || backend_ == Backend::SparseCUDA; }
  bool is_sparse() const { return layout() == kSparse; }
  bool is_undefined() const { return backend_ == Backend::Undefined; }
  bool is_variable() const { return true; }
  ScalarType scalarType() const { return type_; }
  caffe2::TypeMeta typeMeta() const { return scalarTypeToTypeMeta(type_); }
  size_t elementSizeInBytes() const { return elementSize(type_); }
  bool operator==(const Type& other) const { return backend_ == other.backend_ && type_ == other.type_; }
  bool operator!=(const Type& other) const { return !(*this == other); }

  JITOPS_LAZY std::string toString() const {
    return is_undefined() ? "UndefinedType" : c10::str(backend_, type_, "Type");
  }

  JITOPS_LAZY Type& toBackend(Backend backend) const { return getDeprecatedTypeProperties(backend, type_); }
  JITOPS_LAZY Type& toBackend(DeviceType type) const { return toBackend(deviceTypeToBackend(type)); }
  JITOPS_LAZY Type& toScalarType(ScalarType type) const { return getDeprecatedTypeProperties(backend_, type); }
  JITOPS_LAZY Type& cpu() const { return toBackend(Backend::CPU); }
  JITOPS_LAZY Type& cuda() const { return toBackend(Backend::CUDA); }

  JITOPS_LAZY TensorOptions options(DeviceIndex index = -1) const {
    return TensorOptions(backend_).dtype(type_).device(device_type(), index);
  }
  operator TensorOptions() const { return options(); }

  JITOPS_LAZY Tensor tensor() const;
  JITOPS_LAZY Tensor tensor(IntArrayRef sizes) const;
  JITOPS_LAZY Tensor tensor(IntArrayRef sizes, IntArrayRef strides) const;
  JITOPS_LAZY Tensor zeros(IntArrayRef sizes) const;
  JITOPS_LAZY Tensor ones(IntArrayRef sizes) const;
  JITOPS_LAZY Tensor rand(IntArrayRef sizes) const;
  JITOPS_LAZY Tensor randn(IntArrayRef sizes) const;
  JITOPS_LAZY Tensor scalarTensor(const Scalar& value) const;
  JITOPS_LAZY Tensor tensorFromBlob(void* data, IntArrayRef sizes) const;
  JITOPS_LAZY Tensor tensorFromBlob(void* data, IntArrayRef sizes, IntArrayRef strides) const;
  JITOPS_LAZY Tensor copy(const Tensor& source, bool non_blocking = false) const;

 private:
  Backend backend_ = Backend::Undefined;
  ScalarType type_ = ScalarType::Undefined;
};

// Callers keep references and compare addresses, so there is one object for each pair.
template <int>
[[gnu::noinline]] Type& getDeprecatedTypeProperties(Backend backend, ScalarType type) {
  constexpr int kTypes = static_cast<int>(ScalarType::NumOptions);
  constexpr int kCount = static_cast<int>(Backend::NumOptions) * kTypes;
  static struct Table {
    Table() {
      for (int index = 0; index < kCount; ++index)
        entries[index] = {Backend(index / kTypes), ScalarType(index % kTypes)};
    }
    Type entries[kCount];
  } table;
  TORCH_CHECK(type < ScalarType::NumOptions, "Unknown ScalarType");
  return table.entries[(static_cast<int>(backend) * kTypes) + static_cast<int>(type)];
}

JITOPS_LAZY Type& CPU(ScalarType type) { return getDeprecatedTypeProperties(Backend::CPU, type); }
JITOPS_LAZY Type& CUDA(ScalarType type) { return getDeprecatedTypeProperties(Backend::CUDA, type); }
JITOPS_LAZY Type& getType(Backend backend, ScalarType type) { return getDeprecatedTypeProperties(backend, type); }
JITOPS_LAZY Type& getType(DeviceType device, ScalarType type) { return getType(deviceTypeToBackend(device), type); }

JITOPS_LAZY std::ostream& operator<<(std::ostream& stream, const Type& type) { return stream << type.toString(); }

}  // namespace at
// NOLINTEND(*-identifier-naming, *-use-nodiscard)
