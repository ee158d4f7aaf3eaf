// Cooperative groups within a warp, for the emulator and for the host's half of a file. A GPU gets NVIDIA's.
#pragma once

#include "shims/groups.h"

// NOLINTBEGIN(*-identifier-naming, *-use-nodiscard, *-macro-parentheses): the names are CUDA's
namespace cooperative_groups {

// Any set of a warp's lanes, ranked in order. Tiles are the sets that are aligned runs.
class coalesced_group {
 public:
  explicit coalesced_group(unsigned lanes, unsigned meta_rank = 0, unsigned meta_size = 1)
      : lanes_(lanes), meta_rank_(meta_rank), meta_size_(meta_size) {}

  void sync() const { __syncwarp(lanes_); }
  unsigned num_threads() const { return __builtin_popcount(lanes_); }
  unsigned size() const { return num_threads(); }
  unsigned thread_rank() const { return __builtin_popcount(lanes_ & ((1U << (thread_block::thread_rank() % 32)) - 1)); }
  unsigned meta_group_rank() const { return meta_rank_; }
  unsigned meta_group_size() const { return meta_size_; }

  template <class T>
  T shfl(T value, unsigned rank) const {
    unsigned long long words[(sizeof(T) + 7) / 8] = {};
    __builtin_memcpy(words, static_cast<const void*>(&value), sizeof(T));
    for (auto& word : words) word = __shfl_sync(lanes_, word, __builtin_ctz(lanes_from(rank % size())));
    __builtin_memcpy(static_cast<void*>(&value), words, sizeof(T));
    return value;
  }
  template <class T>
  T shfl_up(T value, unsigned distance) const {
    return shfl(value, distance <= thread_rank() ? thread_rank() - distance : thread_rank());
  }
  template <class T>
  T shfl_down(T value, unsigned distance) const {
    return shfl(value, distance < size() - thread_rank() ? thread_rank() + distance : thread_rank());
  }

  int any(int vote) const { return __any_sync(lanes_, vote != 0); }
  int all(int vote) const { return __all_sync(lanes_, vote != 0); }
  unsigned ballot(int vote) const { return as_ranks(__ballot_sync(lanes_, vote != 0)); }
  template <class T>
  unsigned match_any(T value) const {
    return as_ranks(__match_any_sync(lanes_, value));
  }
  template <class T>
  unsigned match_all(T value, int& all_match) const {
    all_match = __match_any_sync(lanes_, value) == lanes_ ? 1 : 0;
    return all_match != 0 ? as_ranks(lanes_) : 0;
  }

  // The rest is not CUDA's.
  unsigned lanes() const { return lanes_; }
  unsigned lanes_from(unsigned rank) const {
    unsigned rest = lanes_;
    for (; rank > 0; --rank) rest &= rest - 1;
    return rest;
  }

 private:
  unsigned as_ranks(unsigned lanes) const {
    unsigned ranks = 0;
    for (unsigned rank = 0; rank < size(); ++rank) ranks |= ((lanes >> __builtin_ctz(lanes_from(rank))) & 1) << rank;
    return ranks;
  }

  unsigned lanes_, meta_rank_, meta_size_;
};

template <unsigned kSize, class Parent = void>
class thread_block_tile : public coalesced_group {
 public:
  explicit thread_block_tile(const coalesced_group& lanes) : coalesced_group(lanes) {}
  template <class Other>
  thread_block_tile(const thread_block_tile<kSize, Other>& other) : coalesced_group(other) {}

  static constexpr unsigned num_threads() { return kSize; }
  static constexpr unsigned size() { return kSize; }
  static unsigned thread_rank() { return thread_block::thread_rank() % kSize; }

  template <class T>
  T shfl_xor(T value, unsigned flip) const {
    return shfl(value, thread_rank() ^ flip);
  }
};

// Either a block or some lanes.
class thread_group {
 public:
  thread_group(const thread_block& /*block*/) : part_(0) {}
  thread_group(const coalesced_group& part) : part_(part) {}

  void sync() const { is_block() ? thread_block::sync() : part_.sync(); }
  unsigned long long num_threads() const { return is_block() ? thread_block::size() : part_.size(); }
  unsigned long long size() const { return num_threads(); }
  unsigned long long thread_rank() const { return is_block() ? thread_block::thread_rank() : part_.thread_rank(); }

  // This is not CUDA's.
  coalesced_group tile_of(unsigned threads) const {
    if (threads == 0 || threads > 32 || (threads & (threads - 1)) != 0) {
      jitops::kernels::fail_assertion("a tile has 1, 2, 4, 8, 16 or 32 threads", "cooperative_groups.h", 0);
    }
    const coalesced_group warp = is_block() ? coalesced_group(~0U) : part_;
    const unsigned first = warp.thread_rank() / threads * threads;
    return coalesced_group(warp.lanes_from(first) & ~warp.lanes_from(first + threads), thread_rank() / threads,
                           (size() + threads - 1) / threads);
  }

 private:
  bool is_block() const { return part_.lanes() == 0; }

  coalesced_group part_;
};

template <unsigned kSize, class Parent>
thread_block_tile<kSize, Parent> tiled_partition(const Parent& parent) {
#ifdef JITOPS_EMULATOR
  static_assert(kSize <= 32, "the emulator cannot run tiles of more than 32 threads, so this kernel needs a GPU");
#endif
  return thread_block_tile<kSize, Parent>(thread_group(parent).tile_of(kSize));
}

inline coalesced_group tiled_partition(const thread_group& parent, unsigned threads) { return parent.tile_of(threads); }
inline thread_block_tile<1> this_thread() { return tiled_partition<1>(this_thread_block()); }
inline coalesced_group coalesced_threads(unsigned line = __builtin_LINE()) {
  return coalesced_group(__activemask(line));
}

// The parts are ranked by their first lanes.
template <class Label>
coalesced_group labeled_partition(const coalesced_group& parent, Label label) {
  const coalesced_group part(__match_any_sync(parent.lanes(), label));
  const unsigned firsts = __ballot_sync(parent.lanes(), part.thread_rank() == 0);
  const unsigned before = (1U << __builtin_ctz(part.lanes())) - 1;
  return coalesced_group(part.lanes(), __builtin_popcount(firsts & before), __builtin_popcount(firsts));
}

inline coalesced_group binary_partition(const coalesced_group& parent, bool side) {
  return coalesced_group(__match_any_sync(parent.lanes(), side ? 1 : 0), side ? 1 : 0, 2);
}

#define JITOPS_GROUP_OPERATOR(name, ...)                 \
  template <class T>                                     \
  struct name {                                          \
    T operator()(T a, T b) const { return __VA_ARGS__; } \
  };
JITOPS_GROUP_OPERATOR(plus, a + b)
JITOPS_GROUP_OPERATOR(less, b < a ? b : a)
JITOPS_GROUP_OPERATOR(greater, a < b ? b : a)
JITOPS_GROUP_OPERATOR(bit_and, (a & b))
JITOPS_GROUP_OPERATOR(bit_or, a | b)
JITOPS_GROUP_OPERATOR(bit_xor, a ^ b)
#undef JITOPS_GROUP_OPERATOR

template <class T, class Operator = plus<T>>
auto inclusive_scan(const coalesced_group& group, T value, Operator combine = {}) {
  decltype(combine(value, value)) total = value;
  for (unsigned distance = 1; distance < group.size(); distance *= 2) {
    const auto earlier = group.shfl_up(total, distance);
    if (group.thread_rank() >= distance) total = combine(total, earlier);
  }
  return total;
}

template <class T, class Operator = plus<T>>
auto exclusive_scan(const coalesced_group& group, T value, Operator combine = {}) {
  const auto earlier = group.shfl_up(cooperative_groups::inclusive_scan(group, value, combine), 1);
  return group.thread_rank() == 0 ? decltype(earlier)() : earlier;
}

// A tile adds in the order that it would on a GPU.
template <class T, class Operator>
auto reduce(const coalesced_group& group, T value, Operator combine) {
  if ((group.size() & (group.size() - 1)) != 0) {
    return group.shfl(cooperative_groups::inclusive_scan(group, value, combine), group.size() - 1);
  }
  decltype(combine(value, value)) total = value;
  for (unsigned flip = group.size() / 2; flip > 0; flip /= 2) {
    total = combine(total, group.shfl(total, group.thread_rank() ^ flip));
  }
  return total;
}

template <class Group, class Function, class... Arguments>
void invoke_one(const Group& group, Function&& function, Arguments&&... arguments) {
  if (group.thread_rank() == 0) function(static_cast<Arguments&&>(arguments)...);
}

// The copy is done at once, so waiting is only a barrier.
template <class Group>
void memcpy_async(const Group& group, void* to, const void* from, size_t bytes) {
  for (size_t at = group.thread_rank(); at < bytes; at += group.size()) {
    static_cast<char*>(to)[at] = static_cast<const char*>(from)[at];
  }
}

// clang-format off
template <class Group, class T>
void memcpy_async(const Group& group, T* to, size_t room, const T* from, size_t count) {
  cooperative_groups::memcpy_async(group, to, from, (room < count ? room : count) * sizeof(T));
}
template <class Group> void wait(const Group& group) { group.sync(); }
template <unsigned kStages, class Group> void wait_prior(const Group& group) { group.sync(); }
// clang-format on

}  // namespace cooperative_groups
// NOLINTEND(*-identifier-naming, *-use-nodiscard, *-macro-parentheses)
