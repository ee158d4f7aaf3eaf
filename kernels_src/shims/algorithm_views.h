// What the algorithms of CUB and Thrust read: sequences that are computed from others, item by item.
#pragma once

#include "shims/basics.h"

namespace jitops::algorithms {

template <class T>
struct Repeated {
  T value;
  T operator[](int64_t /*index*/) { return value; }
};

template <class T>
struct Counted {
  T first;
  T step;
  T operator[](int64_t index) { return static_cast<T>(first + step * static_cast<T>(index)); }
};

template <class In, class Function>
struct Mapped {
  In in;
  Function function;
  auto operator[](int64_t index) { return function(in[index]); }
};

template <class Left, class Right, class Function>
struct Combined {
  Left left;
  Right right;
  Function function;
  auto operator[](int64_t index) { return function(left[index], right[index]); }
};

// It can be written to as well.
template <class Items, class Places>
struct Picked {
  Items items;
  Places places;
  decltype(auto) operator[](int64_t index) { return items[places[index]]; }
};

// 1 where a flag is as wanted, and otherwise 0.
template <class Flags>
struct Matches {
  Flags flags;
  bool wanted;
  int64_t operator[](int64_t index) { return static_cast<bool>(flags[index]) == wanted ? 1 : 0; }
};

// 1 at the start of each run of equal keys.
template <class Keys, class Equal>
struct Heads {
  Keys keys;
  Equal equal;
  int64_t operator[](int64_t index) { return index == 0 || !equal(keys[index - 1], keys[index]) ? 1 : 0; }
};

// How many of a sorted range's items come before a value. With `after_equals`, those that equal it do too.
template <class Sorted, class T, class Less>
int64_t rank_in(Sorted& sorted, int64_t begin, int64_t end, const T& value, Less& less, bool after_equals) {
  int64_t low = begin;
  while (low < end) {
    const int64_t middle = low + (end - low) / 2;
    if (after_equals ? !less(value, sorted[middle]) : less(sorted[middle], value)) {
      low = middle + 1;
    } else {
      end = middle;
    }
  }
  return low - begin;
}

template <class Sorted, class Values, class Less>
struct Ranks {
  Sorted sorted;
  int64_t count;
  Values values;
  Less less;
  bool after_equals;
  int64_t operator[](int64_t index) { return rank_in(sorted, 0, count, values[index], less, after_equals); }
};

// A value with its place, or with the number of runs that have started.
template <class T>
struct Numbered {
  int64_t number;
  T value;
};

template <class T, class Numbers, class Values>
struct WithNumbers {
  Numbers numbers;
  Values values;
  Numbered<T> operator[](int64_t index) { return {numbers[index], static_cast<T>(values[index])}; }
};

// Operators.

struct Add {
  template <class A, class B>
  auto operator()(const A& a, const B& b) const {
    return a + b;
  }
};

struct Equals {
  template <class A, class B>
  bool operator()(const A& a, const B& b) const {
    return a == b;
  }
};

template <class T>
struct EqualTo {
  T value;
  template <class Item>
  bool operator()(const Item& item) const {
    return item == value;
  }
};

struct Precedes {
  template <class A, class B>
  bool operator()(const A& a, const B& b) const {
    return a < b;
  }
};

template <class Less>
struct Reversed {
  Less less;
  template <class A, class B>
  bool operator()(const A& a, const B& b) {
    return less(b, a);
  }
};

// The first of equals.
template <class Less>
struct Least {
  Less less;
  template <class T>
  T operator()(const T& a, const T& b) {
    return less(b, a) ? b : a;
  }
};

template <class Less>
struct ByValue {
  Less less;
  template <class T>
  bool operator()(const Numbered<T>& a, const Numbered<T>& b) {
    return less(a.value, b.value);
  }
};

// Starts again at the head of each run.
template <class Operator>
struct WithinRuns {
  Operator combine;
  template <class T>
  Numbered<T> operator()(const Numbered<T>& a, const Numbered<T>& b) {
    return {a.number + b.number, b.number > 0 ? b.value : static_cast<T>(combine(a.value, b.value))};
  }
};

}  // namespace jitops::algorithms
