// Files. Reads report failure as an empty result, writes by throwing std::system_error.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jitops::os {

struct FileStatus {
  bool is_folder;
  bool owned_by_user;
  bool anyone_may_write;
  uint64_t bytes;
  int64_t modified_ns;
};

std::optional<FileStatus> status(const std::string& path);
bool may_write(const std::string& path);

// At most `limit` bytes of a regular file. Anything else, such as a pipe that could block, is a failure.
std::optional<std::string> read_file(const std::string& path, uint64_t limit = std::numeric_limits<uint64_t>::max());

// The names in a folder, sorted.
std::vector<std::string> list_folder(const std::string& path);

std::string absolute_path(const std::string& path);
std::optional<std::string> resolved_path(const std::string& path);
std::string parent_folder(const std::string& path);

void make_folders(const std::string& path);

inline constexpr std::string_view kTemporarySuffix = ".tmp";

// Readers see the old file or the whole new one. A killed writer leaves a file with that suffix.
void write_atomically(const std::string& path, std::string_view contents);

// One write, so that lines from several processes do not interleave.
void append_to_file(const std::string& path, std::string_view contents);

// These are best effort. A folder is removed only if it is empty.
void touch(const std::string& path);
bool remove(const std::string& path);

// A private folder that disappears with its contents.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace jitops::os
