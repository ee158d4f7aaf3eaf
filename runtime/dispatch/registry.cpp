// Every operator of the process, by name.
#include <mutex>

#include "core/error.hpp"
#include "dispatch/operator.hpp"

namespace jitops {
namespace {

std::mutex guard;

std::vector<const Operator*>& users_operators() {
  static auto& operators = *new std::vector<const Operator*>;
  return operators;
}

}  // namespace

void add_users_operator(const Operator& op) {
  const os::Uninterrupted uninterrupted;
  const std::scoped_lock lock(guard);
  users_operators().push_back(&op);
}

std::vector<const Operator*> all_operators() {
  std::vector<const Operator*> operators;
  for (const Operator& op : builtin_operators()) operators.push_back(&op);
  const os::Uninterrupted uninterrupted;
  const std::scoped_lock lock(guard);
  operators.insert(operators.end(), users_operators().begin(), users_operators().end());
  return operators;
}

const Operator* look_up_operator(std::string_view name) {
  for (const Operator* op : all_operators()) {
    if (op->signature.name == name) return op;
  }
  return nullptr;
}

const Operator& find_operator(std::string_view name) {
  const Operator* op = look_up_operator(name);
  if (op == nullptr) fail(ErrorKind::value, "no operator is named '", name, "'");
  return *op;
}

}  // namespace jitops
