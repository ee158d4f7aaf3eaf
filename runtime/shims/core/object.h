// The way from a module to the runtime, and counted references to Python objects.
#pragma once

#include <atomic>
#include <utility>

#include "shims/table.h"

// All of Python's stable ABI that a module uses, under names that cannot clash with a Python.h.
extern "C" {
int jitops_lock_python() __asm__("PyGILState_Ensure");
void jitops_unlock_python(int state) __asm__("PyGILState_Release");
void* jitops_import_module(const char* name) __asm__("PyImport_ImportModule");
void* jitops_import_capsule(const char* name, int no_block) __asm__("PyCapsule_Import");
}

namespace jitops::ext {

inline std::atomic<const jitops_ext_table*> known_table{nullptr};

// Null, with Python's error set, if jitops cannot be imported.
const jitops_ext_table* import_table();
const jitops_ext_table& require_table();

// Found on first use: static constructors run before PyInit, and torch.ops.load_library never calls that.
inline const jitops_ext_table& table() {
  const jitops_ext_table* known = known_table.load(std::memory_order_acquire);
  return known != nullptr ? *known : require_table();
}

// Any thread may copy or destroy one, with or without the GIL.
class Object {
 public:
  Object() = default;
  static Object adopt(jitops_ext_object* object) { return Object(object); }
  static Object borrow(jitops_ext_object* object) {
    if (object != nullptr) table().retain(object);
    return Object(object);
  }

  Object(const Object& other) : Object(borrow(other.object_)) {}
  Object(Object&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Object& operator=(Object other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Object() {
    if (object_ != nullptr) known_table.load()->release(object_);
  }

  [[nodiscard]] jitops_ext_object* get() const { return object_; }

 private:
  explicit Object(jitops_ext_object* object) : object_(object) {}

  jitops_ext_object* object_ = nullptr;
};

}  // namespace jitops::ext
