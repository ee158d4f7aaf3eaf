// A torch.Generator.
#pragma once

#include "shims/torch/values.h"

// NOLINTBEGIN(*-identifier-naming, *-use-nodiscard): the names are torch's
namespace at {

struct PhiloxCudaState;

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

  // The rest are those of CUDAGeneratorImpl, which is this class too. Each reserves `count` numbers for every thread.
  template <class State = PhiloxCudaState>
  State philox_cuda_state(uint64_t count) const {
    const auto [seed, offset, address] = reserve(count, true);
    auto* const pair = reinterpret_cast<int64_t*>(address);  // NOLINT(*-no-int-to-ptr)
    return pair == nullptr ? State(seed, offset) : State(pair, pair + 1, 0);
  }
  JITOPS_LAZY std::pair<uint64_t, uint64_t> philox_engine_inputs(uint64_t count) const {
    const auto reserved = reserve(count, false);
    return {reserved[0], reserved[1]};
  }
  JITOPS_LAZY uint64_t philox_offset_per_thread() const { return get_offset(); }
  JITOPS_LAZY void set_philox_offset_per_thread(uint64_t offset) const { set_offset(offset); }
  template <class T>
  T* get() const {
    return const_cast<T*>(this);  // NOLINT(*-const-cast): a handle's methods are all const
  }

  // Python's side does the locking. Were this shared, a thread could wait for it while holding the GIL.
  static inline thread_local std::mutex mutex_;
  static std::mutex& mutex() { return mutex_; }

  jitops::ext::Value as_argument() const { return defined() ? jitops::ext::pass(object_) : jitops::ext::none(); }

 private:
  template <class Result = std::array<uint64_t, 3>>
  Result reserve(uint64_t count, bool may_capture) const {
    JITOPS_CALLEE("cuda_philox_state");
    return callee.apply<Result>({as_argument(), Scalar(count).value(), Scalar(may_capture).value()});
  }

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
