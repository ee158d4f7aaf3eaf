// ATen's vectors for CPU code. Each is 32 bytes of plain numbers, whose loops the compiler may vectorise.
#pragma once

#include "shims/torch/base.h"

// NOLINTBEGIN(*-identifier-naming, *-macro-parentheses): the names are torch's
// clang-format off
namespace at::vec {

template <class T>
class Vectorized {
 public:
  using value_type = T;
  using size_type = int;
  static constexpr int size() { return 32 / sizeof(T); }

  Vectorized() = default;
  Vectorized(T value) { for (T& lane : lanes_) lane = value; }
  template <class... Values, std::enable_if_t<sizeof...(Values) == 32 / sizeof(T), int> = 0>
  Vectorized(Values... values) : lanes_{static_cast<T>(values)...} {}

  template <class Make>
  static Vectorized jitops_make(Make make) {
    Vectorized made;
    for (int lane = 0; lane < size(); ++lane) made.lanes_[lane] = static_cast<T>(make(lane));
    return made;
  }

  // The lanes past `count` are zero.
  static Vectorized loadu(const void* source, int64_t count = size()) {
    Vectorized loaded;
    std::memcpy(loaded.lanes_, source, std::min<int64_t>(count, size()) * sizeof(T));
    return loaded;
  }
  void store(void* target, int64_t count = size()) const {
    std::memcpy(target, lanes_, std::min<int64_t>(count, size()) * sizeof(T));
  }
  operator const T*() const { return lanes_; }
  operator T*() { return lanes_; }

  template <class Step = T>
  static Vectorized arange(T first = T(0), Step step = Step(1)) {
    return jitops_make([&](int lane) { return first + lane * step; });
  }
  static Vectorized set(const Vectorized& a, const Vectorized& b, int64_t count = size()) {
    return jitops_make([&](int lane) { return lane < count ? b[lane] : a[lane]; });
  }
  template <int64_t kMask>
  static Vectorized blend(const Vectorized& a, const Vectorized& b) {
    return jitops_make([&](int lane) { return (kMask >> lane & 1) != 0 ? b[lane] : a[lane]; });
  }
  static Vectorized blendv(const Vectorized& a, const Vectorized& b, const Vectorized& mask) {
    return jitops_make([&](int lane) { return mask[lane] != 0 ? b[lane] : a[lane]; });
  }

  [[nodiscard]] Vectorized map(T (*function)(T)) const {
    return jitops_make([&](int lane) { return function(lanes_[lane]); });
  }

#define JITOPS_LANES(name, ...) \
  [[nodiscard]] Vectorized name() const { \
    return jitops_make([&](int lane) { const auto x = +lanes_[lane]; return __VA_ARGS__; }); \
  }
#define JITOPS_STANDARD(name) JITOPS_LANES(name, std::name(x))
  JITOPS_STANDARD(abs) JITOPS_STANDARD(acos) JITOPS_STANDARD(asin) JITOPS_STANDARD(atan) JITOPS_STANDARD(ceil)
  JITOPS_STANDARD(cos) JITOPS_STANDARD(cosh) JITOPS_STANDARD(erf) JITOPS_STANDARD(erfc) JITOPS_STANDARD(exp)
  JITOPS_STANDARD(exp2) JITOPS_STANDARD(expm1) JITOPS_STANDARD(floor) JITOPS_STANDARD(lgamma) JITOPS_STANDARD(log)
  JITOPS_STANDARD(log10) JITOPS_STANDARD(log1p) JITOPS_STANDARD(log2) JITOPS_STANDARD(sin) JITOPS_STANDARD(sinh)
  JITOPS_STANDARD(sqrt) JITOPS_STANDARD(tan) JITOPS_STANDARD(tanh) JITOPS_STANDARD(trunc)
  JITOPS_LANES(neg, -x) JITOPS_LANES(operator-, -x) JITOPS_LANES(reciprocal, 1 / x)
  JITOPS_LANES(rsqrt, 1 / std::sqrt(x)) JITOPS_LANES(round, std::nearbyint(x)) JITOPS_LANES(frac, x - std::trunc(x))
#undef JITOPS_STANDARD
#undef JITOPS_LANES

  [[nodiscard]] Vectorized pow(const Vectorized& power) const {
    return jitops_make([&](int lane) { return std::pow(+lanes_[lane], +power[lane]); });
  }

  // An operator's true lanes have every bit set, and a method's are one.
#define JITOPS_COMPARISON(name, sign) \
  Vectorized operator sign(const Vectorized& other) const { \
    Vectorized mask; \
    for (int lane = 0; lane < size(); ++lane) \
      std::memset(static_cast<void*>(mask.lanes_ + lane), lanes_[lane] sign other[lane] ? 0xff : 0, sizeof(T)); \
    return mask; \
  } \
  [[nodiscard]] Vectorized name(const Vectorized& other) const { \
    return jitops_make([&](int lane) { return lanes_[lane] sign other[lane]; }); \
  }
  JITOPS_COMPARISON(eq, ==) JITOPS_COMPARISON(ne, !=) JITOPS_COMPARISON(lt, <)
  JITOPS_COMPARISON(le, <=) JITOPS_COMPARISON(gt, >) JITOPS_COMPARISON(ge, >=)
#undef JITOPS_COMPARISON

 private:
  alignas(32) T lanes_[32 / sizeof(T)] = {};
};

#define JITOPS_LANES(name, ...) \
  template <class T> \
  Vectorized<T> name(const Vectorized<T>& left, const Vectorized<T>& right) { \
    return Vectorized<T>::jitops_make([&](int lane) { const T a = left[lane], b = right[lane]; return __VA_ARGS__; }); \
  }
#define JITOPS_ARITHMETIC(sign) \
  JITOPS_LANES(operator sign, a sign b) \
  template <class T> \
  Vectorized<T>& operator sign##=(Vectorized<T>& a, const Vectorized<T>& b) { return a = a sign b; }
JITOPS_ARITHMETIC(+) JITOPS_ARITHMETIC(-) JITOPS_ARITHMETIC(*) JITOPS_ARITHMETIC(/)
JITOPS_LANES(maximum, std::isnan(+a) || a > b ? a : b)
JITOPS_LANES(minimum, std::isnan(+a) || a < b ? a : b)
JITOPS_LANES(clamp_min, a < b ? b : a)
JITOPS_LANES(clamp_max, a > b ? b : a)
#undef JITOPS_ARITHMETIC
#undef JITOPS_LANES

#define JITOPS_BITWISE(sign) \
  template <class T> \
  Vectorized<T> operator sign(const Vectorized<T>& a, const Vectorized<T>& b) { \
    const auto left = Vectorized<uint64_t>::loadu(a), right = Vectorized<uint64_t>::loadu(b); \
    return Vectorized<T>::loadu(left.jitops_make([&](int lane) { return left[lane] sign right[lane]; })); \
  }
JITOPS_BITWISE(&) JITOPS_BITWISE(|) JITOPS_BITWISE(^)
#undef JITOPS_BITWISE

template <class T>
Vectorized<T> fmadd(const Vectorized<T>& a, const Vectorized<T>& b, const Vectorized<T>& c) { return a * b + c; }
template <class T>
Vectorized<T> fmsub(const Vectorized<T>& a, const Vectorized<T>& b, const Vectorized<T>& c) { return a * b - c; }
template <class T>
Vectorized<T> clamp(const Vectorized<T>& a, const Vectorized<T>& lowest, const Vectorized<T>& highest) {
  return clamp_max(clamp_min(a, lowest), highest);
}

template <class T>
using Vec256 = Vectorized<T>;

}  // namespace at::vec

// The names before torch 1.10.
namespace at::vec256 { using namespace at::vec; }
// clang-format on
// NOLINTEND(*-identifier-naming, *-macro-parentheses)
