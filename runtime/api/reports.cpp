// What the Python package asks about the process, the machine and the cache.
#include "api/boundary.hpp"
#include "api/private.h"
#include "core/error.hpp"
#include "core/os/files.hpp"
#include "core/settings.hpp"
#include "cuda/driver.hpp"
#include "cuda/nvrtc_search.hpp"
#include "dispatch/candidates.hpp"
#include "extension/gpu.hpp"
#include "jit/cache_upkeep.hpp"
#include "jit/disk_cache.hpp"
#include "jit/host_compiler.hpp"
#include "jit/nvidia_search.hpp"
#include "specialiser/background.hpp"
#include "specialiser/specialiser.hpp"

namespace jitops::api {
namespace {

// A part that fails reports its error, which holds the remedy, and the other parts still appear.
template <class Describe>
Json or_problem(const Describe& describe) {
  try {
    return describe();
  } catch (const Error& error) {
    return Json::object({{"problem", error.what()}});
  }
}

Json describe_gpu(const cuda::Gpu& gpu) {
  const auto describe_compiler = [&] {
    const cuda::Compiler compiler = cuda::choose_compiler(gpu);
    return Json::object({{"target", to_text(compiler.target)}, {"nvrtc", to_text(compiler.nvrtc->version())}});
  };
  return Json::object({
      {"name", gpu.name},
      {"arch", concat("sm_", gpu.arch)},
      {"multiprocessors", gpu.multiprocessors},
      {"compiler", or_problem(describe_compiler)},
  });
}

Json describe_driver() {
  const cuda::Driver& driver = cuda::Driver::get();
  return Json::object({
      {"path", driver.path()},
      {"cuda", to_text(driver.version())},
      {"gpus", Json::array(driver.gpus(), describe_gpu)},
  });
}

Json describe_nvrtcs() {
  const std::vector<const cuda::Nvrtc*> found = cuda::all_nvrtcs();
  if (found.empty()) {
    fail(ErrorKind::unavailable, "no NVRTC was found, so only prebuilt kernels can run on a GPU; run pip install ",
         "nvidia-cuda-nvrtc-cu12, which suits every driver from 525");
  }
  const auto describe = [](const cuda::Nvrtc* nvrtc) {
    return Json::object({
        {"path", nvrtc->path()},
        {"version", to_text(nvrtc->version())},
        {"oldest_target", concat("sm_", nvrtc->archs().front())},
        {"newest_target", concat("sm_", nvrtc->archs().back())},
    });
  };
  return Json::object({{"libraries", Json::array(found, describe)}});
}

Json describe_file(const CacheFile& file) {
  const std::optional<CacheEntry> entry = read_entry(file.path);
  if (!entry) return Json::object({{"path", file.path}, {"bytes", file.bytes}});
  return Json::object({
      {"kernel", entry->kernel},
      {"target", entry->target},
      {"path", file.path},
      {"compiler", entry->compiler},
      {"prebuilt", entry->prebuilt},
      {"bytes", file.bytes},
  });
}

// A folder that does not exist yet can be written if its nearest ancestor can.
bool can_write_to(std::string folder) {
  while (!os::status(folder) && os::parent_folder(folder) != folder) folder = os::parent_folder(folder);
  const std::optional<os::FileStatus> status = os::status(folder);
  return status && status->is_folder && os::may_write(folder);
}

Json describe_folder(const CacheFolder& folder) {
  std::vector<CacheFile> files = list_cache_files(folder.path);
  std::erase_if(files, [](const CacheFile& file) { return file.is_temporary; });
  return Json::object({
      {"path", folder.path},
      {"writable", can_write_to(folder.path)},
      {"problem", folder.distrust.empty() ? Json() : Json(folder.distrust)},
      {"files", Json::array(files, describe_file)},
  });
}

Json build_folder() {
  const std::vector<CacheFolder> folders = cache_folders();
  return folders.empty() || !folders.front().distrust.empty() ? Json() : Json(folders.front().path + "/extensions");
}

Json report(std::string_view topic) {
  if (topic == "extension_launches") return extension::launch_count.load();
  if (topic == "specialiser") {
    return Json::object({{"jobs", specialiser::background_jobs()},
                         {"variants", specialiser::variant_count.load()},
                         {"launches", specialiser::specialised_launch_count.load()}});
  }
  if (topic == "host_compiler") return Json::array(host_compiler(), std::identity());
  if (topic == "build_folder") return build_folder();
  if (topic == "zig") {
    return Json::object({
        {"is_installed", !packaged_compiler().empty()},
        {"is_chosen", is_zig(host_compiler())},
        {"cache", zig_cache_folder()},
    });
  }
  if (topic == "operators")
    return Json::array(builtin_operators(), [](const Operator& op) { return op.signature.name; });
  if (topic == "kernels") return loaded_kernel_count.load();
  if (topic == "machine") {
    return Json::object({
        {"compile", settings().compile},
        {"driver", or_problem(describe_driver)},
        {"nvrtc", or_problem(describe_nvrtcs)},
    });
  }
  if (topic == "cache") {
    return Json::object(
        {{"limit", settings().cache_limit}, {"folders", Json::array(cache_folders(), describe_folder)}});
  }
  fail(ErrorKind::value, "there is no report on ", topic);
}

// Later folders are often a team's, so only the first is ours to change.
Json clear_cache() {
  int removed = 0;
  std::vector<std::string> stuck;
  const std::vector<CacheFolder> folders = cache_folders();
  for (const CacheFile& file : folders.empty() ? std::vector<CacheFile>() : list_cache_files(folders[0].path)) {
    if (remove_cache_file(file)) {
      ++removed;
    } else {
      stuck.push_back(file.path);
    }
  }
  return Json::object(
      {{"removed", removed}, {"stuck", Json::array(stuck, [](const std::string& path) { return path; })}});
}

}  // namespace
}  // namespace jitops::api

using namespace jitops;

jitops_status jitops_private_add_search_root(const char* folder) {
  return api::guarded({}, [&] { add_search_root(folder); });
}

jitops_status jitops_private_report(const char* topic, const char** json) {
  return api::guarded({}, [&] { *json = api::reply(api::report(topic)); });
}

jitops_status jitops_private_watch_choices(const char* preferred, const char** json) {
  return api::guarded({}, [&] {
    const auto noted = watch_choices(preferred != nullptr ? std::optional<std::string>(preferred) : std::nullopt);
    *json = api::reply(Json::array(noted, [](const auto& each) {
      const auto& [topic, choice] = each;
      return Json::object(
          {{"topic", topic}, {"chosen", choice.chosen}, {"serving", Json::array(choice.serving, std::identity())}});
    }));
  });
}

jitops_status jitops_private_clear_cache(const char** json) {
  return api::guarded({}, [&] { *json = api::reply(api::clear_cache()); });
}
