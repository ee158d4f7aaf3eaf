// Python's bytes, lent to the runtime as C strings.
#pragma once

#include <vector>

#include "errors.hpp"
#include "private.h"

namespace binding {

// Borrowed from a bytes object; null for None.
inline const char* text_of(py::handle bytes) {
  if (bytes.is_none()) return nullptr;
  char* text = nullptr;
  if (PyBytes_AsStringAndSize(bytes.ptr(), &text, nullptr) != 0) throw py::error_already_set();
  return text;
}

class Texts {
 public:
  explicit Texts(const py::list& list) {
    for (const py::handle item : list) items_.push_back(text_of(item));
  }
  [[nodiscard]] jitops_private_texts view() const { return {items_.data(), items_.size()}; }

 private:
  std::vector<const char*> items_;
};

}  // namespace binding
