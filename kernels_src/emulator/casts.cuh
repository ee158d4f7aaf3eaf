// A GPU clamps a real number that is cast to an integer too small for it, and C++ leaves the result undefined.
#pragma once

#ifdef JITOPS_EMULATOR
#include "shims/basics.h"

namespace jitops::kernels::emulator {

template <class Whole, class Real>
constexpr Whole saturated(Real value) {
  constexpr int kBits = 8 * sizeof(Whole);
  constexpr bool kIsSigned = static_cast<Whole>(-1) < 0;
  constexpr auto kTopBit = static_cast<Whole>(1ULL << (kBits - 1));
  constexpr Whole kLowest = kIsSigned ? kTopBit : 0;
  if (__builtin_isnan(value)) return kBits == 64 || sizeof(Real) == 8 ? kTopBit : 0;
  if (value >= static_cast<Real>(1ULL << (kBits - 1)) * (kIsSigned ? 1 : 2)) return ~kLowest;
  return value <= static_cast<Real>(kLowest) ? kLowest : static_cast<Whole>(value);
}

// A user's `(uint32_t)x` becomes `(uint32_t)(Cast<uint32_t>)x`, whatever x is. A class is taken by reference, since it
// may have no copies, and all else by value, since it may be a bit-field.
template <class Whole>
class Cast {
 public:
  constexpr explicit Cast(float value) : whole_(saturated<Whole>(value)) {}
  constexpr explicit Cast(double value) : whole_(saturated<Whole>(value)) {}
  template <class T>
    requires(!__is_class(T))
  constexpr explicit Cast(T value) : whole_((Whole)value) {}  // NOLINT(*-casting, *-cast): it may be a pointer
  template <class T>
    requires(__is_class(T))
  constexpr explicit Cast(T& value) : whole_(static_cast<Whole>(value)) {}
  template <class T>
    requires(__is_class(T))
  constexpr explicit Cast(T&& value) : whole_(static_cast<Whole>(static_cast<T&&>(value))) {}

  constexpr explicit operator Whole() const { return whole_; }

 private:
  Whole whole_;
};

}  // namespace jitops::kernels::emulator
#endif
