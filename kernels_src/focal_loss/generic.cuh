// The sigmoid focal loss of each logit, or its derivative. An item is one logit.
//
//   loss = -share * (1 - p) ** gamma * ln(p),  p = sigmoid(z)
//
// In the target's column z is the logit and the share is alpha; elsewhere they are -logit and 1 - alpha.
// Neither 1 - p nor ln(p) is computed from p, so saturated logits keep their precision.
#pragma once

#include "common/view.cuh"

namespace jitops::kernels::focal_loss {

#ifdef __CUDA_ARCH__
inline float exponential(float value) { return expf(value); }
inline double exponential(double value) { return exp(value); }
inline float log_of_one_plus(float value) { return log1pf(value); }
inline double log_of_one_plus(double value) { return log1p(value); }
#else
inline float exponential(float value) { return __builtin_expf(value); }
inline double exponential(double value) { return __builtin_exp(value); }
inline float log_of_one_plus(float value) { return __builtin_log1pf(value); }
inline double log_of_one_plus(double value) { return __builtin_log1p(value); }
#endif

struct Losses {
  View<2> logits;
  View<1> targets;
  AnyFloatView<1> class_weights;  // null unless given
  View<2> result;
  double gamma;
  double alpha;
  bool derivative;
};

template <class T>
struct Elementwise {
  using Params = Losses;
  using Real = Wide<T>;

  static void item(const Params& params, int64 row) {
    const int64 classes = params.logits.size[1];
    const int64 column = peel(row, classes);
    const int64 target = *params.targets.address<int64>(row);
    const bool weighted = params.class_weights.data != nullptr && target >= 0 && target < classes;
    const Real share = static_cast<Real>(column == target ? params.alpha : 1 - params.alpha) *
                       (weighted ? params.class_weights.read<Real>(target) : 1);
    const auto gamma = static_cast<Real>(params.gamma);
    const Real sign = column == target ? 1 : -1;
    const Real z = sign * params.logits.load<T>(row, column);

    const Real tail = log_of_one_plus(exponential(z < 0 ? z : -z));
    const Real surprise = tail + (z < 0 ? -z : 0);  // -ln(p)
    const Real log_miss = -tail - (z < 0 ? 0 : z);  // ln(1 - p)
    const Real focus = gamma == 0 ? 1 : exponential(gamma * log_miss);
    if (!params.derivative) return params.result.store<T>(share * focus * surprise, row, column);

    const Real hit = exponential(-surprise);
    const Real from_focus = hit == 0 ? 0 : gamma * hit * surprise;
    params.result.store<T>(-sign * share * focus * (from_focus + exponential(log_miss)), row, column);
  }
};

}  // namespace jitops::kernels::focal_loss
