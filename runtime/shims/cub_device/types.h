// The small types that CUB's device-wide algorithms take.
#pragma once

#include "shims/cuda.h"

// NOLINTBEGIN(*-identifier-naming): the names are CUB's
namespace cub {

template <class T>
struct DoubleBuffer {
  T* d_buffers[2]{};
  int selector = 0;

  DoubleBuffer() = default;
  DoubleBuffer(T* current, T* alternate) : d_buffers{current, alternate} {}
  [[nodiscard]] T* Current() const { return d_buffers[selector]; }
  [[nodiscard]] T* Alternate() const { return d_buffers[selector ^ 1]; }
};

template <class K, class V>
struct KeyValuePair {
  using Key = K;
  using Value = V;
  Key key;
  Value value;

  KeyValuePair() = default;
  KeyValuePair(const Key& its_key, const Value& its_value) : key(its_key), value(its_value) {}
  bool operator!=(const KeyValuePair& other) const { return value != other.value || key != other.key; }
};

#define JITOPS_OPERATOR(name, formula)              \
  struct name {                                     \
    template <class A, class B>                     \
    auto operator()(const A& a, const B& b) const { \
      return formula;                               \
    }                                               \
  };
JITOPS_OPERATOR(Sum, a + b)
JITOPS_OPERATOR(Min, b < a ? b : a)
JITOPS_OPERATOR(Max, b > a ? b : a)
JITOPS_OPERATOR(Equality, a == b)
#undef JITOPS_OPERATOR

}  // namespace cub
// NOLINTEND(*-identifier-naming)
