#include "core/os/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <random>
#include <system_error>

#include "core/text.hpp"

namespace jitops::os {
namespace {

namespace fs = std::filesystem;

// The umask narrows these. They stop short of "anyone may write", which the cache would distrust.
constexpr mode_t kFolderMode = 0775;
constexpr mode_t kFileMode = 0664;

[[noreturn]] void fail_on(const std::string& path, int code = errno) {
  throw std::system_error(code, std::generic_category(), path);
}

// Returns 0 or an error number. A full quota may show only when the file is closed.
int write_and_close(int file, std::string_view contents) {
  int error = 0;
  while (!contents.empty() && error == 0) {
    const ssize_t written = ::write(file, contents.data(), contents.size());
    if (written >= 0) {
      contents.remove_prefix(written);
    } else if (errno != EINTR) {
      error = errno;
    }
  }
  return ::close(file) != 0 && error == 0 ? errno : error;
}

std::optional<std::string> read_open_file(int file, uint64_t limit) {
  struct stat facts{};
  if (::fstat(file, &facts) != 0 || !S_ISREG(facts.st_mode)) return std::nullopt;
  std::string contents(std::min<uint64_t>(facts.st_size, limit), '\0');
  for (size_t filled = 0; filled < contents.size();) {
    const ssize_t count = ::read(file, contents.data() + filled, contents.size() - filled);
    if (count > 0) {
      filled += count;
    } else if (count == 0 || errno != EINTR) {
      return std::nullopt;
    }
  }
  return contents;
}

}  // namespace

std::optional<FileStatus> status(const std::string& path) {
  struct stat facts{};
  if (::stat(path.c_str(), &facts) != 0) return std::nullopt;
  return FileStatus{
      .is_folder = S_ISDIR(facts.st_mode),
      .owned_by_user = facts.st_uid == ::geteuid(),
      .anyone_may_write = (facts.st_mode & S_IWOTH) != 0,
      .bytes = static_cast<uint64_t>(facts.st_size),
      .modified_ns = (facts.st_mtim.tv_sec * 1'000'000'000) + facts.st_mtim.tv_nsec,
  };
}

bool may_write(const std::string& path) { return ::access(path.c_str(), W_OK) == 0; }

std::optional<std::string> read_file(const std::string& path, uint64_t limit) {
  const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return std::nullopt;
  std::optional<std::string> contents = read_open_file(file, limit);
  ::close(file);
  return contents;
}

std::vector<std::string> list_folder(const std::string& path) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(path, error); !error && entry != fs::directory_iterator(); entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  std::ranges::sort(names);
  return names;
}

std::string absolute_path(const std::string& path) {
  std::error_code error;
  const fs::path absolute = fs::absolute(path, error);
  return error ? path : absolute.string();
}

std::optional<std::string> resolved_path(const std::string& path) {
  std::error_code error;
  const fs::path resolved = fs::canonical(path, error);
  if (error) return std::nullopt;
  return resolved.string();
}

std::string parent_folder(const std::string& path) { return fs::path(path).parent_path(); }

void make_folders(const std::string& path) {
  if (::mkdir(path.c_str(), kFolderMode) == 0 || errno == EEXIST) return;
  const int error = errno;
  const std::string parent = parent_folder(path);
  if (error != ENOENT || parent.empty() || parent == path) fail_on(path, error);
  make_folders(parent);
  if (::mkdir(path.c_str(), kFolderMode) != 0 && errno != EEXIST) fail_on(path);
}

void write_atomically(const std::string& path, std::string_view contents) {
  // Process ids repeat across the containers and hosts that share a folder, so the name is random.
  std::random_device random;
  const std::string temporary = concat(path, ".", random(), random(), kTemporarySuffix);
  const int file = ::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, kFileMode);
  if (file < 0) fail_on(path);
  int error = write_and_close(file, contents);
  if (error == 0 && std::rename(temporary.c_str(), path.c_str()) != 0) error = errno;
  if (error != 0) {
    remove(temporary);
    fail_on(path, error);
  }
}

void append_to_file(const std::string& path, std::string_view contents) {
  const int file = ::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK, kFileMode);
  if (file < 0) fail_on(path);
  if (const int error = write_and_close(file, contents)) fail_on(path, error);
}

void touch(const std::string& path) { ::utimensat(AT_FDCWD, path.c_str(), nullptr, 0); }

bool remove(const std::string& path) { return std::remove(path.c_str()) == 0; }

TemporaryFolder::TemporaryFolder() : path_(fs::temp_directory_path() / "jitops-XXXXXX") {
  if (::mkdtemp(path_.data()) == nullptr) fail_on(path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace jitops::os
