#include "core/os/library.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/error.hpp"
#include "core/os/files.hpp"

namespace jitops::os {

Library::Library(const std::string& path) : handle_(::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) fail(ErrorKind::unavailable, ::dlerror());
}

Library Library::from_memory(std::string_view image) {
  constexpr unsigned kCloseOnExec = 1;  // glibc 2.17 declares neither memfd_create nor its flags
  const auto file = ::syscall(SYS_memfd_create, "jitops", kCloseOnExec);
  if (file < 0) fail(ErrorKind::unavailable, "cannot create a file in memory");
  // The descriptor stays open: the loader knows libraries by name, and a reused number would alias them.
  const std::string path = concat("/proc/self/fd/", file);
  append_to_file(path, image);
  return Library(path);
}

void* Library::symbol(const char* name) const {
  void* address = ::dlsym(handle_, name);
  if (address == nullptr) fail(ErrorKind::unavailable, path(), " has no function ", name);
  return address;
}

std::string Library::path() const {
  const link_map* map = nullptr;
  return ::dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0 ? map->l_name : "";
}

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  const auto collect = [](dl_phdr_info* library, size_t, void* list) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(library->dlpi_name);
    return 0;
  };
  ::dl_iterate_phdr(collect, &paths);
  return paths;
}

bool process_has_symbol(const char* name) { return ::dlsym(RTLD_DEFAULT, name) != nullptr; }

}  // namespace jitops::os
