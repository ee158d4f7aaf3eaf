#include "jit/cache_upkeep.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>

#include "core/log.hpp"
#include "core/os/files.hpp"
#include "jit/disk_cache.hpp"
#include "jit/hash.hpp"

namespace jitops {
namespace {

bool is_abandoned(const CacheFile& file) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return file.is_temporary && now - std::chrono::nanoseconds(file.last_used_ns) > std::chrono::hours(1);
}

bool is_prebuilt(const CacheFile& file) {
  const std::optional<CacheEntry> entry = file.is_temporary ? std::nullopt : read_entry(file.path);
  return entry && entry->prebuilt;
}

uint64_t bytes_of(const std::vector<CacheFile>& files) {
  uint64_t total = 0;
  for (const CacheFile& file : files) total += file.bytes;
  return total;
}

// Returns the bytes that remain and count against the limit.
uint64_t trim(const std::string& folder, uint64_t limit) {
  std::vector<CacheFile> files = list_cache_files(folder);
  // Prebuilt entries are never evicted, so if they counted they could leave no room for any other. Telling them
  // apart means reading every entry, which can wait until the folder is full.
  if (bytes_of(files) > limit) std::erase_if(files, is_prebuilt);
  std::ranges::sort(files, {}, &CacheFile::last_used_ns);
  uint64_t total = bytes_of(files);
  for (const CacheFile& file : files) {
    if ((is_abandoned(file) || (total > limit && !file.is_temporary)) && remove_cache_file(file)) {
      log("evicted ", file.path);
      total -= file.bytes;
    }
  }
  return total;
}

}  // namespace

std::vector<CacheFile> list_cache_files(const std::string& folder) {
  std::vector<CacheFile> files;
  for (const std::string& identity : os::list_folder(folder)) {
    if (!looks_like_hash(identity)) continue;
    for (const std::string& name : os::list_folder(concat(folder, "/", identity))) {
      const bool is_temporary = name.ends_with(os::kTemporarySuffix) && name.find(kEntrySuffix) != std::string::npos;
      if (!is_temporary && !name.ends_with(kEntrySuffix)) continue;
      std::string path = concat(folder, "/", identity, "/", name);
      if (const auto status = os::status(path)) {
        files.push_back({std::move(path), status->bytes, status->modified_ns, is_temporary});
      }
    }
  }
  return files;
}

void enforce_cache_limit(const std::string& folder, uint64_t added_bytes) {
  // Walking a large cache takes longer than a compile, so a process does it on its first write and
  // then only when its own writes have used up the room that it found.
  static std::atomic<int64_t> room = 0;
  room -= static_cast<int64_t>(added_bytes);
  if (room >= 0) return;
  const uint64_t limit = settings().cache_limit;
  room = static_cast<int64_t>(limit) - static_cast<int64_t>(trim(folder, limit));
}

bool remove_cache_file(const CacheFile& file) {
  if (!os::remove(file.path)) return false;
  os::remove(os::parent_folder(file.path));
  return true;
}

}  // namespace jitops
