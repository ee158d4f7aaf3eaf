#include "cuda/prebuild.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/log.hpp"
#include "cuda/driver.hpp"
#include "jit/disk_cache.hpp"

namespace jitops::cuda {
namespace {

// Images often set this list for torch, which goes back further than jitops does.
std::vector<Target> targets_from_torch() {
  std::vector<Target> targets = parse_targets(os::environment("TORCH_CUDA_ARCH_LIST"), "TORCH_CUDA_ARCH_LIST");
  std::erase_if(targets, [](Target target) {
    if (target.arch < kOldestArch) warn("skipping ", target, " of TORCH_CUDA_ARCH_LIST: jitops needs sm_", kOldestArch);
    return target.arch < kOldestArch;
  });
  return targets;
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
  return compiler.target.is_ptx ? version : Version{version.major, 0};
}

}  // namespace jitops::cuda
