// cub::DeviceScan.
#pragma once

#include "shims/cub_device/calls.h"

// NOLINTBEGIN(*-identifier-naming): the names are CUB's
namespace cub {

struct DeviceScan {
  template <class In, class Out, class Operator>
  static cudaError_t InclusiveScan(JITOPS_SCRATCH, In in, Out out, Operator combine, int64_t count, JITOPS_STREAM) {
    JITOPS_CUB_CALL(count, scan_through<TotalOf<Operator, ValueOf<In>, In>>(gpu, count, in, plain(combine), out));
  }

  template <class In, class Out, class Operator, class T>
  static cudaError_t ExclusiveScan(JITOPS_SCRATCH, In in, Out out, Operator combine, T initial, int64_t count,
                                   JITOPS_STREAM) {
    JITOPS_CUB_CALL(count, scan_before<TotalOf<Operator, T, In>>(gpu, count, in, initial, plain(combine), out));
  }

  template <class In, class Out, class = jitops::algorithms::ValueOf<Out>>
  static cudaError_t InclusiveSum(JITOPS_SCRATCH, In in, Out out, int64_t count, JITOPS_STREAM) {
    return InclusiveScan(scratch, scratch_bytes, in, out, Sum(), count, stream);
  }

  template <class In, class Out, class = jitops::algorithms::ValueOf<Out>>
  static cudaError_t ExclusiveSum(JITOPS_SCRATCH, In in, Out out, int64_t count, JITOPS_STREAM) {
    return ExclusiveScan(scratch, scratch_bytes, in, out, Sum(), jitops::algorithms::ValueOf<In>{}, count, stream);
  }

  // In place.

  template <class Items, class Operator>
  static cudaError_t InclusiveScan(JITOPS_SCRATCH, Items items, Operator combine, int64_t count, JITOPS_STREAM) {
    return InclusiveScan(scratch, scratch_bytes, items, items, combine, count, stream);
  }

  template <class Items, class Operator, class T>
  static cudaError_t ExclusiveScan(JITOPS_SCRATCH, Items items, Operator combine, T initial, int64_t count,
                                   JITOPS_STREAM) {
    return ExclusiveScan(scratch, scratch_bytes, items, items, combine, initial, count, stream);
  }

  template <class Items>
  static cudaError_t InclusiveSum(JITOPS_SCRATCH, Items items, int64_t count, JITOPS_STREAM) {
    return InclusiveSum(scratch, scratch_bytes, items, items, count, stream);
  }

  template <class Items>
  static cudaError_t ExclusiveSum(JITOPS_SCRATCH, Items items, int64_t count, JITOPS_STREAM) {
    return ExclusiveSum(scratch, scratch_bytes, items, items, count, stream);
  }

  // Within each run of equal keys.

  template <class Keys, class In, class Out, class Operator, class Equal = Equality>
  static cudaError_t InclusiveScanByKey(JITOPS_SCRATCH, Keys keys, In in, Out out, Operator combine, int64_t count,
                                        Equal equal = {}, JITOPS_STREAM) {
    JITOPS_CUB_CALL(count, scan_runs<TotalOf<Operator, ValueOf<In>, In>>(gpu, count, keys, plain(equal), in,
                                                                         plain(combine), InclusiveInRuns<Out>{out}));
  }

  template <class Keys, class In, class Out, class Operator, class T, class Equal = Equality>
  static cudaError_t ExclusiveScanByKey(JITOPS_SCRATCH, Keys keys, In in, Out out, Operator combine, T initial,
                                        int64_t count, Equal equal = {}, JITOPS_STREAM) {
    using Kept = jitops::algorithms::TotalOf<Operator, T, In>;
    JITOPS_CUB_CALL(count, scan_runs<Kept>(gpu, count, keys, plain(equal), in, plain(combine),
                                           ExclusiveInRuns<Kept, decltype(plain(combine)), Out>{
                                               {static_cast<Kept>(initial), plain(combine), out}}));
  }

  template <class Keys, class In, class Out, class Equal = Equality>
  static cudaError_t InclusiveSumByKey(JITOPS_SCRATCH, Keys keys, In in, Out out, int64_t count, Equal equal = {},
                                       JITOPS_STREAM) {
    return InclusiveScanByKey(scratch, scratch_bytes, keys, in, out, Sum(), count, equal, stream);
  }

  template <class Keys, class In, class Out, class Equal = Equality>
  static cudaError_t ExclusiveSumByKey(JITOPS_SCRATCH, Keys keys, In in, Out out, int64_t count, Equal equal = {},
                                       JITOPS_STREAM) {
    return ExclusiveScanByKey(scratch, scratch_bytes, keys, in, out, Sum(), jitops::algorithms::ValueOf<In>{}, count,
                              equal, stream);
  }
};

}  // namespace cub
// NOLINTEND(*-identifier-naming)
