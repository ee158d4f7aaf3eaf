#include "cuda/prebuild.hpp"

#include <algorithm>
#include <functional>

#include "core/error.hpp"
#include "core/log.hpp"
#include "cuda/driver.hpp"
#include "jit/disk_cache.hpp"

namespace jitops::cuda {
namespace {

bool any_nvrtc_knows(Target target) {
  return std::ranges::any_of(all_nvrtcs(), [&](const Nvrtc* nvrtc) { return nvrtc->supports(target); });
}

// Images often set this list for torch, whose builds cover more GPUs than jitops or one NVRTC does.
std::vector<Target> targets_from_torch() {
  std::vector<Target> targets = parse_targets_of_torch(os::environment("TORCH_CUDA_ARCH_LIST"));
  const auto skip = [&](const auto& is_unusable, const std::string& reason) {
    std::erase_if(targets, [&](Target target) {
      if (!is_unusable(target)) return false;
      warn("skipping ", target, " of TORCH_CUDA_ARCH_LIST: ", reason);
      return true;
    });
  };
  skip([](Target target) { return target.arch < kOldestArch; }, concat("jitops needs sm_", kOldestArch));
  if (std::ranges::any_of(targets, any_nvrtc_knows)) skip(std::not_fn(any_nvrtc_knows), "no installed NVRTC knows it");
  return targets;
}

// The release that brought an architecture. No earlier driver runs its GPUs.
Version first_cuda_for(int arch) {
  if (arch == 107) return {13, 4};
  if (arch == 88 || arch == 110) return {13, 0};
  if (arch == 103 || arch == 121) return {12, 9};
  return arch >= 100 ? Version{12, 8} : Version{12, 0};
}

std::vector<Target> targets_of_gpus() {
  std::vector<Gpu> gpus;
  try {
    gpus = Driver::get().gpus();
  } catch (const Error&) {
    fail(ErrorKind::value, "there is no GPU here to take a target from; name one, as in --arch 9.0");
  }
  std::vector<Target> targets;
  for (const Gpu& gpu : gpus) {
    const Target target = choose_compiler(gpu).target;
    if (std::ranges::find(targets, target) == targets.end()) targets.push_back(target);
  }
  return targets;
}

std::vector<Target> prebuild_targets(std::string_view arch_list) {
  std::vector<Target> targets = parse_targets(arch_list, "--arch");
  if (targets.empty()) targets = parse_targets(settings().arch, "JITOPS_ARCH");
  if (targets.empty()) targets = targets_from_torch();
  return targets.empty() ? targets_of_gpus() : targets;
}

}  // namespace

std::vector<Compiler> prebuild_compilers(std::string_view arch_list) {
  const std::vector<Target> targets = prebuild_targets(arch_list);
  const std::vector<const Nvrtc*> installed = all_nvrtcs();
  std::vector<Compiler> compilers;
  for (const Target target : targets) {
    if (target.arch < kOldestArch) fail(ErrorKind::value, "jitops needs sm_", kOldestArch, " or newer, got ", target);
    if (installed.empty()) fail(ErrorKind::unavailable, "no NVRTC was found; ", install_advice(target.arch, 13));
    std::vector<int> majors;
    for (const Nvrtc* nvrtc : installed) {
      if (!nvrtc->supports(target) || std::ranges::find(majors, nvrtc->version().major) != majors.end()) continue;
      majors.push_back(nvrtc->version().major);
      compilers.push_back({nvrtc, target});
    }
    if (majors.empty()) {
      fail(ErrorKind::unavailable, "no installed NVRTC knows ", target, "; check the number, or ",
           install_advice(target.arch, 13));
    }
  }
  return compilers;
}

bool prebuild(const Variant& variant, const Compiler& compiler) {
  const Program program = device_program(variant, compiler.target.arch);
  for (FoundEntry& found : find_entries(program.identity())) {
    const std::optional<Version> version = nvrtc_version_of(found.entry);
    if (target_named(found.entry.target) != compiler.target || !version) continue;
    const Version wanted = compiler.nvrtc->version();
    if (version->major != wanted.major || !driver_accepts(wanted, compiler.target, *version)) continue;
    // A copy goes to the first folder whichever one held it, so that the first is complete by itself.
    if (!found.entry.prebuilt || !found.path.starts_with(cache_folders().front().path + "/")) {
      found.entry.prebuilt = true;
      store_entry(found.entry);
    }
    return false;
  }
  CacheEntry entry = compiler.nvrtc->compile(program, compiler.target);
  entry.prebuilt = true;
  store_entry(entry);
  return true;
}

Version oldest_driver(const Compiler& compiler) {
  const Version version = compiler.nvrtc->version();
  return compiler.target.is_ptx ? version : std::max(Version{version.major, 0}, first_cuda_for(compiler.target.arch));
}

}  // namespace jitops::cuda
