// What the builder of extensions asks of the runtime.
#include "../runtime.hpp"
#include "../texts.hpp"
#include "bridge.hpp"

namespace binding {
namespace {

class BuildSource {
 public:
  BuildSource(const py::bytes& path, const py::list& include_folders, const py::bytes& prologue, const py::bytes& root)
      : folders_(include_folders), source_{text_of(path), folders_.view(), text_of(prologue), text_of(root)} {}

  [[nodiscard]] const jitops_private_source* get() const { return &source_; }

 private:
  Texts folders_;
  jitops_private_source source_;
};

template <class Function, class... Arguments>
py::bytes ask_for_text(Function function, Arguments... arguments) {
  const char* text = nullptr;
  call_runtime(function, arguments..., &text);
  return text;
}

}  // namespace

void bind_extension_builds(py::module_& module) {
  using Bytes = const py::bytes&;
  module.def("scan_source", [](Bytes path, const py::list& folders, Bytes prologue, Bytes root) {
    return ask_runtime(jitops_private_scan_source, BuildSource(path, folders, prologue, root).get());
  });
  module.def("host_source", [](Bytes path, const py::list& folders, Bytes prologue, Bytes root,
                               const py::list& options) {
    const py::bytes joined = py::bytes(" ").attr("join")(options);
    return ask_for_text(jitops_private_host_source, BuildSource(path, folders, prologue, root).get(), text_of(joined));
  });
  module.def("preprocess", [](Bytes path, const py::list& folders, Bytes prologue, int arch) {
    return ask_runtime(jitops_private_preprocess, BuildSource(path, folders, prologue, path).get(), arch);
  });
  module.def("shim_for", [](const py::str& header) -> py::object {
    const py::bytes shim =
        ask_for_text(jitops_private_shim_for, text_of(header.attr("encode")("utf-8", "surrogateescape")));
    return py::len(shim) > 0 ? py::str(shim) : py::object(py::none());
  });
  module.def("hash_bytes", [](Bytes bytes) {
    return py::str(ask_for_text(jitops_private_hash, PyBytes_AS_STRING(bytes.ptr()), py::len(bytes)));
  });
  for (const char* topic : {"host_compiler", "build_folder", "extension_launches"}) {
    module.def(topic, [topic] { return ask_runtime(jitops_private_report, topic); });
  }
}

}  // namespace binding
