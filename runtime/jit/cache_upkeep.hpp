// Listing, trimming and clearing a cache folder. Only files named as the cache names them are ever
// touched, so a mistaken JITOPS_CACHE_DIR costs nobody their data.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace jitops {

struct CacheFile {
  std::string path;
  uint64_t bytes;
  int64_t last_used_ns;
  bool is_temporary;  // being written, or left by a writer that was killed
};

std::vector<CacheFile> list_cache_files(const std::string& folder);

// Call after adding a file. Removes the least recently used entries, but never a prebuilt one.
void enforce_cache_limit(const std::string& folder, uint64_t added_bytes);

// Removes the file, and its folder if that is then empty.
bool remove_cache_file(const CacheFile& file);

}  // namespace jitops
