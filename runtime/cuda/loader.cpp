#include "cuda/loader.hpp"

#include "core/error.hpp"
#include "core/log.hpp"
#include "cuda/nvrtc_search.hpp"
#include "jit/disk_cache.hpp"

namespace jitops::cuda {
namespace {

// Modules are never unloaded: a CUDA graph may still refer to them.
Result load_image(const Driver& driver, const CacheEntry& entry, Function& function) {
  // In the default mode, loading would invalidate any capture in progress.
  int mode = kCaptureModeRelaxed;
  driver.cuThreadExchangeStreamCaptureMode(&mode);
  Module module = nullptr;
  Result result = driver.cuModuleLoadData(&module, entry.image.c_str());
  if (result == kSuccess) result = driver.cuModuleGetFunction(&function, module, entry.symbol.c_str());
  driver.cuThreadExchangeStreamCaptureMode(&mode);
  return result;
}

bool blames_image(Result result) {
  return result == kInvalidImage || result == kNoBinaryForGpu || result == kInvalidPtx ||
         result == kUnsupportedPtxVersion;
}

std::optional<LoadedFunction> load_cached(const Driver& driver, const Gpu& gpu, const Program& program) {
  const std::vector<FoundEntry> entries = find_entries(program.identity());
  for (const Target target : acceptable_targets(gpu)) {
    for (const FoundEntry& found : entries) {
      const std::optional<Version> compiler = nvrtc_version_of(found.entry);
      if (target_named(found.entry.target) != target || !compiler) continue;
      if (!driver_accepts(gpu.driver, target, *compiler)) continue;
      Function function = nullptr;
      const Result result = load_image(driver, found.entry, function);
      if (blames_image(result)) {
        log("the driver refused ", found.path, " with error ", result);
        continue;
      }
      driver.check(result, "loading " + program.name);
      note_use(found);
      return LoadedFunction{function, found.entry.parameters};
    }
  }
  return std::nullopt;
}

}  // namespace

LoadedFunction load_function(const Driver& driver, const Gpu& gpu, const Program& program) {
  if (std::optional<LoadedFunction> cached = load_cached(driver, gpu, program)) return std::move(*cached);
  if (!settings().compile) {
    fail(ErrorKind::unavailable, "the cache has no ", program.name, " for sm_", gpu.arch, " and JITOPS_COMPILE is 0; ",
         "run jitops prebuild --arch ", gpu.arch / 10, ".", gpu.arch % 10,
         ", adding --from with a JITOPS_RECORD file for unusual calls");
  }
  const Compiler compiler = choose_compiler(gpu);
  const CacheEntry entry = compiler.nvrtc->compile(program, compiler.target);
  store_entry_or_warn(entry);
  // From memory: on a network filesystem, the file may not be visible even to its writer.
  Function function = nullptr;
  driver.check(load_image(driver, entry, function), "loading " + program.name);
  return {function, entry.parameters};
}

}  // namespace jitops::cuda
