// Where a tensor's memory is, and how it is arranged.
#pragma once

#include "shims/torch/checks.h"

// NOLINTBEGIN(*-identifier-naming, *-use-nodiscard): the names are torch's
namespace c10 {

enum class DeviceType : int8_t {
  CPU = 0,
  CUDA = 1,
  HIP = 6,
  XLA = 9,
  XPU = 12,
  MPS = 13,
  Meta = 14,
  PrivateUse1 = 20,
  COMPILE_TIME_MAX_DEVICE_TYPES = 21
};
inline constexpr int COMPILE_TIME_MAX_DEVICE_TYPES = static_cast<int>(DeviceType::COMPILE_TIME_MAX_DEVICE_TYPES);
inline constexpr DeviceType kCPU = DeviceType::CPU, kCUDA = DeviceType::CUDA, kHIP = DeviceType::HIP;
inline constexpr DeviceType kXLA = DeviceType::XLA, kMeta = DeviceType::Meta, kXPU = DeviceType::XPU;
inline constexpr DeviceType kMPS = DeviceType::MPS, kPrivateUse1 = DeviceType::PrivateUse1;

using DeviceIndex = int8_t;

JITOPS_LAZY [[gnu::noinline]] std::string DeviceTypeName(DeviceType type, bool lower_case = false) {
  switch (type) {
    case kCPU: return lower_case ? "cpu" : "CPU";
    case kCUDA: return lower_case ? "cuda" : "CUDA";
    case kHIP: return lower_case ? "hip" : "HIP";
    case kXLA: return lower_case ? "xla" : "XLA";
    case kMeta: return lower_case ? "meta" : "META";
    case kXPU: return lower_case ? "xpu" : "XPU";
    case kMPS: return lower_case ? "mps" : "MPS";
    case kPrivateUse1: return lower_case ? "privateuseone" : "PRIVATEUSEONE";
    default: return c10::str("device type ", static_cast<int>(type));
  }
}

struct Device {
  using Type = DeviceType;

  constexpr Device(DeviceType type, DeviceIndex index = -1) : type_(type), index_(index) {}
  JITOPS_LAZY Device(const std::string& text) : Device(parse(text)) {}

  constexpr DeviceType type() const { return type_; }
  constexpr DeviceIndex index() const { return index_; }
  constexpr bool has_index() const { return index_ != -1; }
  constexpr void set_index(DeviceIndex index) { index_ = index; }
  constexpr bool is_cpu() const { return type_ == kCPU; }
  constexpr bool is_cuda() const { return type_ == kCUDA; }
  constexpr bool is_hip() const { return type_ == kHIP; }
  constexpr bool is_xla() const { return type_ == kXLA; }
  constexpr bool is_meta() const { return type_ == kMeta; }
  constexpr bool is_xpu() const { return type_ == kXPU; }
  constexpr bool is_mps() const { return type_ == kMPS; }
  constexpr bool is_privateuseone() const { return type_ == kPrivateUse1; }
  constexpr bool operator==(const Device& other) const { return type_ == other.type_ && index_ == other.index_; }
  constexpr bool operator!=(const Device& other) const { return !(*this == other); }

  JITOPS_LAZY std::string str() const {
    return has_index() ? c10::str(DeviceTypeName(type_, true), ':', int{index_}) : DeviceTypeName(type_, true);
  }

 private:
  JITOPS_LAZY [[gnu::noinline]] static Device parse(const std::string& text) {
    static jitops::ext::Function parse_device("parse_device");
    return parse_device.call<Device>(text);
  }

  DeviceType type_;
  DeviceIndex index_;
};

JITOPS_LAZY std::ostream& operator<<(std::ostream& stream, DeviceType type) {
  return stream << DeviceTypeName(type, true);
}
JITOPS_LAZY std::ostream& operator<<(std::ostream& stream, const Device& device) { return stream << device.str(); }

enum class Layout : int8_t { Strided, Sparse, SparseCsr, Mkldnn, SparseCsc, SparseBsr, SparseBsc, Jagged };
inline constexpr Layout kStrided = Layout::Strided, kSparse = Layout::Sparse, kSparseCsr = Layout::SparseCsr;
inline constexpr Layout kMkldnn = Layout::Mkldnn, kSparseCsc = Layout::SparseCsc, kSparseBsr = Layout::SparseBsr;
inline constexpr Layout kSparseBsc = Layout::SparseBsc, kJagged = Layout::Jagged;

inline std::ostream& operator<<(std::ostream& stream, Layout layout) {
  constexpr const char* kNames[] = {"Strided",   "Sparse",    "SparseCsr", "Mkldnn",
                                    "SparseCsc", "SparseBsr", "SparseBsc", "Jagged"};
  return stream << kNames[static_cast<int>(layout)];
}

enum class MemoryFormat : int8_t { Contiguous, Preserve, ChannelsLast, ChannelsLast3d };
constexpr MemoryFormat get_contiguous_memory_format() { return MemoryFormat::Contiguous; }
#define LEGACY_CONTIGUOUS_MEMORY_FORMAT ::c10::MemoryFormat::Contiguous

inline std::ostream& operator<<(std::ostream& stream, MemoryFormat format) {
  constexpr const char* kNames[] = {"Contiguous", "Preserve", "ChannelsLast", "ChannelsLast3d"};
  return stream << kNames[static_cast<int>(format)];
}

// A device type and a layout in one, as torch had them before 1.0.
enum class Backend : int8_t { CPU, CUDA, SparseCPU, SparseCUDA, Meta, Undefined, NumOptions };

constexpr const char* toString(Backend backend) {
  constexpr const char* kNames[] = {"CPU", "CUDA", "SparseCPU", "SparseCUDA", "Meta", "Undefined"};
  return kNames[static_cast<int>(backend)];
}
inline std::ostream& operator<<(std::ostream& stream, Backend backend) { return stream << toString(backend); }

constexpr Layout layout_from_backend(Backend backend) {
  return backend == Backend::SparseCPU || backend == Backend::SparseCUDA ? kSparse : kStrided;
}

constexpr DeviceType backendToDeviceType(Backend backend) {
  TORCH_CHECK(backend != Backend::Undefined, "Undefined backend is not a valid device type");
  if (backend == Backend::Meta) return kMeta;
  return backend == Backend::CUDA || backend == Backend::SparseCUDA ? kCUDA : kCPU;
}

constexpr Backend deviceTypeToBackend(DeviceType type, Layout layout = kStrided) {
  if (type == kCPU) return layout == kStrided ? Backend::CPU : Backend::SparseCPU;
  if (type == kCUDA) return layout == kStrided ? Backend::CUDA : Backend::SparseCUDA;
  return type == kMeta ? Backend::Meta : Backend::Undefined;
}

// In 0.4, kCPU and kCUDA were backends.
constexpr bool operator==(Backend backend, DeviceType type) { return backend == deviceTypeToBackend(type); }
constexpr bool operator!=(Backend backend, DeviceType type) { return backend != deviceTypeToBackend(type); }

}  // namespace c10

template <>
struct std::hash<c10::Device> {
  size_t operator()(c10::Device device) const { return (256 * static_cast<size_t>(device.type())) + device.index(); }
};
// NOLINTEND(*-identifier-naming, *-use-nodiscard)
