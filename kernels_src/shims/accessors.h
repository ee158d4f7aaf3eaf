// torch's tensor accessors.
#pragma once

#include "shims/basics.h"

namespace jitops::shared {

// `argument` is an accessor's place among its kernel's, from 1, or 0 if C++ made it. Such code was written for torch,
// which lets an index run on into the next row, so only JITOPS_DEBUG checks it.
inline void check_index([[maybe_unused]] int argument, [[maybe_unused]] int64_t index, [[maybe_unused]] int64_t size) {
#if !defined(JITOPS_HOST) && (defined(JITOPS_DEBUG) || defined(JITOPS_EMULATOR))
#ifndef JITOPS_DEBUG
  if (argument == 0) return;
#endif
  if (index >= 0 && index < size) return;
  // A precision of 0 prints nothing for 0.
  const char* const format = "%s%.0d: index %ld is out of bounds for size %ld\n";
  const char* const subject = argument == 0 ? "an accessor" : "argument ";
#ifdef JITOPS_EMULATOR
  static char message[128];
  message[__builtin_snprintf(message, sizeof message, format, subject, argument, index, size) - 1] = 0;
  kernels::emulator::machine->trap(message);
#else
  printf(format, subject, argument, index, size);
  __trap();
#endif
#endif
}

}  // namespace jitops::shared

// NOLINTBEGIN(*-identifier-naming, *-non-private-member-*): the names are torch's
#ifdef JITOPS_HOST
namespace c10 {
template <class T>
class ArrayRef;
}
#endif

namespace at {

template <class T>
struct DefaultPtrTraits {
  using PtrType = T*;
};

template <class T>
struct RestrictPtrTraits {
  using PtrType = T* __restrict__;
};

template <class T, size_t kRank, template <class> class Traits = DefaultPtrTraits, class Index = int64_t>
class TensorAccessor {
 public:
  using PtrType = typename Traits<T>::PtrType;

  TensorAccessor(PtrType data, const Index* sizes, const Index* strides, int argument = 0)
      : data_(data), sizes_(sizes), strides_(strides), argument_(argument) {}

  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] Index size(Index dimension) const { return sizes_[dimension]; }
  [[nodiscard]] Index stride(Index dimension) const { return strides_[dimension]; }
#ifdef JITOPS_HOST
  [[nodiscard]] c10::ArrayRef<Index> sizes() const { return {sizes_, kRank}; }
  [[nodiscard]] c10::ArrayRef<Index> strides() const { return {strides_, kRank}; }
#endif

  decltype(auto) operator[](Index index) const {
    jitops::shared::check_index(argument_, index, sizes_[0]);
    if constexpr (kRank == 1) {
      return data_[strides_[0] * index];
    } else {
      return TensorAccessor<T, kRank - 1, Traits, Index>(data_ + (strides_[0] * index), sizes_ + 1, strides_ + 1,
                                                         argument_);
    }
  }

 protected:
  PtrType data_;
  const Index* sizes_;
  const Index* strides_;
  int argument_;
};

template <class T, size_t kRank, template <class> class Traits = DefaultPtrTraits, class Index = int64_t>
class GenericPackedTensorAccessor {
 public:
  using PtrType = typename Traits<T>::PtrType;

  GenericPackedTensorAccessor() = default;

  template <class Source>
  GenericPackedTensorAccessor(PtrType data, const Source* sizes, const Source* strides) : data_(data), argument_(0) {
    for (size_t dimension = 0; dimension < kRank; ++dimension) {
      sizes_[dimension] = static_cast<Index>(sizes[dimension]);
      strides_[dimension] = static_cast<Index>(strides[dimension]);
    }
  }

  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] Index size(Index dimension) const { return sizes_[dimension]; }
  [[nodiscard]] Index stride(Index dimension) const { return strides_[dimension]; }

  decltype(auto) operator[](Index index) const {
    return TensorAccessor<T, kRank, Traits, Index>(data_, sizes_, strides_, argument_)[index];
  }

  [[nodiscard]] GenericPackedTensorAccessor transpose(Index first, Index second) const {
#ifdef JITOPS_HOST
    if (static_cast<size_t>(first) >= kRank || static_cast<size_t>(second) >= kRank) {
      throw std::out_of_range("transpose: the accessor has no such dimension");
    }
#endif
    GenericPackedTensorAccessor result = *this;
    result.sizes_[first] = sizes_[second];
    result.sizes_[second] = sizes_[first];
    result.strides_[first] = strides_[second];
    result.strides_[second] = strides_[first];
    return result;
  }

 protected:
  PtrType data_;
  Index sizes_[kRank];
  Index strides_[kRank];
  int argument_;
};

template <class T, size_t kRank, template <class> class Traits = DefaultPtrTraits, class Index = int64_t>
using TensorAccessorBase = TensorAccessor<T, kRank, Traits, Index>;
template <class T, size_t kRank, template <class> class Traits = DefaultPtrTraits, class Index = int64_t>
using GenericPackedTensorAccessorBase = GenericPackedTensorAccessor<T, kRank, Traits, Index>;
template <class T, size_t kRank, template <class> class Traits = DefaultPtrTraits, class Index = int64_t>
using PackedTensorAccessor = GenericPackedTensorAccessor<T, kRank, Traits, Index>;
template <class T, size_t kRank, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor32 = GenericPackedTensorAccessor<T, kRank, Traits, int32_t>;
template <class T, size_t kRank, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor64 = GenericPackedTensorAccessor<T, kRank, Traits, int64_t>;

}  // namespace at
// NOLINTEND(*-identifier-naming, *-non-private-member-*)
