// Compiled kernels on disk: FOLDER/IDENTITY/TARGET.COMPILER.kernel
//
// There are no locks. Files appear by atomic rename, any trouble reading one is a miss, and
// processes that race simply compile the same kernel twice.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "jit/cache_entry.hpp"

namespace jitops {

struct CacheFolder {
  std::string path;
  std::string distrust;  // why the folder is ignored, with a remedy; empty if it is used
};

// New entries go to the first. Empty if no folder is named and the user has no home.
std::vector<CacheFolder> cache_folders();

// Empty if the file is unreadable, damaged, misplaced or open to tampering.
std::optional<CacheEntry> read_entry(const std::string& path);

struct FoundEntry {
  std::string path;
  CacheEntry entry;
};

// Every intact entry of a kernel, for any target, in the order of the folders.
std::vector<FoundEntry> find_entries(const std::string& identity);

// Marks an entry as recently used.
void note_use(const FoundEntry& found);

// Throws an `unavailable` error if the entry cannot be written.
void store_entry(const CacheEntry& entry);

// For entries that the process can do without: a failure is one warning.
void store_entry_or_warn(const CacheEntry& entry);

}  // namespace jitops
