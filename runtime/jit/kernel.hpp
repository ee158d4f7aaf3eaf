// Kernels, their variants, and the table of those already loaded.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "core/dtype.hpp"
#include "core/os/uninterrupted.hpp"
#include "jit/variable.hpp"

namespace jitops {

// A template argument of a kernel.
struct Constant {
  enum class Kind : uint8_t { absent, dtype, integer, real, boolean };

  constexpr Constant() = default;
  constexpr Constant(Dtype dtype) : kind(Kind::dtype), value(static_cast<int>(dtype)) {}
  constexpr Constant(int number) : kind(Kind::integer), value(number) {}
  constexpr Constant(int64_t number) : kind(Kind::integer), value(number) {}
  constexpr Constant(double number) : kind(Kind::real), value(std::bit_cast<int64_t>(number)) {}
  constexpr Constant(bool truth) : kind(Kind::boolean), value(truth ? 1 : 0) {}
  bool operator==(const Constant&) const = default;

  // As C++ spells it.
  [[nodiscard]] std::string text() const;

  Kind kind = Kind::absent;
  int64_t value = 0;
};

using Constants = std::array<Constant, 14>;

// A module's own copy of constant memory that the host writes elsewhere.
struct ConstantCopy {
  Memory home;
  void* copy;
};

namespace specialiser {
class Watch;
}

// One variant in one place. Rows are never removed, so readers need no lock.
struct LoadedKernel {
  LoadedKernel(const Constants& arguments, int where) : constants(arguments), place(where) {}

  Constants constants;
  int place;
  LoadedKernel* next = nullptr;
  std::atomic<void*> entry = nullptr;
  std::vector<uint32_t>
      parameters;  // of a foreign entry point, as authoring/parameters.cuh codes them; set before `entry`
  std::vector<ConstantCopy> constant_copies;  // likewise
  std::atomic<bool> unavailable = false;
  std::atomic<int> shared_room = -1;  // the most dynamic shared memory, once the kernel has been allowed it
  std::atomic<int> most_threads = 0;  // in a block, once the driver has been asked
  std::atomic<specialiser::Watch*> watch = nullptr;
  std::mutex loading;
};

class Kernel;
class Author;

// A kernel with its template arguments.
struct Variant {
  Kernel* kernel;
  Constants constants;

  // As C++ spells it: roi_align::Forward<float, float>
  [[nodiscard]] std::string name() const;
  bool operator==(const Variant&) const = default;
};

// A struct template in kernels_src/, as docs/contributing/architecture.md describes it, or a user's kernel.
class Kernel {
 public:
  constexpr Kernel(std::string_view file, std::string_view type) : file_(file), type_(type) {}
  Kernel(const Author& author, std::string_view name) : type_(name), author_(&author) {}

  template <class... Arguments>
  Variant operator()(Arguments... arguments) {
    return {this, {Constant(arguments)...}};
  }

  [[nodiscard]] std::string_view file() const { return file_; }
  [[nodiscard]] std::string_view type() const { return type_; }
  [[nodiscard]] const Author* author() const { return author_; }

  // `place` is a device's index, or any other number that a backend keeps to itself.
  LoadedKernel& row(const Constants& constants, int place);

 private:
  std::string_view file_;
  std::string_view type_;
  const Author* author_ = nullptr;
  std::atomic<LoadedKernel*> rows_ = nullptr;
};

// How many this process has loaded.
inline std::atomic<int64_t> loaded_kernel_count = 0;

// Returns the row's entry point. Of the threads that find none, one calls `load` and the rest wait.
template <class Load>
void* load_once(LoadedKernel& row, const Load& load) {
  if (void* entry = row.entry.load(std::memory_order_acquire)) return entry;
  const os::Uninterrupted uninterrupted;
  const std::scoped_lock lock(row.loading);
  if (row.entry == nullptr) {
    row.entry = load();
    ++loaded_kernel_count;
  }
  return row.entry;
}

}  // namespace jitops
