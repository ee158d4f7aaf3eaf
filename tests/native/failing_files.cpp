// Preloaded, it makes the cache's files misbehave as FAIL_FILES says: "kill" ends the process just before an entry is
// renamed into place, "stale" fails the opening of entries as NFS does, and "full" fails writes for lack of space.
#include <dlfcn.h>
#include <sys/types.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <string_view>

namespace {

bool is_mode(std::string_view mode) {
  const char* chosen = std::getenv("FAIL_FILES");
  return chosen != nullptr && mode == chosen;
}

template <class Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

int temporary_file = -1;

}  // namespace

// Under other names, since the system's headers declare these in ways that differ between versions.
int failing_open(const char* path, int flags, mode_t mode) asm("open");
ssize_t failing_write(int file, const void* bytes, size_t count) asm("write");
int failing_rename(const char* from, const char* to) asm("rename");

int failing_open(const char* path, int flags, mode_t mode) {
  if (is_mode("stale") && std::string_view(path).ends_with(".kernel")) {
    errno = ESTALE;
    return -1;
  }
  const int file = real<int(const char*, int, ...)>("open")(path, flags, mode);
  if (std::string_view(path).ends_with(".tmp")) {
    temporary_file = file;
  } else if (file == temporary_file) {
    temporary_file = -1;
  }
  return file;
}

ssize_t failing_write(int file, const void* bytes, size_t count) {
  if (is_mode("full") && file == temporary_file) {
    errno = ENOSPC;
    return -1;
  }
  return real<decltype(failing_write)>("write")(file, bytes, count);
}

int failing_rename(const char* from, const char* to) {
  if (is_mode("kill") && std::string_view(to).ends_with(".kernel")) std::raise(SIGKILL);
  return real<decltype(failing_rename)>("rename")(from, to);
}
