#include "cuda/loader.hpp"

#include <algorithm>
#include <map>

#include "core/error.hpp"
#include "core/log.hpp"
#include "cuda/nvrtc_search.hpp"
#include "jit/disk_cache.hpp"

namespace jitops::cuda {
namespace {

// In the default mode, loading would invalidate any capture in progress.
class RelaxedCapture {
 public:
  explicit RelaxedCapture(const Driver& driver) : driver_(driver) { driver_.cuThreadExchangeStreamCaptureMode(&mode_); }
  ~RelaxedCapture() { driver_.cuThreadExchangeStreamCaptureMode(&mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;

 private:
  const Driver& driver_;
  int mode_ = kCaptureModeRelaxed;
};

bool blames_image(Result result) {
  return result == kInvalidImage || result == kNoBinaryForGpu || result == kInvalidPtx ||
         result == kUnsupportedPtxVersion || result == kInvalidSource || result == kJitCompilerNotFound ||
         result == kJitCompilationDisabled;
}

class Loader {
 public:
  Loader(const Driver& driver, const Variant& variant, LoadedKernel& row)
      : driver_(driver), gpu_(driver.gpu(row.place)), variant_(variant), row_(row) {}

  Function run() {
    if (load_cached()) return function_;
    if (!settings().compile) {
      fail(ErrorKind::unavailable, "the cache has no ", variant_.name(), " for sm_", gpu_.arch,
           " and JITOPS_COMPILE is 0; run jitops prebuild --arch ", gpu_.arch / 10, ".", gpu_.arch % 10,
           ", adding --from with a JITOPS_RECORD file for unusual calls");
    }
    std::vector<Target> targets = acceptable_targets(gpu_);
    for (Compiler compiler = choose_compiler(gpu_);;) {
      const Program& program = look_up(compiler.target).program;
      const CacheEntry entry = compiler.nvrtc->compile(program, compiler.target);
      const Result result = load_image(program, entry);
      if (result == kSuccess) {
        store_entry_or_warn(entry);
        return function_;
      }
      std::erase(targets, compiler.target);
      // PTX is the last resort: a driver that refuses the newest has no use for older.
      const bool may_go_on = blames_image(result) && !compiler.target.is_ptx;
      const std::optional<Compiler> next = may_go_on ? find_compiler(gpu_, targets) : std::nullopt;
      if (!next) driver_.refuse(result, concat("loading ", program.name, " for ", compiler.target));
      log("the driver refused ", program.name, " for ", compiler.target, " with error ", result);
      compiler = *next;
    }
  }

 private:
  struct LookUp {
    Program program;
    std::vector<FoundEntry> entries;
  };

  const LookUp& look_up(Target target) {
    const Author* author = variant_.kernel->author();
    const int arch = author != nullptr && author->depends_on_arch() ? target.arch : gpu_.arch;
    if (const auto known = look_ups_.find(arch); known != look_ups_.end()) return known->second;
    Program program = device_program(variant_, arch);
    std::vector<FoundEntry> entries = find_entries(program.identity());
    return look_ups_.emplace(arch, LookUp{std::move(program), std::move(entries)}).first->second;
  }

  bool load_cached() {
    for (const Target target : acceptable_targets(gpu_)) {
      const LookUp* found = nullptr;
      try {
        found = &look_up(target);
      } catch (const Error& error) {
        // A source may refuse older GPUs with #error. If it refuses this one, compiling will say so.
        log("there is no ", variant_.name(), " for ", target, ": ", error.what());
        continue;
      }
      const auto loads = [&](const FoundEntry& each) { return try_entry(found->program, each, target); };
      if (std::ranges::any_of(found->entries, loads)) return true;
    }
    return false;
  }

  bool try_entry(const Program& program, const FoundEntry& found, Target target) {
    const std::optional<Version> compiler = nvrtc_version_of(found.entry);
    if (target_named(found.entry.target) != target || !compiler) return false;
    if (!driver_accepts(gpu_.driver, target, *compiler)) return false;
    const Result result = load_image(program, found.entry);
    if (blames_image(result)) {
      log("the driver refused ", found.path, " with error ", result);
      return false;
    }
    driver_.check(result, "loading " + program.name);
    note_use(found);
    return true;
  }

  // Modules are never unloaded: a CUDA graph may still refer to them.
  Result load_image(const Program& program, const CacheEntry& entry) {
    const RelaxedCapture relaxed(driver_);
    const ContextScope outlives_green_contexts(driver_, row_.place, ContextScope::Green::leave);
    std::string_view symbols = entry.symbol;
    const auto next_symbol = [&] { return std::string(take_until(symbols, ' ')); };
    Module module = nullptr;
    Result result = driver_.cuModuleLoadData(&module, entry.image.c_str());
    if (result == kSuccess) result = driver_.cuModuleGetFunction(&function_, module, next_symbol().c_str());
    if (result != kSuccess) return result;

    row_.parameters = entry.parameters;
    row_.constant_copies.clear();
    for (const VariableUse& use : program.variables) {
      const Memory own = find_variable(module, next_symbol());
      const Memory home = use.variable->settle(row_.place, own);
      if (!use.pointer.empty()) {
        write_pointer(find_variable(module, next_symbol()), home.address);
      } else if (home.address != own.address) {
        row_.constant_copies.push_back({home, own.address});
      }
    }
    return kSuccess;
  }

  [[nodiscard]] Memory find_variable(Module module, const std::string& symbol) const {
    DevicePointer address = 0;
    size_t bytes = 0;
    driver_.check(driver_.cuModuleGetGlobal_v2(&address, &bytes, module, symbol.c_str()), "finding " + symbol);
    return {memory_at(address), bytes};
  }

  // Not on the caller's stream, where a capture would record the copy and not make it.
  void write_pointer(Memory pointer, void* value) const {
    auto* const own_stream = reinterpret_cast<Stream>(kPerThreadStream);  // NOLINT(*-no-int-to-ptr)
    const DevicePointer source = address_of(static_cast<const void*>(&value));
    driver_.check(driver_.cuMemcpyAsync(address_of(pointer.address), source, sizeof value, own_stream),
                  "sharing a __device__ variable");
    driver_.check(driver_.cuStreamSynchronize(own_stream), "sharing a __device__ variable");
  }

  const Driver& driver_;
  const Gpu& gpu_;
  const Variant& variant_;
  LoadedKernel& row_;
  std::map<int, LookUp> look_ups_;
  Function function_ = nullptr;
};

}  // namespace

Function load_function(const Driver& driver, const Variant& variant, LoadedKernel& row) {
  return Loader(driver, variant, row).run();
}

}  // namespace jitops::cuda
