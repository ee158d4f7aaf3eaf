// Calls from a module to torch's operators and to the runtime's services, by name.
#pragma once

#include <initializer_list>

#include "shims/core/convert.h"

namespace jitops::ext {

// Keeps what the table hands to a receiver. Exceptions wait here, since none may cross the table.
template <class Result>
class Received {
 public:
  static void receive(void* context, const Value* value) noexcept {
    auto& self = *static_cast<Received*>(context);
    try {
      self.result_.emplace(Convert<Result>::from(*value));
    } catch (...) {
      self.error_ = std::current_exception();
    }
  }

  Result take() {
    if (!result_) std::rethrow_exception(error_);
    return std::move(*result_);
  }

 private:
  std::optional<Result> result_;
  std::exception_ptr error_;
};

// Declare it static, as in `static Function add("aten::add.Tensor self other alpha")`: it is looked up only once.
class Function {
 public:
  constexpr explicit Function(const char* name) : name_(name) {}

  // The function must return what a Result can be made from. One copy of this serves all with that result.
  template <class Result>
  [[gnu::noinline]] Result apply(std::initializer_list<Value> arguments) {
    if constexpr (std::is_void_v<Result>) {
      check(table().call_function(handle(), arguments.begin(), arguments.size(), nullptr, nullptr));
    } else {
      Received<Result> received;
      check(table().call_function(handle(), arguments.begin(), arguments.size(), Received<Result>::receive, &received));
      return received.take();
    }
  }

  // The same, for arguments of any types that have a Convert.
  template <class Result, class... Arguments>
  Result call(const Arguments&... arguments) {
    [[maybe_unused]] Items items;
    return apply<Result>({to_value(arguments, items)...});
  }

 private:
  jitops_ext_function* handle();

  const char* name_;
  std::atomic<jitops_ext_function*> function_{nullptr};
};

}  // namespace jitops::ext
