// Suppression on the CPU: each box in turn is compared with those of its label that were kept.
#include <unordered_map>
#include <utility>

#include "core/os/interrupt.hpp"
#include "ops/nms/problem.hpp"

namespace jitops::ops::nms {
namespace {

template <class Score>
std::vector<int> visiting_order(const Problem& problem) {
  const auto scores = any_float_view_of<1>(problem.scores);
  std::vector<std::pair<KeyOf<Score>, int>> keys(problem.count());
  for (int index = 0; index < problem.count(); ++index) keys[index] = {sort_key(scores.read<Score>(index)), index};
  std::ranges::sort(keys);
  std::vector<int> order(keys.size());
  std::ranges::transform(keys, order.begin(), [](const auto& key) { return key.second; });
  return order;
}

template <class Box>
int64_t suppress(const Problem& problem) {
  constexpr int kBoxesPerLook = 64;  // for an interrupt, since a look reads the clock
  const auto boxes = any_float_view_of<2>(problem.boxes);
  const bool wide_scores = problem.scores.dtype == Dtype::float64;
  std::unordered_map<int64_t, std::vector<Box>> by_label;
  int64_t total = 0;
  int visited = 0;
  for (const int index : wide_scores ? visiting_order<double>(problem) : visiting_order<float>(problem)) {
    if (total == problem.keep.size[0]) break;
    if (++visited % kBoxesPerLook == 0) os::stop_if_interrupted();
    const auto box = Box::read(boxes, index, problem.rule);
    const int64_t label = problem.labels != nullptr ? *view_of<1>(*problem.labels).address<int64_t>(index) : 0;
    std::vector<Box>& kept = by_label[label];
    const kernels::nms::Candidate<Box> candidate(box, label, problem.rule);
    bool suppressed = false;
    for (size_t start = 0; start < kept.size() && !suppressed; start += kWarpSize) {
      const int count = std::min<int>(kWarpSize, static_cast<int>(kept.size() - start));
      suppressed = candidate.suppressors(&kept[start], nullptr, count) != 0;
    }
    if (suppressed) continue;
    *problem.keep.address<int64_t>(total++) = index;
    kept.push_back(box);
  }
  return total;
}

}  // namespace

int64_t suppress_on_cpu(const Problem& problem) {
  return problem.with_box_type([&]<class Box>() { return suppress<Box>(problem); });
}

}  // namespace jitops::ops::nms
