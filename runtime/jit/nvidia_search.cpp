#include "jit/nvidia_search.hpp"

#include <algorithm>
#include <array>
#include <mutex>

#include "core/error.hpp"
#include "core/os/files.hpp"
#include "core/os/library.hpp"
#include "core/os/process.hpp"
#include "core/os/uninterrupted.hpp"

namespace jitops {
namespace {

struct Package {
  std::string_view needed_by;  // how the names of the headers that need it start, with spaces between
  std::string_view mark;       // a header that only it has
  std::string_view name_13, name_12;
  std::string_view folder_12;  // CUDA 13's packages share one
};

constexpr std::array kPackages{
    Package{"curand", "curand_kernel.h", "nvidia-curand", "nvidia-curand-cu12", "curand"},
    Package{"cooperative_groups cub/ cuda/ curand", "cub/version.cuh", "nvidia-cuda-cccl", "nvidia-cuda-cccl-cu12",
            "cuda_cccl"},
    Package{"cooperative_groups cub/ cuda/ curand mma.h", "cooperative_groups.h", "nvidia-cuda-runtime",
            "nvidia-cuda-runtime-cu12", "cuda_runtime"},
    Package{"mma.h", "crt/mma.h", "nvidia-cuda-crt", "nvidia-cuda-nvcc-cu12", "cuda_nvcc"},
};

std::mutex guard;

std::vector<std::string>& added_roots() {
  static auto& roots = *new std::vector<std::string>;
  return roots;
}

bool needs(const Program& program, const Package& package) {
  return std::ranges::any_of(split(package.needed_by, " "), [&](std::string_view start) {
    return program.source.find(concat("\n#include <", start)) != std::string::npos;
  });
}

// Only a wheel's folder tells which CUDA it is for, so an NVRTC takes no toolkit's headers but those of its own.
std::vector<std::string> candidate_folders(const Package& package, const std::optional<NvrtcPlace>& nvrtc) {
  std::vector<std::string> roots = search_roots();
  std::vector<std::string> folders;
  if (nvrtc) {
    const std::string home = os::parent_folder(os::parent_folder(os::resolved_path(nvrtc->path).value_or(nvrtc->path)));
    folders = {home + "/include", home + "/include/cccl"};
    roots.insert(roots.begin(), home + "/../..");
  }
  for (const std::string& root : roots) {
    if (!nvrtc || nvrtc->major > 12) {
      const std::string folder = concat(root, "/nvidia/cu", nvrtc ? nvrtc->major : 13, "/include");
      folders.insert(folders.end(), {folder, folder + "/cccl"});
    }
    if (!nvrtc || nvrtc->major == 12) folders.push_back(concat(root, "/nvidia/", package.folder_12, "/include"));
    if (!nvrtc) folders.push_back(root + "/include");
  }
  return folders;
}

}  // namespace

void add_search_root(const std::string& folder) {
  const os::Uninterrupted uninterrupted;
  const std::scoped_lock lock(guard);
  added_roots().push_back(folder);
}

// pip's packages and the running environment come first: they are what the user's torch was tested with.
std::vector<std::string> search_roots() {
  const os::Uninterrupted uninterrupted;
  std::vector<std::string> roots;
  {
    const std::scoped_lock lock(guard);
    roots = added_roots();
  }
  for (const std::string& library : os::loaded_libraries()) {
    const std::string folder = os::parent_folder(library);
    if (library.find("/libnvrtc.so") != std::string::npos) roots.push_back(folder);
    if (library.ends_with("/libc10.so") || library.find("/libjitops.so") != std::string::npos) {
      roots.insert(roots.end(), {folder, folder + "/../.."});
    }
  }
  for (const char* variable : {"CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH", "LD_LIBRARY_PATH"}) {
    const std::string folders = os::environment(variable);
    for (const std::string_view folder : split(folders, ":")) roots.emplace_back(folder);
  }
  for (const std::string parent : {"/usr/local", "/opt"}) {
    for (const std::string& name : os::list_folder(parent)) {
      if (name.starts_with("cuda")) roots.push_back(concat(parent, "/", name));
    }
  }
  return roots;
}

std::vector<std::string> nvidia_include_folders(const Program& program, const std::optional<NvrtcPlace>& nvrtc) {
  std::vector<std::string> folders;
  std::vector<std::string_view> missing;
  // The emulator takes cuRAND's headers alone, and has its own in place of those that they include.
  for (const Package& package : std::span(kPackages).first(nvrtc ? kPackages.size() : 1)) {
    if (!needs(program, package)) continue;
    const std::vector<std::string> candidates = candidate_folders(package, nvrtc);
    const auto found = std::ranges::find_if(candidates, [&](const std::string& folder) {
      return os::status(concat(folder, "/", package.mark)).has_value();
    });
    if (found == candidates.end()) {
      missing.push_back(nvrtc && nvrtc->major == 12 ? package.name_12 : package.name_13);
    } else if (std::ranges::find(folders, *found) == folders.end()) {
      folders.push_back(*found);
    }
  }
  if (!missing.empty()) {
    fail(ErrorKind::unavailable, program.name,
         " uses a library of NVIDIA's whose headers are not installed; run pip install ", join(missing, " "));
  }
  return folders;
}

}  // namespace jitops
