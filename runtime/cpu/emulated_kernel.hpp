// A kernel that is loaded in the emulator, and what the emulator has to say about it.
#pragma once

#include <bitset>
#include <span>

#include "core/os/call_stack.hpp"
#include "emulator/interface.cuh"
#include "jit/program.hpp"

namespace jitops::cpu {

// A kernel that includes this reports its loads and stores.
inline constexpr std::string_view kWatchHeader = "emulator/accesses.cuh";

enum class Hazard : uint8_t { shared_race, lost_update, shared_overrun, divergent_barrier };

class EmulatedKernel {
 public:
  EmulatedKernel(Program program, const os::Library& library);

  [[nodiscard]] bool is_users() const { return !program_.user_files.empty(); }

  [[nodiscard]] bool is_watched() const { return !statics_.empty(); }
  [[nodiscard]] bool is_shared(const void* address) const;

  // " at file:line" in the user's terms, or nothing if the line is not known.
  [[nodiscard]] std::string place_of(const os::CallStack& stack) const;
  [[nodiscard]] std::string place_of(const kernels::emulator::Site& site) const;

  // A kernel gets one warning of each kind.
  [[nodiscard]] bool has_warned_of(Hazard hazard) const { return warned_[static_cast<size_t>(hazard)]; }
  void warn_of(Hazard hazard, std::string_view problem);

  const kernels::emulator::ThreadEntry entry;
  const std::span<char> dynamic_shared;  // empty unless it has an `extern __shared__` array

 private:
  Program program_;
  os::Library library_;
  std::span<const char> statics_;
  std::vector<std::span<const char>> device_variables_;  // statics that are global memory
  std::bitset<4> warned_;
};

}  // namespace jitops::cpu
