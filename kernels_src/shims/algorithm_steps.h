// What the algorithms of CUB and Thrust write, and the four steps that they are made of. A step is a kernel's argument.
#pragma once

#include "shims/algorithm_views.h"

namespace jitops::algorithms {

inline constexpr int kThreads = 256;
inline constexpr int kItemsPerThread = 8;

// An operator need have no identity, so the total of no items is nothing.
template <class T>
struct Total {
  T value;
  bool exists;
};

template <class T, class Operator>
Total<T> followed_by(const Total<T>& total, const T& item, Operator& combine) {
  return {total.exists ? static_cast<T>(combine(total.value, item)) : item, true};
}

// Ranges, by their number.

struct Chunks {
  int64_t items;
  int64_t size;
  [[nodiscard]] int64_t begin(int64_t chunk) const { return chunk * size; }
  [[nodiscard]] int64_t end(int64_t chunk) const { return items - begin(chunk) < size ? items : begin(chunk) + size; }
};

template <class Begins, class Ends>
struct Segments {
  Begins begins;
  Ends ends;
  int64_t begin(int64_t segment) { return begins[segment]; }
  int64_t end(int64_t segment) { return ends[segment]; }
};

// Steps.

// action(index)
template <class Action>
struct Each {
  int64_t count;
  Action action;
};

// action(index, the beginning of its range)
template <class Ranges, class Action>
struct EachInRanges {
  int64_t count;
  Ranges ranges;
  Action action;
};

// finish(range, its beginning, its total)
template <class T, class Ranges, class In, class Operator, class Finish>
struct Fold {
  int64_t count;
  Ranges ranges;
  In in;
  Operator combine;
  Finish finish;
};

// emit(index, the total before the item, the total with it). Each chunk has a block.
template <class T, class In, class Operator, class Emit>
struct Scan {
  Chunks chunks;
  T* chunk_totals;
  In in;
  Operator combine;
  Emit emit;
};

// Actions.

template <class In, class Out>
struct Copy {
  In in;
  Out out;
  void operator()(int64_t index, int64_t /*begin*/ = 0) { out[index] = in[index]; }
};

template <class In, class Function>
struct Visit {
  In in;
  Function function;
  void operator()(int64_t index) { function(in[index]); }
};

template <class First, class Second>
struct Both {
  First first;
  Second second;
  void operator()(int64_t index, int64_t /*begin*/ = 0) {
    first(index);
    second(index);
  }
};

template <class Flags, class Action>
struct Where {
  Flags flags;
  Action action;
  void operator()(int64_t index) {
    if (flags[index]) action(index);
  }
};

struct MarkRange {
  int64_t* marks;
  void operator()(int64_t index, int64_t begin) const { marks[index] = begin; }
};

// Merges neighbouring sorted stretches of `width` places.
template <class Keys, class Less>
struct Merge {
  Picked<Keys, const int64_t*> sorted;
  int64_t* merged;
  int64_t count;
  int64_t width;
  Less less;
  void operator()(int64_t index) {
    const int64_t own = index / width * width;
    const bool is_second = index / width % 2 == 1;
    const int64_t other = is_second ? own - width : own + width;
    const int64_t end = other + width < count ? other + width : count;
    const int64_t rank = rank_in(sorted, other, end, sorted[index], less, is_second);
    merged[index - (is_second ? width : 0) + rank] = sorted.places[index];
  }
};

// A sort moves items as these, so that types of one size share a kernel.
template <class Word, size_t kCount>
struct Words {
  Word words[kCount];
};

// Ways to finish a fold.

// For ranges that are not empty.
template <class Out>
struct StoreTotal {
  Out out;
  template <class T>
  void operator()(int64_t range, int64_t /*begin*/, const Total<T>& total) {
    out[range] = total.value;
  }
};

// It ends a fold, or emits an exclusive scan.
template <class T, class Operator, class Out>
struct StoreAfter {
  T initial;
  Operator combine;
  Out out;
  void operator()(int64_t range, int64_t /*begin*/, const Total<T>& total) {
    out[range] = total.exists ? static_cast<T>(combine(initial, total.value)) : initial;
  }
  void operator()(int64_t index, const Total<T>& before, const T& /*through*/) { (*this)(index, 0, before); }
};

template <class Key, class T>
struct KeyAndValue {
  Key key;
  T value;
};

// CUB gives an empty range the key 1.
template <class Key, class T>
struct StorePlace {
  KeyAndValue<Key, T>* out;
  T if_empty;
  void operator()(int64_t range, int64_t begin, const Total<Numbered<T>>& best) {
    out[range].key = static_cast<Key>(best.exists ? best.value.number - begin : 1);
    out[range].value = best.exists ? best.value.value : if_empty;
  }
};

// Ways to emit a scan.

template <class Out>
struct Inclusive {
  Out out;
  template <class T>
  void operator()(int64_t index, const Total<T>& /*before*/, const T& through) {
    out[index] = through;
  }
};

template <class Out>
struct InclusiveInRuns {
  Out out;
  template <class T>
  void operator()(int64_t index, const Total<T>& /*before*/, const T& through) {
    out[index] = through.value;
  }
};

template <class T, class Operator, class Out>
struct ExclusiveInRuns {
  StoreAfter<T, Operator, Out> store;
  void operator()(int64_t index, const Total<Numbered<T>>& before, const Numbered<T>& through) {
    store(index, 0, Total<T>{before.value.value, before.exists && before.value.number == through.number});
  }
};

// Of a scan that counts the chosen items.
template <class In, class Out, class Count>
struct Compact {
  In in;
  Out out;
  Count count;
  int64_t last;
  void operator()(int64_t index, const Total<int64_t>& before, int64_t through) {
    if (through > (before.exists ? before.value : 0)) out[through - 1] = in[index];
    if (index == last) count[0] = through;
  }
};

template <class Keys, class KeysOut, class Out, class Count>
struct RunTotals {
  Keys keys;
  KeysOut keys_out;
  Out out;
  Count count;
  int64_t last;
  template <class T>
  void operator()(int64_t index, const Total<T>& before, const T& through) {
    if (!before.exists || before.value.number != through.number) {
      keys_out[through.number - 1] = keys[index];
      if (before.exists) out[through.number - 2] = before.value.value;
    }
    if (index != last) return;
    out[through.number - 1] = through.value;
    count[0] = through.number;
  }
};

}  // namespace jitops::algorithms
