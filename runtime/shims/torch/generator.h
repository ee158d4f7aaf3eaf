// A torch.Generator.
#pragma once

#include "shims/torch/values.h"

// NOLINTBEGIN(*-identifier-naming, *-use-nodiscard): the names are torch's
namespace at {

struct Generator {
  Generator() = default;
  explicit Generator(jitops::ext::Object object) : object_(std::move(object)) {}

  bool defined() const { return object_.get() != nullptr; }
  bool operator==(const Generator& other) const { return object_.get() == other.object_.get(); }
  bool operator!=(const Generator& other) const { return !(*this == other); }

  JITOPS_LAZY Device device() const { return jitops::ext::get_attribute<Device>(as_argument(), "device"); }
  JITOPS_LAZY uint64_t current_seed() const { return method<uint64_t>("initial_seed"); }
  JITOPS_LAZY uint64_t seed() const { return method<uint64_t>("seed"); }
  JITOPS_LAZY void set_current_seed(uint64_t seed) const { method<void>("manual_seed", Scalar(seed).value()); }
  JITOPS_LAZY uint64_t get_offset() const { return method<uint64_t>("get_offset"); }
  JITOPS_LAZY void set_offset(uint64_t offset) const { method<void>("set_offset", Scalar(offset).value()); }
  template <class State = Tensor>
  State get_state() const {
    return method<State>("get_state");
  }
  JITOPS_LAZY void set_state(const Tensor& state) const { method<void>("set_state", jitops::ext::pass(state)); }

  // It orders this module's threads. Python's methods take torch's own lock.
  std::mutex& mutex() const {
    static std::mutex shared;
    return shared;
  }

  jitops::ext::Value as_argument() const { return defined() ? jitops::ext::pass(object_) : jitops::ext::none(); }

 private:
  template <class Result, class... Values>
  Result method(const char* name, const Values&... arguments) const {
    return jitops::ext::call_method<Result>(as_argument(), name, arguments...);
  }

  jitops::ext::Object object_;
};

}  // namespace at

namespace jitops::ext {

template <>
struct Convert<at::Generator> : ConvertByPass<at::Generator> {
  static std::string type() { return "object"; }  // NOLINT(*-use-string-view)
  static at::Generator from(const Value& value) { return at::Generator(Convert<Object>::from(value)); }
};

JITOPS_LAZY at::Generator default_generator(c10::Device device) {
  JITOPS_CALLEE("default_generator");
  return callee.apply<at::Generator>({pass(device)});
}

JITOPS_LAZY at::Generator new_generator(c10::Device device) {
  JITOPS_CALLEE("new_generator");
  return callee.apply<at::Generator>({pass(device)});
}

}  // namespace jitops::ext

namespace at {

inline constexpr uint64_t default_rng_seed_val = 67280421310721;

JITOPS_LAZY void manual_seed(uint64_t seed) { jitops::ext::set_setting("seed", Scalar(seed).value()); }

namespace detail {
JITOPS_LAZY const Generator& getDefaultCPUGenerator() {
  static const auto* const generator = new Generator(jitops::ext::default_generator(kCPU));  // it outlives Python
  return *generator;
}

JITOPS_LAZY Generator createCPUGenerator(uint64_t seed = default_rng_seed_val) {
  Generator generator = jitops::ext::new_generator(kCPU);
  generator.set_current_seed(seed);
  return generator;
}
}  // namespace detail

}  // namespace at
// NOLINTEND(*-identifier-naming, *-use-nodiscard)
