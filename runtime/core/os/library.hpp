// Shared libraries opened at run time. None is ever closed: its threads and handlers may outlive us.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace jitops::os {

class Library {
 public:
  // Takes a path, or a bare name for the system to find. Throws an `unavailable` error.
  explicit Library(const std::string& path);

  // Loads bytes that were already verified, whatever has since happened to their file.
  static Library from_memory(std::string_view image);

  // Throws an `unavailable` error if the symbol is missing.
  [[nodiscard]] void* symbol(const char* name) const;

  template <class Function>
  void bind(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(symbol(name));
  }

  [[nodiscard]] std::string path() const;

 private:
  void* handle_;
};

// The paths of the libraries that this process has loaded.
std::vector<std::string> loaded_libraries();

bool process_has_symbol(const char* name);

}  // namespace jitops::os
