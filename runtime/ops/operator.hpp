#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ops/call.hpp"

namespace jitops {

// A call with no data: enough to work out which kernels it needs.
struct SampleCall {
  Values values;
  bool tuned = true;  // otherwise only its generic kernels are wanted
};

struct Operator {
  Signature signature;
  std::vector<ShapeRemedy> remedies;

  // Refuses what the signature cannot. It runs before any allocation, and must not read tensors.
  void (*check)(const Arguments&) = nullptr;
  void (*run)(const Call&) = nullptr;

  // What `jitops prebuild` compiles: every generic kernel, and the tuned ones that models commonly use.
  std::vector<SampleCall> (*common_calls)() = nullptr;

  // Checks the call and describes its outputs. The first is channels-last if a flag of that name says so.
  [[nodiscard]] std::array<Tensor, kMaxOutputs> describe_outputs(const Arguments& arguments) const;

  // Gets memory for the described outputs, and queues the work.
  void execute(const Arguments& arguments, std::array<Tensor, kMaxOutputs>& outputs, Backend& backend, Memory& memory,
               Options options) const;
};

const std::vector<Operator>& builtin_operators();

// Throws a value error if there is none of that name.
const Operator& find_operator(std::string_view name);

}  // namespace jitops
