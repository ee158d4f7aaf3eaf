// Targets, and which compiled images a GPU and its driver can run.
#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jitops::cuda {

inline constexpr int kOldestArch = 60;

// A CUDA release, as the driver and NVRTC report theirs.
struct Version {
  int major = 0;
  int minor = 0;

  auto operator<=>(const Version&) const = default;
};

struct Target {
  int arch = 0;  // 86 for compute capability 8.6
  bool is_ptx = false;

  bool operator==(const Target&) const = default;
};

std::string to_text(Version version);
std::string to_text(Target target);

// Reads the spelling that to_text() writes.
std::optional<Target> target_named(std::string_view name);

// Reads "8.6", "86", "sm_86", "compute_80", "8.0+PTX" or "Hopper", separated by spaces, commas or
// semicolons. `origin` names the list in errors.
std::vector<Target> parse_targets(std::string_view list, std::string_view origin);

// The same for the value of TORCH_CUDA_ARCH_LIST, whose names are torch's. "native" gives no target.
std::vector<Target> parse_targets_of_torch(std::string_view list);

struct Gpu {
  std::string name;
  int arch = 0;
  int multiprocessors = 0;
  int cache_bytes = 0;
  int shared_bytes = 0;  // the most that a block can have
  Version driver;
};

// The targets that this GPU may use, best first: its own cubin, older cubins of its generation unless
// either is for Tegra, then PTX. JITOPS_ARCH narrows the list, and it is an error if nothing remains.
std::vector<Target> acceptable_targets(const Gpu& gpu);

// A driver loads cubins from any compiler of its major version or older, but no PTX newer than itself.
bool driver_accepts(Version driver, Target target, Version compiler);

}  // namespace jitops::cuda
