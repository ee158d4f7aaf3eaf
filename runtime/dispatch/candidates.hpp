// The ways to run a problem, and the choice among them. ops/box_iou_rotated has the shortest example.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dispatch/launch.hpp"

namespace jitops {

template <class Problem>
struct Candidate {
  std::string_view name;
  bool (*serves)(const Problem&);         // whether it gives the right answer; null for always
  bool (*pays)(const Problem&, GpuSize);  // whether it then beats the candidates after it; null for always
  bool (*attempt)(const Call&, const Problem&, GpuSize);  // planned_by<...>, or for the last candidate fallback<...>

  [[nodiscard]] bool can_serve(const Problem& problem) const { return serves == nullptr || serves(problem); }
};

// kPlan(problem, gpu) is pure. It returns a plan with is_offered(call) and launch(call, problem).
template <auto kPlan, class Problem>
bool planned_by(const Call& call, const Problem& problem, GpuSize gpu) {
  const auto plan = kPlan(problem, gpu);
  if (!plan.is_offered(call)) return false;
  plan.launch(call, problem);
  return true;
}

// kRun(call, problem) serves any problem, on the CPU too, with the kernels that every prebuilt cache has.
template <auto kRun, class Problem>
bool fallback(const Call& call, const Problem& problem, GpuSize /*gpu*/) {
  kRun(call, problem);
  return true;
}

// The plan of a candidate that is one launch, with no workspace.
template <class Params>
struct OneLaunch {
  Launch<Params> kernel;
  Params params;

  [[nodiscard]] bool is_offered(const Call& call) const { return kernel.is_offered(call); }
  void launch(const Call& call, const auto& /*problem*/) const { kernel(call, params); }
};

// The position of the first candidate, from `first` on, that serves and pays. `pays` is the quicker question, so it
// comes first, and must have an answer for any problem.
template <class Problem>
size_t choose(std::span<const Candidate<Problem>> candidates, size_t first, const Problem& problem, GpuSize gpu) {
  const auto is_chosen = [&](const Candidate<Problem>& each) {
    return (each.pays == nullptr || each.pays(problem, gpu)) && each.can_serve(problem);
  };
  while (!is_chosen(candidates[first])) ++first;
  return first;
}

inline bool uses_tuned_kernels(const Call& call) { return !call.backend.is_cpu() && !call.options.generic_only; }

struct NotedChoice {
  std::string_view chosen;
  std::vector<std::string_view> serving;
};

// For the benchmark and the tests. Until it is given nothing, choices are noted, and the candidate named
// "TOPIC: NAME" runs wherever it serves. Returns the latest choice on each topic since the call before.
std::map<std::string_view, NotedChoice> watch_choices(std::optional<std::string> preferred);

bool choices_are_watched();
bool is_preferred(std::string_view topic, std::string_view name);
void note_choice(std::string_view topic, NotedChoice choice);

// Runs the chosen candidate, or the next choice if its kernels are not offered. `topic` is a literal.
template <class Problem, size_t kCount>
void run_best(const Call& call, std::string_view topic, const Candidate<Problem> (&candidates)[kCount],
              const Problem& problem) {
  const bool is_tuned = uses_tuned_kernels(call);
  const GpuSize gpu = is_tuned ? call.backend.gpu_size() : GpuSize{};
  size_t index = is_tuned ? choose<Problem>(candidates, 0, problem, gpu) : kCount - 1;
  std::vector<std::string_view> serving;
  for (size_t other = 0; is_tuned && call.options.notes_choices && other < kCount; ++other) {
    if (!candidates[other].can_serve(problem)) continue;
    serving.push_back(candidates[other].name);
    if (is_preferred(topic, serving.back())) index = other;
  }
  while (!candidates[index].attempt(call, problem, gpu)) index = choose<Problem>(candidates, index + 1, problem, gpu);
  if (!serving.empty()) note_choice(topic, {candidates[index].name, std::move(serving)});
}

}  // namespace jitops
