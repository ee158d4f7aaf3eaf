#include "authoring/packer.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "authoring/launch_limits.hpp"
#include "authoring/parameters.cuh"
#include "core/error.hpp"

namespace jitops::authoring {
namespace {

using Code = kernels::ParameterCode;

std::string number_name(Code code) {
  constexpr std::array<std::string_view, 5> kNames{"", "int", "uint", "float", "bfloat"};
  return code.number == Code::boolean ? "bool" : concat(kNames[code.number], 8 * code.bytes);
}

std::string_view kind_name(const Value& value) {
  constexpr std::array<std::string_view, 5> kNames{"None", "a tensor", "an int", "a float", "a bool"};
  return value.index() < kNames.size() ? kNames[value.index()] : "a list";
}

// Torch long had no unsigned types, so kernels take signed tensors for them.
bool holds(Dtype dtype, Code code) {
  if (code.number == Code::opaque) return true;
  if (code.number == Code::boolean) return dtype == Dtype::boolean;
  if (code.number == Code::bfloat) return dtype == Dtype::bfloat16;
  return info(dtype).bytes == code.bytes && dtype != Dtype::bfloat16 &&
         is_float(dtype) == (code.number == Code::floating);
}

// With the channels moved to the end it is contiguous, for an image or a volume.
bool is_dense_channels_last(Tensor tensor) {
  if (tensor.rank != 4 && tensor.rank != 5) return false;
  for (auto* numbers : {&tensor.sizes, &tensor.strides}) {
    std::rotate(numbers->begin() + 1, numbers->begin() + 2, numbers->begin() + tensor.rank);
  }
  return tensor.is_dense(Layout::contiguous);
}

class Packer {
 public:
  Packer(Code code, const ForeignValue& given, char* to) : code_(code), given_(given), value_(given.value), next_(to) {}

  void pack() {
    switch (code_.kind) {
      case Code::scalar:
        code_.number == Code::floating || code_.number == Code::bfloat ? pack_real() : pack_integer();
        break;
      case Code::pointer: pack_pointer(); break;
      case Code::accessor32: pack_accessor<int32_t>(); break;
      case Code::accessor64: pack_accessor<int64_t>(); break;
      case Code::tensor_info32: pack_tensor_info<int32_t>(); break;
      case Code::tensor_info64: pack_tensor_info<int64_t>(); break;
      case Code::unsupported:
        refuse(ErrorKind::type,
               "has a type that cannot be passed: only numbers, pointers to data, packed accessors and structs of "
               "these can");
    }
  }

 private:
  template <class... Parts>
  [[noreturn]] void refuse(ErrorKind kind, const Parts&... parts) const {
    fail(kind, given_.label(), " ", parts...);
  }

  template <class T>
  void append(T value, size_t bytes = sizeof(T)) {
    std::memcpy(next_, &value, bytes);
    next_ += bytes;
  }

  [[nodiscard]] std::optional<int64_t> whole_number() const {
    if (const auto* truth = std::get_if<bool>(&value_)) return *truth ? 1 : 0;
    if (const auto* whole = std::get_if<int64_t>(&value_)) return *whole;
    return std::nullopt;
  }

  // A narrower integer is the first bytes of a wider one.
  void pack_integer() {
    const std::optional<int64_t> whole = whole_number();
    if (!whole) refuse(ErrorKind::type, "must be an int (", number_name(code_), "), got ", kind_name(value_));
    const bool is_signed = code_.number == Code::signed_integer;
    const int bits = code_.number == Code::boolean ? 1 : std::min((8 * code_.bytes) - (is_signed ? 1 : 0), 63);
    const bool fits = (*whole >> bits) == 0 || (is_signed && (*whole >> bits) == -1);
    if (!fits) {
      refuse(ErrorKind::value, "must fit in ", number_name(code_), ", got ", *whole);
    }
    append(*whole, std::min<size_t>(code_.bytes, sizeof(int64_t)));
  }

  void pack_real() {
    const auto* real = std::get_if<double>(&value_);
    const std::optional<int64_t> whole = whole_number();
    if (real == nullptr && !whole)
      refuse(ErrorKind::type, "must be a number (", number_name(code_), "), got ", kind_name(value_));
    const double given = real != nullptr ? *real : static_cast<double>(whole.value_or(0));
    const auto append_as = [&]<class T>() {
      const T stored = kernels::narrow<T>(static_cast<kernels::Wide<T>>(given));
      if (std::isfinite(given) && !std::isfinite(kernels::widen(stored))) {
        refuse(ErrorKind::value, "must fit in ", number_name(code_), ", got ", given);
      }
      append(stored);
    };
    if (code_.number == Code::bfloat) return append_as.operator()<kernels::BFloat16>();
    if (code_.bytes == 2) return append_as.operator()<kernels::Half>();
    code_.bytes == 4 ? append_as.operator()<float>() : append_as.operator()<double>();
  }

  [[nodiscard]] const Tensor& tensor() const {
    const auto* given = std::get_if<Tensor>(&value_);
    if (given == nullptr) refuse(ErrorKind::type, "must be a tensor, got ", kind_name(value_));
    if (!holds(given->dtype, code_))
      refuse(ErrorKind::type, "must be a tensor of ", number_name(code_), ", got ", given->dtype);
    if (given_.is_read_only && !code_.is_const) {
      refuse(ErrorKind::value, "is read-only, and the kernel's parameter is not const; pass a copy");
    }
    return *given;
  }

  void pack_pointer() {
    if (std::holds_alternative<std::monostate>(value_)) return;
    const Tensor& given = tensor();
    if (given.elements() > 0 && !given.is_dense(Layout::contiguous) && !is_dense_channels_last(given)) {
      refuse(ErrorKind::value, "is a raw pointer, so its tensor must be contiguous or channels-last; got shape ",
             shape_text(given.shape()), " and strides ", shape_text(std::span(given.strides).first(given.rank)));
    }
    if (reinterpret_cast<uintptr_t>(given.data) % std::max<int>(code_.detail, 1) != 0) {
      refuse(ErrorKind::value, "must be aligned to ", code_.detail, " bytes; pass a copy");
    }
    append(reinterpret_cast<uintptr_t>(given.data));
  }

  template <class Index>
  void pack_accessor() {
    const Tensor& given = tensor();
    if (given.rank != code_.detail) {
      refuse(ErrorKind::value, "must have ", code_.detail, " dimensions, got ", shape_text(given.shape()));
    }
    if (sizeof(Index) == 4 && !is_small(given))
      refuse(ErrorKind::value, "is too large for an accessor with 32-bit indices");
    append(reinterpret_cast<uintptr_t>(given.data));
    for (const int64_t size : given.shape()) append(static_cast<Index>(size));
    for (const int64_t stride : std::span(given.strides).first(given.rank)) append(static_cast<Index>(stride));
    append(static_cast<int>(given_.argument) + 1);
  }

  template <class Index>
  void pack_tensor_info() {
    const Tensor& given = tensor();
    if (sizeof(Index) == 4 && (!is_small(given) || !std::in_range<Index>(given.elements()))) {
      refuse(ErrorKind::value, "is too large for a TensorInfo with 32-bit indices");
    }
    const auto strides = std::span(given.strides).first(given.rank);
    if (code_.detail == Code::unsigned_integer && std::ranges::any_of(strides, [](int64_t each) { return each < 0; })) {
      refuse(ErrorKind::value, "has a negative stride, which unsigned indices cannot hold; pass a copy");
    }
    append(reinterpret_cast<uintptr_t>(given.data));
    for (const auto* numbers : {&given.sizes, &given.strides}) {
      for (int dimension = 0; dimension < kTensorInfoRank; ++dimension) {
        append(static_cast<Index>(dimension < given.rank ? (*numbers)[dimension] : 0));
      }
    }
    append(static_cast<int>(given.rank));
  }

  Code code_;
  const ForeignValue& given_;
  const Value& value_;
  char* next_;
};

}  // namespace

size_t most_packed_bytes(uint32_t code) {
  // An address, sizes, strides and an int.
  return sizeof(int64_t) * (2 + (2 * (Code::decode(code).kind >= Code::tensor_info32 ? kTensorInfoRank : kMaxRank)));
}

void pack(uint32_t code, const ForeignValue& given, char* to) { Packer(Code::decode(code), given, to).pack(); }

}  // namespace jitops::authoring
