// Between Python's objects and the table's values. Python's side is taken as pybind11 would take it.
#pragma once

#include <memory_resource>
#include <optional>
#include <span>

#include "bridge.hpp"

namespace binding::extension {

py::object to_python(const jitops_ext_value& value);

// As jitops_ext_parameter spells it.
struct Type {
  enum class Kind : uint8_t {
    tensor,
    boolean,
    integer,
    real,
    complex,
    scalar,
    text,
    dtype,
    device,
    layout,
    memory_format,
    object,
    any,
    optional,
    list,
    tuple,
    dict,
    instance,
  };

  // Throws NotImplementedError for a type of a later release.
  static Type parse(std::string_view text);

  Kind kind = Kind::any;
  int bits = 0;
  bool is_signed = false;
  std::vector<Type> items;
  py::object name;  // of an instance's class
};

// Makes values, and keeps what they borrow for as long as it lives. It needs the GIL throughout.
class Importer {
 public:
  Importer() = default;
  ~Importer();
  Importer(const Importer&) = delete;
  Importer& operator=(const Importer&) = delete;

  // Empty if the object is not of the type. Unless `converts`, it must be exactly so: an int is then no float.
  std::optional<jitops_ext_value> import(py::handle object, const Type& type, bool converts = true);

  std::span<jitops_ext_value> make_values(size_t count);

  // All that it has met so far, in order.
  [[nodiscard]] std::span<jitops_ext_tensor* const> tensors() const { return tensors_; }

 private:
  jitops_ext_value import_any(py::handle object);
  std::optional<jitops_ext_value> import_items(py::handle object, const Type& type, int32_t kind, bool converts);
  py::handle keep(py::object&& object) { return objects_.emplace_back(std::move(object)); }

  std::array<std::byte, 1024> room_;
  std::pmr::monotonic_buffer_resource memory_{room_.data(), room_.size()};
  std::pmr::vector<jitops_ext_tensor*> tensors_{&memory_};
  std::pmr::vector<py::object> objects_{&memory_};
  int depth_ = 0;
};

}  // namespace binding::extension
