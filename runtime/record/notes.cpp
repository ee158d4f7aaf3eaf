#include "record/notes.hpp"

#include "core/settings.hpp"
#include "dispatch/record.hpp"
#include "record/sources.hpp"

namespace jitops::record {
namespace {

// From the module's own description, since a parsed tree gains entries as it is used.
Source source_of(const jitops_ext_unit& unit) { return {.files = extension::files_of(unit), .options = unit.options}; }

Source source_of(const frontend::DeviceSource& loaded) { return {loaded.files()}; }

// Units, loaded files and kernels last for good, so their addresses identify them.
struct Notes {
  std::mutex mutex;
  std::map<const void*, std::string> source_ids;
  std::map<const extension::ModuleKernel*, std::string> kernel_lines;

  // Writes the source the first time.
  template <class Holder>
  const std::string& source_id(const Holder& holder) {
    if (const auto known = source_ids.find(&holder); known != source_ids.end()) return known->second;
    const SourceLines written = lines_of(source_of(holder));
    record_kernel_lines(settings().record, written.lines);
    return source_ids[&holder] = written.id;
  }
};

Notes& the_notes() {
  static Notes& notes = *new Notes;
  return notes;
}

// Writes the line that describe(notes) returns.
template <class Describe>
void note(const Describe& describe) {
  if (settings().record.empty()) return;
  Notes& notes = the_notes();
  const os::Uninterrupted uninterrupted;
  const std::scoped_lock lock(notes.mutex);
  record_kernel_lines(settings().record, {describe(notes)});
}

}  // namespace

void note_kernel(const extension::ModuleKernel& kernel, const jitops_ext_unit& unit, std::string_view name,
                 std::string_view type, std::span<const uint32_t> parameter_bytes) {
  note([&](Notes& notes) {
    return notes.kernel_lines[&kernel] =
               concat("@kernel source=", notes.source_id(unit), " name=", escaped(name), " type=", escaped(type),
                      " parameter_bytes=", join(parameter_bytes, ";"));
  });
}

void note_block(const extension::ModuleKernel& kernel, int threads) {
  if (threads <= extension::ModuleKernel::kThreadsThatAlwaysFit) return;
  note([&](Notes& notes) {
    return concat(notes.kernel_lines.at(&kernel), " threads=", std::bit_ceil(static_cast<unsigned>(threads)));
  });
}

void note_variable(const jitops_ext_unit& unit, std::string_view name) {
  note([&](Notes& notes) { return concat("@variable source=", notes.source_id(unit), " name=", escaped(name)); });
}

void note_sort(const jitops_ext_sort& job) {
  note([&](Notes& /*notes*/) { return concat("@sort key_bytes=", job.key_bytes, " value_bytes=", job.value_bytes); });
}

void note_loaded_kernel(const frontend::DeviceSource& source, std::string_view name,
                        std::span<const std::optional<std::string>> template_arguments, std::optional<Dtype> followed) {
  note([&](Notes& notes) {
    const auto describe = [](const std::optional<std::string>& given) { return escaped(given.value_or("?")); };
    return concat("@loaded source=", notes.source_id(source), " name=", escaped(name),
                  " template=", join(template_arguments, ";", describe), followed ? concat(" dtype=", *followed) : "");
  });
}

}  // namespace jitops::record
