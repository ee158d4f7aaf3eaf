// ATen's parallel loops, which run here on the caller's thread alone.
#pragma once

#include "shims/torch/values.h"

namespace at {

namespace internal {
inline constexpr int64_t GRAIN_SIZE = 32768;  // NOLINT(*-identifier-naming): the name is torch's
}

inline int get_num_threads() { return 1; }
inline int get_thread_num() { return 0; }
inline bool in_parallel_region() { return false; }
JITOPS_LAZY void set_num_threads(int count) { jitops::ext::set_setting("threads", jitops::ext::pass(int64_t{count})); }
inline int64_t divup(int64_t a, int64_t b) { return (a + b - 1) / b; }

template <class Body>
void parallel_for(int64_t begin, int64_t end, int64_t /*grain_size*/, const Body& body) {
  if (begin < end) body(begin, end);
}

template <class T, class Body, class Combine>
T parallel_reduce(int64_t begin, int64_t end, int64_t /*grain_size*/, const T identity, const Body& body,
                  const Combine& /*combine*/) {
  return begin < end ? body(begin, end, identity) : identity;
}

}  // namespace at
