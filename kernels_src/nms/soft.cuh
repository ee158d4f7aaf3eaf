// Soft suppression: the best box left is emitted, and lowers the scores of those that it overlaps.
//
// Each step depends on the last, so there is one item. That suits the CPU, where its callers keep their boxes.
#pragma once

#include "nms/candidate.cuh"

namespace jitops::kernels::nms {

enum class Decay : uint8 { hard, linear, gaussian };

struct SoftParams {
  AnyFloatView<2> boxes;
  AnyFloatView<1> scores;
  Rule rule;
  Decay decay;
  double sigma;
  double min_score;
  void* remaining;  // room for an Entry for each box
  int64* kept;
  View<1> keep;
  AnyFloatView<2> detections;  // rows of a box and its lowered score
  void (*between_rounds)();    // on the CPU, where it lets Ctrl-C in
};

template <class Real>
struct Soft {
  using Params = SoftParams;

  struct Entry {
    Upright<Real> box;
    Real score;
    int64 index;
  };

  static Real exponential(Real power) {
#ifdef __CUDA_ARCH__
    return exp(power);
#else
    return static_cast<Real>(__builtin_exp(power));
#endif
  }

  static Real weight(const Params& params, Real ratio) {
    const Real overlap = is_nan(ratio) ? 0 : ratio;
    if (params.decay == Decay::gaussian) {
      return overlap == 0 ? 1 : exponential(-overlap * overlap / static_cast<Real>(params.sigma));
    }
    if (overlap < static_cast<Real>(params.rule.threshold)) return 1;
    return params.decay == Decay::linear ? 1 - overlap : 0;
  }

  static void emit(const Params& params, int64 row, const Entry& entry) {
    *params.keep.address<int64>(row) = entry.index;
    const Real values[]{entry.box.x1, entry.box.y1, entry.box.x2, entry.box.y2, entry.score};
    for (int column = 0; column < 5; ++column) params.detections.write(values[column], row, column);
  }

  // Entries stay in index order, so that the first of equal scores wins.
  static void item(const Params& params, int64 /*index*/) {
    auto* const entries = static_cast<Entry*>(params.remaining);
    int64 count = 0;
    int64 best = 0;
    const auto append = [&](const Entry& entry) {
      entries[count] = entry;
      if (count == 0 || sort_key(entry.score) < sort_key(entries[best].score)) best = count;
      ++count;
    };
    for (int64 index = 0; index < params.boxes.size[0]; ++index) {
      append({Upright<Real>::read(params.boxes, index, params.rule), params.scores.read<Real>(index), index});
    }

    int64 emitted = 0;
    while (count > 0) {
#ifndef __CUDA_ARCH__
      if (params.between_rounds != nullptr) params.between_rounds();
#endif
      const Entry winner = entries[best];
      emit(params, emitted++, winner);
      const int64 before = count;
      count = 0;
      for (int64 place = 0; place < before; ++place) {
        Entry entry = entries[place];
        entry.score *= weight(params, entry.box.iou(winner.box, static_cast<Real>(params.rule.offset)));
        if (entry.index != winner.index && !(entry.score < static_cast<Real>(params.min_score))) append(entry);
      }
    }
    *params.kept = emitted;
  }
};

}  // namespace jitops::kernels::nms
