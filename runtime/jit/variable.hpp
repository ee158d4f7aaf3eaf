// A __device__ or __constant__ variable of a user's file, which all of its kernels share.
#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <optional>

#include "core/os/uninterrupted.hpp"

namespace jitops {

struct Memory {
  void* address = nullptr;
  size_t bytes = 0;
};

// Every module that uses it has memory for it, with its first value. The first of them to load in a place is its home.
class SharedVariable {
 public:
  // Returns the home, which is `own` if there was none.
  Memory settle(int place, Memory own) {
    const os::Uninterrupted uninterrupted;
    const std::scoped_lock lock(guard_);
    return homes_.emplace(place, own).first->second;
  }

  std::optional<Memory> home(int place) {
    const os::Uninterrupted uninterrupted;
    const std::scoped_lock lock(guard_);
    const auto found = homes_.find(place);
    return found == homes_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  std::mutex guard_;
  std::map<int, Memory> homes_;
};

}  // namespace jitops
