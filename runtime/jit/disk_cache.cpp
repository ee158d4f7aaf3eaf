#include "jit/disk_cache.hpp"

#include <system_error>

#include "core/error.hpp"
#include "core/log.hpp"
#include "core/os/files.hpp"
#include "jit/cache_upkeep.hpp"

namespace jitops {
namespace {

constexpr uint64_t kLargestEntry = uint64_t{256} << 20;

WarnOnce warn_about_cache;

// Cached code gets executed, so whoever can write to a folder can run code in this process.
CacheFolder assess(const std::string& path, bool must_be_own) {
  const std::optional<os::FileStatus> status = os::status(path);
  if (status && status->anyone_may_write) {
    return {path, concat("anyone may write to ", path, "; run chmod o-w on it, or set JITOPS_CACHE_DIR")};
  }
  if (status && must_be_own && !status->owned_by_user) {
    return {path, concat(path, " belongs to another user; name it in JITOPS_CACHE_DIR to trust it")};
  }
  return {path, {}};
}

}  // namespace

std::vector<CacheFolder> cache_folders() {
  std::vector<CacheFolder> folders;
  for (const std::string& path : settings().cache_folders) folders.push_back(assess(path, false));
  if (const std::string home = os::user_cache_folder(); folders.empty() && !home.empty()) {
    folders.push_back(assess(home + "/jitops", true));
  }
  return folders;
}

std::optional<CacheEntry> read_entry(const std::string& path) {
  for (const std::string& part : {path, os::parent_folder(path)}) {
    const std::optional<os::FileStatus> status = os::status(part);
    if (!status || status->anyone_may_write) return std::nullopt;
  }
  const std::optional<std::string> bytes = os::read_file(path, kLargestEntry);
  std::optional<CacheEntry> entry = bytes ? CacheEntry::decode(*bytes) : std::nullopt;
  if (!entry || !path.ends_with(concat("/", entry->identity, "/", entry->file_name()))) return std::nullopt;
  return entry;
}

std::vector<FoundEntry> find_entries(const std::string& identity) {
  std::vector<FoundEntry> found;
  for (const CacheFolder& folder : cache_folders()) {
    if (!folder.distrust.empty()) {
      warn_about_cache("ignoring a cache folder: ", folder.distrust);
      continue;
    }
    for (const std::string& name : os::list_folder(concat(folder.path, "/", identity))) {
      if (!name.ends_with(kEntrySuffix)) continue;
      std::string path = concat(folder.path, "/", identity, "/", name);
      if (std::optional<CacheEntry> entry = read_entry(path)) {
        found.push_back({std::move(path), std::move(*entry)});
      } else {
        log("ignoring the unusable entry ", path);
      }
    }
  }
  return found;
}

void note_use(const FoundEntry& found) {
  os::touch(found.path);
  log("cache hit: ", found.entry.kernel, " for ", found.entry.target);
}

void store_entry(const CacheEntry& entry) {
  const std::vector<CacheFolder> folders = cache_folders();
  if (folders.empty()) fail(ErrorKind::unavailable, "there is no cache folder; set JITOPS_CACHE_DIR or HOME");
  const CacheFolder& folder = folders.front();
  if (!folder.distrust.empty()) fail(ErrorKind::unavailable, "cannot use the cache: ", folder.distrust);

  const std::string bytes = entry.encode();
  try {
    os::make_folders(concat(folder.path, "/", entry.identity));
    os::write_atomically(concat(folder.path, "/", entry.identity, "/", entry.file_name()), bytes);
  } catch (const std::system_error& error) {
    fail(ErrorKind::unavailable, "cannot write to the cache (", error.what(),
         "); set JITOPS_CACHE_DIR to a folder that can be written");
  }
  enforce_cache_limit(folder.path, bytes.size());
}

void store_entry_or_warn(const CacheEntry& entry) {
  try {
    store_entry(entry);
  } catch (const Error& error) {
    warn_about_cache(error.what(), ". Until then, every process compiles its own kernels");
  }
}

}  // namespace jitops
