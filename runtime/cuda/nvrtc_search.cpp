#include "cuda/nvrtc_search.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <mutex>

#include "core/error.hpp"
#include "core/log.hpp"
#include "core/os/files.hpp"
#include "core/os/uninterrupted.hpp"
#include "jit/nvidia_search.hpp"

namespace jitops::cuda {
namespace {

constexpr std::array kMajors{13, 12};
constexpr int kOldestArchOfNvrtc13 = 75;

struct Search {
  std::recursive_mutex mutex;
  std::map<std::string, std::unique_ptr<Nvrtc>> opened;  // null where opening failed
};

Search& search() {
  static Search& state = *new Search;
  return state;
}

// libtorch's archives put a hash in the name, as in libnvrtc-b51b459d.so.12.
bool is_renamed(std::string_view file, std::string_view name) {
  return file.starts_with("libnvrtc-") && !file.starts_with("libnvrtc-builtins") &&
         file.ends_with(name.substr(name.find('.')));
}

std::vector<std::string> candidate_files(int newest_major) {
  if (!settings().nvrtc.empty()) return {settings().nvrtc};
  std::vector<std::string> names;
  for (const int major : kMajors) {
    if (major <= newest_major) names.push_back(concat("libnvrtc.so.", major));
  }
  std::vector<std::string> files;
  for (const std::string& root : search_roots()) {
    for (const char* folder : {"/nvidia/cu13/lib/", "/nvidia/cuda_nvrtc/lib/", "/lib64/", "/lib/", "/"}) {
      for (const std::string& name : names) {
        if (const auto file = os::resolved_path(concat(root, folder, name))) files.push_back(*file);
      }
    }
    for (const std::string& file : os::list_folder(root)) {
      const auto stands_for = [&](const std::string& name) { return is_renamed(file, name); };
      if (std::ranges::any_of(names, stands_for)) files.push_back(concat(root, "/", file));
    }
  }
  // Last, whatever the system's loader knows by these names.
  files.insert(files.end(), names.begin(), names.end());
  return files;
}

const Nvrtc* open(const std::string& file) {
  const auto [place, is_new] = search().opened.try_emplace(file);
  try {
    if (is_new) place->second = std::make_unique<Nvrtc>(file);
  } catch (const Error& error) {
    if (file == settings().nvrtc) {
      search().opened.erase(place);
      fail(ErrorKind::unavailable, "JITOPS_NVRTC must name an NVRTC library, such as libnvrtc.so.12: ", error.what());
    }
    if (file.starts_with('/')) log("skipping an NVRTC: ", error.what());
  }
  return place->second.get();
}

// Opens the installed libraries one by one, most likely first, until `visit` returns true. Those whose
// name shows a major version above `newest_major` are left closed.
void visit_nvrtcs(int newest_major, const std::function<bool(const Nvrtc&)>& visit) {
  const os::Uninterrupted uninterrupted;
  const std::scoped_lock lock(search().mutex);
  std::vector<std::string> seen;
  for (const std::string& file : candidate_files(newest_major)) {
    const Nvrtc* nvrtc = open(file);
    if (nvrtc == nullptr || std::ranges::find(seen, nvrtc->path()) != seen.end()) continue;
    seen.push_back(nvrtc->path());
    if (visit(*nvrtc)) return;
  }
}

std::string describe(const Nvrtc* nvrtc) {
  return concat("NVRTC ", nvrtc->version(), " for sm_", nvrtc->archs().front(), " to sm_", nvrtc->archs().back());
}

}  // namespace

std::vector<const Nvrtc*> all_nvrtcs() {
  std::vector<const Nvrtc*> found;
  visit_nvrtcs(std::numeric_limits<int>::max(), [&](const Nvrtc& nvrtc) {
    found.push_back(&nvrtc);
    return false;
  });
  return found;
}

std::optional<Compiler> find_compiler(const Gpu& gpu, const std::vector<Target>& targets) {
  const Nvrtc* chosen = nullptr;
  size_t best = targets.size();
  visit_nvrtcs(gpu.driver.major, [&](const Nvrtc& nvrtc) {
    for (size_t rank = 0; rank < best; ++rank) {
      if (nvrtc.supports(targets[rank]) && driver_accepts(gpu.driver, targets[rank], nvrtc.version())) {
        chosen = &nvrtc;
        best = rank;
      }
    }
    return best == 0;
  });
  if (chosen == nullptr) return std::nullopt;
  return Compiler{chosen, targets[best]};
}

Compiler choose_compiler(const Gpu& gpu) {
  const std::vector<Target> targets = acceptable_targets(gpu);
  if (const std::optional<Compiler> compiler = find_compiler(gpu, targets)) return *compiler;

  const std::vector<const Nvrtc*> found = all_nvrtcs();
  fail(ErrorKind::unavailable, "no NVRTC can compile ", targets[0], " for ", gpu.name, " with a CUDA ", gpu.driver,
       " driver (found ", found.empty() ? "none" : join(found, ", ", describe), "); ",
       install_advice(targets[0].arch, gpu.driver.major));
}

std::string install_advice(int arch, int driver_major) {
  const bool needs_12 = arch < kOldestArchOfNvrtc13 || driver_major < 13;
  return concat("run pip install --upgrade ", needs_12 ? "nvidia-cuda-nvrtc-cu12" : "nvidia-cuda-nvrtc",
                settings().nvrtc.empty() ? "" : " and unset JITOPS_NVRTC");
}

}  // namespace jitops::cuda
