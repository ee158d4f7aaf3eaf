#include "cuda/target.hpp"

#include <algorithm>
#include <array>

#include "core/error.hpp"
#include "core/settings.hpp"

namespace jitops::cuda {
namespace {

struct Generation {
  std::string_view name;
  std::string_view archs;
};

// In our own lists, a name stands for the cubins that together serve its generation.
constexpr std::array<Generation, 8> kGenerations{{
    {"maxwell", "50 52"},
    {"pascal", "60 61"},
    {"volta", "70"},
    {"turing", "75"},
    {"ampere", "80 86"},
    {"ada", "89"},
    {"hopper", "90"},
    {"blackwell", "100 120"},
}};

// In TORCH_CUDA_ARCH_LIST, it means what it does to torch.utils.cpp_extension.
constexpr std::array<Generation, 15> kGenerationsOfTorch{{
    {"kepler", "35+ptx"},
    {"kepler+tesla", "37"},
    {"maxwell", "50 52+ptx"},
    {"maxwell+tegra", "53"},
    {"pascal", "60 61+ptx"},
    {"volta", "70+ptx"},
    {"volta+tegra", "72"},
    {"turing", "75+ptx"},
    {"ampere", "80 86+ptx"},
    {"ampere+tegra", "87"},
    {"ada", "89+ptx"},
    {"hopper", "90+ptx"},
    {"blackwell", "100 103 120 121+ptx"},
    {"blackwell+tegra", "110"},
    {"rubin", "107+ptx"},
}};

// Quotes count as separators because .env files and Dockerfiles often leave them in the value.
constexpr std::string_view kSeparators = " \t\r\n,;\"'";

// Tegra's numbers lie among those of other GPUs, but its cubins run on no other GPU, and no other's run on it.
constexpr std::array kTegraArchs{53, 62, 72, 87, 88, 101, 110};

bool is_tegra(int arch) { return std::ranges::find(kTegraArchs, arch) != kTegraArchs.end(); }

bool remove_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// Reads "8.6" or "86". The suffixes of 9.0a and 10.0f are dropped: the plain target serves those GPUs.
std::optional<int> parse_arch(std::string_view word) {
  if (word.ends_with('a') || word.ends_with('f')) word.remove_suffix(1);
  std::string digits(word);
  if (digits.size() >= 3 && digits[digits.size() - 2] == '.') digits.erase(digits.size() - 2, 1);
  const std::optional<int> arch = parse_number<int>(digits);
  return arch && *arch >= 10 && *arch < 1000 ? arch : std::nullopt;
}

// Returns false if the word is not a target.
bool add_targets(std::string_view word, std::vector<Target>& targets) {
  const bool also_ptx = word.ends_with("+ptx");
  if (also_ptx) word.remove_suffix(4);
  const bool only_ptx = remove_prefix(word, "compute_");
  if (!only_ptx && !remove_prefix(word, "sm_")) remove_prefix(word, "sm");
  for (const Generation& generation : kGenerations) {
    if (word == generation.name) word = generation.archs;
  }
  const auto add = [&](Target target) {
    if (std::ranges::find(targets, target) == targets.end()) targets.push_back(target);
  };
  for (const std::string_view number : split(word, " ")) {
    const std::optional<int> arch = parse_arch(number);
    if (!arch) return false;
    if (!only_ptx) add({*arch, false});
    if (only_ptx || also_ptx) add({*arch, true});
  }
  return !word.empty();
}

}  // namespace

std::string to_text(Version version) { return concat(version.major, ".", version.minor); }

std::string to_text(Target target) { return concat(target.is_ptx ? "compute_" : "sm_", target.arch); }

std::optional<Target> target_named(std::string_view name) {
  const bool is_ptx = remove_prefix(name, "compute_");
  const std::optional<int> arch = is_ptx || remove_prefix(name, "sm_") ? parse_number<int>(name) : std::nullopt;
  if (!arch) return std::nullopt;
  return Target{*arch, is_ptx};
}

std::vector<Target> parse_targets(std::string_view list, std::string_view origin) {
  std::vector<Target> targets;
  for (const std::string_view word : split(list, kSeparators)) {
    if (!add_targets(lowercase(word), targets)) {
      fail(ErrorKind::value, origin, " must list targets such as 8.6, sm_86, compute_80 or 8.0+PTX, got '", word, "'");
    }
  }
  return targets;
}

std::vector<Target> parse_targets_of_torch(std::string_view list) {
  const auto spelled_out = [](std::string_view word) {
    const std::string name = lowercase(word);
    if (name == "native") return std::string();
    const auto* found = std::ranges::find(kGenerationsOfTorch, name, &Generation::name);
    return std::string(found == kGenerationsOfTorch.end() ? word : found->archs);
  };
  return parse_targets(join(split(list, kSeparators), " ", spelled_out), "TORCH_CUDA_ARCH_LIST");
}

std::vector<Target> acceptable_targets(const Gpu& gpu) {
  if (gpu.arch < kOldestArch) {
    fail(ErrorKind::unavailable, gpu.name, " is sm_", gpu.arch, ", and jitops needs sm_", kOldestArch, " or newer");
  }
  std::vector<Target> targets{{gpu.arch, false}};
  for (int arch = gpu.arch - 1; arch / 10 == gpu.arch / 10; --arch) {
    if (!is_tegra(arch) && !is_tegra(gpu.arch)) targets.push_back({arch, false});
  }
  for (int arch = gpu.arch; arch >= kOldestArch; --arch) targets.push_back({arch, true});

  const std::vector<Target> listed = parse_targets(settings().arch, "JITOPS_ARCH");
  if (listed.empty()) return targets;
  std::erase_if(targets, [&](Target target) { return std::ranges::find(listed, target) == listed.end(); });
  if (targets.empty()) {
    fail(ErrorKind::unavailable, "no target in JITOPS_ARCH (", join(listed, ", "), ") runs on ", gpu.name, "; add sm_",
         gpu.arch, " to it, or unset it");
  }
  return targets;
}

bool driver_accepts(Version driver, Target target, Version compiler) {
  return target.is_ptx ? compiler <= driver : compiler.major <= driver.major;
}

}  // namespace jitops::cuda
