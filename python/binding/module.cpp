// jitops._native. python/jitops/_native.pyi lists what it holds.
#include <memory>

#include "operator.hpp"
#include "private.h"
#include "runtime.hpp"

namespace binding {
namespace {

class PrebuildPlan {
 public:
  PrebuildPlan(const std::string& arch_list, const std::string& record, bool builtins) {
    jitops_private_plan* plan = nullptr;
    summary_ = ask_runtime(jitops_private_plan_prebuild, arch_list.c_str(), record.c_str(), builtins ? 1 : 0, &plan);
    plan_.reset(plan, jitops_private_free_plan);
  }

  [[nodiscard]] py::object summary() const { return summary_; }

  [[nodiscard]] bool run(size_t job) const {
    int compiled = 0;
    call_runtime(jitops_private_run_job, plan_.get(), job, &compiled);
    return compiled != 0;
  }

 private:
  std::shared_ptr<jitops_private_plan> plan_;
  py::object summary_;
};

void bind_all(py::module_& module) {
  module.attr("version") = jitops_version();
  module.attr("GENERIC_ONLY") = int{JITOPS_GENERIC_ONLY};
  module.attr("EMULATE") = int{JITOPS_EMULATE};
  module.def("set_extra_flags", set_extra_flags);
  module.def("watch_accesses", jitops_private_watch_accesses);
  watch_for_interrupts();

  const py::class_<Framework> framework(module, "Framework");
  bind_torch(module);
  bind_arrays(module);
  py::class_<Operator>(module, "Operator")
      .def(py::init<const std::string&>())
      .def_property_readonly("description", &Operator::description)
      .def_property_readonly("rules", &Operator::rules)
      .def("call", &Operator::call)
      .def("fill", &Operator::fill);
  bind_authoring(module);
  bind_extension_builds(module);
  bind_extension_table(module);

  module.def("add_search_root",
             [](const std::string& folder) { check(jitops_private_add_search_root(folder.c_str())); });
  module.def("parse_signature",
             [](const std::string& text) { return ask_runtime(jitops_private_parse_signature, text.c_str()); });
  module.def("report", [](const std::string& topic) { return ask_runtime(jitops_private_report, topic.c_str()); });
  module.def("watch_choices",
             [](const char* preferred) { return ask_runtime(jitops_private_watch_choices, preferred); });
  module.def("clear_cache", [] { return ask_runtime(jitops_private_clear_cache); });
  module.def("demangle", [](const std::string& name) { return ask_runtime(jitops_private_demangle, name.c_str()); });
  py::class_<PrebuildPlan>(module, "PrebuildPlan")
      .def(py::init<const std::string&, const std::string&, bool>())
      .def_property_readonly("summary", &PrebuildPlan::summary)
      .def("run", &PrebuildPlan::run);
}

}  // namespace
}  // namespace binding

PYBIND11_MODULE(_native, module) { binding::bind_all(module); }
