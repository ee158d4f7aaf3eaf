// cub::DeviceSelect and cub::DeviceRunLengthEncode.
#pragma once

#include "shims/cub_device/calls.h"

// NOLINTBEGIN(*-identifier-naming): the names are CUB's
namespace cub {

struct DeviceSelect {
  template <class In, class Flags, class Out, class Count, class = jitops::algorithms::ValueOf<Count>>
  static cudaError_t Flagged(JITOPS_SCRATCH, In in, Flags flags, Out out, Count chosen, int64_t count, JITOPS_STREAM) {
    JITOPS_CUB_CALL(count, compact(gpu, count, apart_from(gpu, count, in, out),
                                   Matches<Flags>{apart_from(gpu, count, flags, out), true}, out, chosen));
  }

  template <class In, class Out, class Count, class Predicate>
  static cudaError_t If(JITOPS_SCRATCH, In in, Out out, Count chosen, int64_t count, Predicate predicate,
                        JITOPS_STREAM) {
    JITOPS_CUB_CALL(count, const In source = apart_from(gpu, count, in, out); compact(
                        gpu, count, source, Matches<Mapped<In, Predicate>>{{source, predicate}, true}, out, chosen));
  }

  template <class In, class Out, class Count>
  static cudaError_t Unique(JITOPS_SCRATCH, In in, Out out, Count chosen, int64_t count, JITOPS_STREAM) {
    JITOPS_CUB_CALL(count, const In source = apart_from(gpu, count, in, out);
                    compact(gpu, count, source, Heads<In, Equals>{source, {}}, out, chosen));
  }

  template <class T, class Flags, class Count>
  static cudaError_t Flagged(JITOPS_SCRATCH, T* items, Flags flags, Count chosen, int64_t count, JITOPS_STREAM) {
    return Flagged(scratch, scratch_bytes, items, flags, items, chosen, count, stream);
  }

  template <class T, class Count, class Predicate>
  static cudaError_t If(JITOPS_SCRATCH, T* items, Count chosen, int64_t count, Predicate predicate, JITOPS_STREAM) {
    return If(scratch, scratch_bytes, items, items, chosen, count, predicate, stream);
  }
};

struct DeviceRunLengthEncode {
  template <class In, class Out, class Lengths, class Count>
  static cudaError_t Encode(JITOPS_SCRATCH, In in, Out out, Lengths lengths, Count runs, int64_t count, JITOPS_STREAM) {
    JITOPS_CUB_CALL(count, fold_runs<int64_t>(gpu, count, apart_from(gpu, count, in, out), Equals{},
                                              Repeated<int64_t>{1}, Add{}, out, lengths, runs));
  }
};

}  // namespace cub
// NOLINTEND(*-identifier-naming)
