#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "dispatch/call.hpp"

namespace jitops {

// A call with no data: enough to work out which kernels it needs.
struct SampleCall {
  Values values;
  bool tuned = true;  // otherwise only its generic kernels are wanted
};

// A user's operator is named LABEL_HASH, and its backward pass LABEL_HASH_backward.
inline constexpr size_t kNameHashDigits = 16;

struct Operator {
  Signature signature;
  std::vector<std::string_view> derivative;  // its rules, which derivative.hpp reads
  std::vector<ShapeRemedy> remedies;

  // Refuses what the signature cannot. It runs before any allocation, and must not read tensors.
  std::function<void(const Arguments&)> check;
  std::function<void(const Call&)> run;

  // What `jitops prebuild` compiles: every generic kernel, and the tuned ones that models commonly use.
  std::function<std::vector<SampleCall>()> common_calls;

  // The same for a user's operator, whose calls cannot be guessed.
  std::function<std::vector<Variant>()> common_variants;

  // A user's operator has no code for the CPU, where the emulator runs it.
  bool is_users = false;

  // The tensors among its inputs that it needs only for their shapes.
  std::vector<std::string> unread;

  // Checks the call and describes its outputs. The first is channels-last if a flag of that name says so.
  [[nodiscard]] std::array<Tensor, kMaxOutputs> describe_outputs(const Arguments& arguments) const;

  // Gets memory for the described outputs, and queues the work.
  void execute(const Arguments& arguments, std::array<Tensor, kMaxOutputs>& outputs, Backend& backend, Host& host,
               Options options) const;
};

const std::vector<Operator>& builtin_operators();

// The built-in operators, and then those that users have defined.
std::vector<const Operator*> all_operators();

// `op` must last for good.
void add_users_operator(const Operator& op);

// Null if there is none of that name.
const Operator* look_up_operator(std::string_view name);

// Throws a value error if there is none of that name.
const Operator& find_operator(std::string_view name);

}  // namespace jitops
