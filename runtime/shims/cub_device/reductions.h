// cub::DeviceReduce and cub::DeviceSegmentedReduce.
#pragma once

#include "shims/cub_device/calls.h"

namespace jitops::algorithms {

// An output that discards has no type of its own.
template <class In, class Out>
using SumOf = std::conditional_t<std::is_void_v<ValueOf<Out>>, ValueOf<In>, ValueOf<Out>>;

// What no value beats.
template <class T>
T worst(bool seeks_least) {
  if constexpr (std::is_same_v<T, __half> || std::is_same_v<T, __nv_bfloat16>) {
    using Twin = std::conditional_t<std::is_same_v<T, __half>, c10::Half, c10::BFloat16>;
    return shared::reinterpret<T>(worst<Twin>(seeks_least));
  } else {
    static_assert(std::numeric_limits<T>::is_specialized, "CUB's Min and Max need std::numeric_limits of the type");
    return seeks_least ? std::numeric_limits<T>::max() : std::numeric_limits<T>::lowest();
  }
}

template <class Key, class T>
StorePlace<Key, T> store_place(cub::KeyValuePair<Key, T>* out, bool seeks_least) {
  return {reinterpret_cast<KeyAndValue<Key, T>*>(out), worst<T>(seeks_least)};
}

}  // namespace jitops::algorithms

// NOLINTBEGIN(*-identifier-naming, *-macro-parentheses): the names are CUB's
namespace cub {

struct DeviceReduce {
  template <class In, class Out, class Operator, class T>
  static cudaError_t Reduce(JITOPS_SCRATCH, In in, Out out, int64_t count, Operator combine, T initial, JITOPS_STREAM) {
    JITOPS_CUB_CALL(count, fold_after<TotalOf<Operator, T, In>>(gpu, count, in, initial, plain(combine), out));
  }

  template <class In, class Out, class Operator, class Function, class T>
  static cudaError_t TransformReduce(JITOPS_SCRATCH, In in, Out out, int64_t count, Operator combine, Function function,
                                     T initial, JITOPS_STREAM) {
    JITOPS_CUB_CALL(count, fold_after<ResultOf<Operator, T, ResultOf<Function, ValueOf<In>>>>(
                               gpu, count, Mapped<In, Function>{in, function}, initial, plain(combine), out));
  }

  template <class In, class Out>
  static cudaError_t Sum(JITOPS_SCRATCH, In in, Out out, int64_t count, JITOPS_STREAM) {
    return Reduce(scratch, scratch_bytes, in, out, count, cub::Sum(), jitops::algorithms::SumOf<In, Out>{}, stream);
  }

#define JITOPS_EXTREMES(name, Less, seeks_least)                                                                 \
  template <class In, class Out>                                                                                 \
  static cudaError_t name(JITOPS_SCRATCH, In in, Out out, int64_t count, JITOPS_STREAM) {                        \
    JITOPS_CUB_CALL(count, fold_after(gpu, count, in, worst<ValueOf<In>>(seeks_least), Least<Less>{}, out));     \
  }                                                                                                              \
  template <class In, class Key, class T>                                                                        \
  static cudaError_t Arg##name(JITOPS_SCRATCH, In in, KeyValuePair<Key, T>* out, int64_t count, JITOPS_STREAM) { \
    JITOPS_CUB_CALL(count, gpu.fold<Numbered<T>>(count, with_places<T>(in), Least<ByValue<Less>>{},              \
                                                 store_place(out, seeks_least)));                                \
  }
  JITOPS_EXTREMES(Min, Precedes, true)
  JITOPS_EXTREMES(Max, Reversed<Precedes>, false)
#undef JITOPS_EXTREMES

  template <class Keys, class KeysOut, class In, class Out, class Count, class Operator>
  static cudaError_t ReduceByKey(JITOPS_SCRATCH, Keys keys, KeysOut keys_out, In in, Out out, Count runs,
                                 Operator combine, int64_t count, JITOPS_STREAM) {
    JITOPS_CUB_CALL(count, fold_runs<TotalOf<Operator, ValueOf<In>, In>>(gpu, count, keys, Equals{}, in, plain(combine),
                                                                         keys_out, out, runs));
  }
};

struct DeviceSegmentedReduce {
  template <class In, class Out, class Begins, class Ends, class Operator, class T>
  static cudaError_t Reduce(JITOPS_SCRATCH, In in, Out out, int64_t segments, Begins begins, Ends ends,
                            Operator combine, T initial, JITOPS_STREAM) {
    using Kept = jitops::algorithms::TotalOf<Operator, T, In>;
    JITOPS_CUB_CALL(segments, gpu.fold_ranges<Kept>(segments, Segments<Begins, Ends>{begins, ends}, in, plain(combine),
                                                    StoreAfter<Kept, decltype(plain(combine)), Out>{
                                                        static_cast<Kept>(initial), plain(combine), out}));
  }

  template <class In, class Out, class Begins, class Ends>
  static cudaError_t Sum(JITOPS_SCRATCH, In in, Out out, int64_t segments, Begins begins, Ends ends, JITOPS_STREAM) {
    return Reduce(scratch, scratch_bytes, in, out, segments, begins, ends, cub::Sum(),
                  jitops::algorithms::SumOf<In, Out>{}, stream);
  }

#define JITOPS_EXTREMES(name, Less, seeks_least)                                                                       \
  template <class In, class Out, class Begins, class Ends>                                                             \
  static cudaError_t name(JITOPS_SCRATCH, In in, Out out, int64_t segments, Begins begins, Ends ends, JITOPS_STREAM) { \
    using namespace jitops::algorithms;                                                                                \
    return Reduce(scratch, scratch_bytes, in, out, segments, begins, ends, Least<Less>{},                              \
                  worst<ValueOf<In>>(seeks_least), stream);                                                            \
  }                                                                                                                    \
  template <class In, class Key, class T, class Begins, class Ends>                                                    \
  static cudaError_t Arg##name(JITOPS_SCRATCH, In in, KeyValuePair<Key, T>* out, int64_t segments, Begins begins,      \
                               Ends ends, JITOPS_STREAM) {                                                             \
    JITOPS_CUB_CALL(segments,                                                                                          \
                    gpu.fold_ranges<Numbered<T>>(segments, Segments<Begins, Ends>{begins, ends}, with_places<T>(in),   \
                                                 Least<ByValue<Less>>{}, store_place(out, seeks_least)));              \
  }
  JITOPS_EXTREMES(Min, Precedes, true)
  JITOPS_EXTREMES(Max, Reversed<Precedes>, false)
#undef JITOPS_EXTREMES
};

}  // namespace cub
// NOLINTEND(*-identifier-naming, *-macro-parentheses)
