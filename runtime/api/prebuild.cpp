// The jobs of `jitops prebuild`.
#include "cuda/prebuild.hpp"

#include <algorithm>
#include <functional>
#include <memory>

#include "api/boundary.hpp"
#include "api/private.h"
#include "authoring/loaded_file.hpp"
#include "core/error.hpp"
#include "core/log.hpp"
#include "dispatch/planner.hpp"
#include "dispatch/record.hpp"
#include "extension/module_kernel.hpp"
#include "ops/shared/gradient_sums.hpp"
#include "record/replay.hpp"

using namespace jitops;

// A job is one variant with one compiler.
struct jitops_private_plan {  // NOLINT(*-identifier-naming): the C API's name
  std::vector<Variant> variants;
  std::vector<cuda::Compiler> compilers;

  [[nodiscard]] size_t jobs() const { return variants.size() * compilers.size(); }

  void add(const std::vector<Variant>& more) {
    for (const Variant& variant : more) {
      if (std::ranges::find(variants, variant) == variants.end()) variants.push_back(variant);
    }
  }

  // Those of these kernels' names that no variant has. A name lacks its namespaces and template arguments.
  [[nodiscard]] std::set<std::string> unplanned(std::set<std::string> names) const {
    for (const Variant& variant : variants) {
      if (variant.kernel->author() == nullptr) continue;
      const std::string_view label = variant.kernel->type();
      const std::string_view qualified = label.substr(0, label.find('<'));
      names.erase(std::string(qualified.substr(qualified.rfind(':') + 1)));
    }
    return names;
  }
};

jitops_status jitops_private_plan_prebuild(const char* arch_list, const char* records, int builtins,
                                           jitops_private_plan** plan, const char** json) {
  return api::guarded({}, [&] {
    auto made = std::make_unique<jitops_private_plan>();
    if (builtins != 0) made->add(GradientSums::variants());
    for (const Operator* op : all_operators()) {
      if (op->common_variants) made->add(op->common_variants());
      if (builtins == 0 || !op->common_calls) continue;
      for (const SampleCall& call : op->common_calls()) made->add(jitops::plan(*op, call));
    }
    // Before a record's kernels join those that imports have defined.
    const std::vector<Variant> loaded = authoring::LoadedFile::all_variants();
    const std::vector<Variant> of_extensions = extension::ModuleKernel::all_variants();
    std::set<std::string> declared_kernels;
    for (const std::string_view line : split(records, "\n")) {
      const std::string path(line);
      const Record recorded = read_record(path);
      for (const RecordedCall& each : recorded.calls) made->add(jitops::plan(*each.op, each.call));
      for (const std::string& name : recorded.undefined) {
        warn("skipping the calls of ", name, ": name the module that defines it, or record again if it has changed");
      }
      record::Replay replay = record::replay(path, recorded);
      made->add(replay.variants);
      declared_kernels.merge(replay.declared_kernels);
    }
    const size_t first_optional = made->variants.size();
    made->add(loaded);
    made->add(of_extensions);
    const std::set<std::string> templates = made->unplanned(authoring::LoadedFile::all_kernel_names());
    std::erase_if(declared_kernels, [&](const std::string& name) { return templates.contains(name); });
    made->compilers = cuda::prebuild_compilers(arch_list);

    const auto describe = [](const cuda::Compiler& compiler) {
      return Json::object({
          {"target", to_text(compiler.target)},
          {"nvrtc", to_text(compiler.nvrtc->version())},
          {"oldest_cuda", to_text(cuda::oldest_driver(compiler))},
      });
    };
    *json = api::reply(Json::object({
        {"kernels", Json::array(made->variants, [](const Variant& variant) { return variant.name(); })},
        {"first_optional", first_optional},
        {"unknown_templates", Json::array(templates, std::identity())},
        {"never_launched", Json::array(made->unplanned(declared_kernels), std::identity())},
        {"compilers", Json::array(made->compilers, describe)},
    }));
    *plan = made.release();
  });
}

jitops_status jitops_private_run_job(const jitops_private_plan* plan, size_t job, int* compiled) {
  return api::guarded({}, [&] {
    if (job >= plan->jobs()) fail(ErrorKind::value, "there is no job ", job);
    const size_t compilers = plan->compilers.size();
    *compiled = cuda::prebuild(plan->variants[job / compilers], plan->compilers[job % compilers]) ? 1 : 0;
  });
}

void jitops_private_free_plan(jitops_private_plan* plan) { delete plan; }
