#include "record/replay.hpp"

#include <algorithm>
#include <functional>

#include "authoring/loaded_file.hpp"
#include "core/log.hpp"
#include "core/os/files.hpp"
#include "extension/module_kernel.hpp"
#include "extension/radix_sort.hpp"
#include "jit/grid_limits.hpp"
#include "record/sources.hpp"

namespace jitops::record {
namespace {

using authoring::LoadedFile;
using extension::ModuleKernel;

// What the built module held.
class RestoredUnit {
 public:
  explicit RestoredUnit(Source source) : source_(std::move(source)) {
    for (const frontend::SourceText& file : source_.files.texts) {
      files_.push_back({file.shown_as.c_str(), file.text.data(), file.text.size()});
    }
    for (const auto& [include, to] : source_.files.includes) {
      if (to) includes_.push_back({include.first, *to, include.second.c_str()});
    }
    unit_ = {sizeof unit_, files_.data(), files_.size(), includes_.data(), includes_.size(), source_.options.c_str()};
  }
  RestoredUnit(const RestoredUnit&) = delete;
  RestoredUnit& operator=(const RestoredUnit&) = delete;

  [[nodiscard]] const jitops_ext_unit& unit() const { return unit_; }

 private:
  Source source_;
  std::vector<jitops_ext_file> files_;
  std::vector<jitops_ext_include> includes_;
  jitops_ext_unit unit_{};
};

class Player {
 public:
  explicit Player(const SourceReader& sources) : sources_(sources) {}

  std::vector<Variant> variants_of(const Line& line) {
    if (line.kind() == "@kernel") return extension_kernel(line);
    if (line.kind() == "@variable") return {ModuleKernel::holding(unit_of(line), line.text("name")).variant()};
    if (line.kind() == "@sort") return extension::sort_variants(line.number("key_bytes"), line.number("value_bytes"));
    if (line.kind() == "@loaded") return {loaded_kernel(line)};
    fail(ErrorKind::value, "no line of a record starts with ", line.kind());
  }

  std::set<std::string> declared_kernels;

 private:
  std::vector<Variant> extension_kernel(const Line& line) {
    std::vector<uint32_t> bytes;
    for (const std::string_view item : line.items("parameter_bytes")) bytes.push_back(number_in<uint32_t>(item));
    ModuleKernel& kernel = ModuleKernel::find(unit_of(line), line.text("name"), line.text("type"), bytes);
    if (!line.has("threads")) return {kernel.variant()};
    const int threads = line.number("threads");
    if (threads < 1 || threads > kMaxThreads) fail(ErrorKind::value, "a block cannot have ", threads, " threads");
    return {kernel.variant(), kernel.variant_for(threads)};
  }

  Variant loaded_kernel(const Line& line) {
    std::vector<std::optional<std::string>> arguments;
    for (const std::string_view item : line.items("template")) {
      arguments.push_back(item == "?" ? std::nullopt : std::optional(unescaped(item)));
    }
    const std::string dtype_name = line.has("dtype") ? line.text("dtype") : "float32";
    const std::optional<Dtype> dtype = dtype_named(dtype_name);
    if (!dtype) fail(ErrorKind::value, "no dtype is named '", dtype_name, "'");
    return file_of(line).kernel(line.text("name"), arguments).variant_for(*dtype);
  }

  const jitops_ext_unit& unit_of(const Line& line) {
    const RestoredUnit*& restored = units_[line.text("source")];
    if (restored == nullptr) {
      restored = new RestoredUnit(read(line));  // kernels refer to it for good
      declared_kernels.merge(ModuleKernel::source(restored->unit()).kernel_names());
    }
    return restored->unit();
  }

  LoadedFile& file_of(const Line& line) {
    LoadedFile*& file = files_[line.text("source")];
    if (file == nullptr) {
      file = &LoadedFile::restore(read(line).files);
      declared_kernels.merge(file->source().kernel_names());
    }
    return *file;
  }

  Source read(const Line& line) {
    Source source = sources_.source(line.text("source"));
    for (const frontend::SourceText& file : source.files.texts) {
      const std::optional<std::string> present = os::read_file(file.shown_as, frontend::kMaxSourceBytes);
      if (!present || *present == file.text || !changed_.insert(file.shown_as).second) continue;
      warn(file.shown_as, " has changed since it was recorded, and the record's copy is built; start a new record");
    }
    return source;
  }

  const SourceReader& sources_;
  std::map<std::string, const RestoredUnit*> units_;
  std::map<std::string, LoadedFile*> files_;
  std::set<std::string> changed_;
};

}  // namespace

Replay replay(const std::string& path, const Record& record) {
  // Torn lines go first, so that a whole copy of one takes its place.
  std::vector<KernelLine> lines = record.kernel_lines;
  std::ranges::sort(lines, {}, [](const KernelLine& each) { return std::pair(!each.may_be_torn, each.number); });
  const auto for_each_line = [&](const std::function<void(const Line&)>& use) {
    for (const KernelLine& each : lines) {
      try {
        use(Line(each.text));
      } catch (const Error& error) {
        refuse_line(path, each.number, each.may_be_torn, error.what());
      }
    }
  };
  SourceReader sources;
  for_each_line([&](const Line& line) { sources.take(line); });
  Player player(sources);
  std::vector<Variant> variants;
  for_each_line([&](const Line& line) {
    if (!SourceReader::reads(line)) std::ranges::copy(player.variants_of(line), std::back_inserter(variants));
  });
  return {std::move(variants), std::move(player.declared_kernels)};
}

}  // namespace jitops::record
