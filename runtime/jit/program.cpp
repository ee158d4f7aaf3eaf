#include "jit/program.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/settings.hpp"
#include "jit/cache_entry.hpp"
#include "jit/hash.hpp"

namespace jitops {
namespace {

void collect_headers(std::string_view text, std::vector<SourceFile>& headers) {
  constexpr std::string_view kDirective = "#include \"";
  for (std::string_view line : split(text, "\n")) {
    if (!line.starts_with(kDirective)) continue;
    line.remove_prefix(kDirective.size());
    const std::string_view name = take_until(line, '"');
    if (std::ranges::find(headers, name, &SourceFile::name) != headers.end()) continue;
    const auto sources = embedded_sources();
    const auto file = std::ranges::find(sources, name, &SourceFile::name);
    if (file == sources.end()) fail(ErrorKind::compile, "no kernel source is named ", name);
    headers.push_back(*file);
    collect_headers(file->text, headers);
  }
}

// Profilers show this name: roi_align::Forward becomes jitops_roi_align_Forward.
std::string entry_name(std::string_view type) { return "jitops_" + join(split(type, ":"), "_"); }

}  // namespace

std::string Program::identity() const {
  // Lengths keep the pieces apart, so that moving text from one to the next changes the hash.
  std::string bytes = to_text(kCacheFormat);
  const auto add = [&](std::string_view piece) { bytes += concat(" ", piece.size(), ":", piece); };
  add(source);
  for (const SourceFile& header : headers) {
    add(header.name);
    add(header.text);
  }
  for (const std::string& option : options) add(option);
  return hash_text(bytes);
}

Program make_program(const Variant& variant, std::vector<std::string> options, std::string_view prologue) {
  Program program{.name = variant.name(), .entry = entry_name(variant.kernel->type()), .options = std::move(options)};
  program.source = concat(
      prologue, "#include \"", variant.kernel->file(), "\"\n",
      "#include \"common/entry.cuh\"\n"
      "using namespace jitops::kernels;\n"
      "using Kernel = Launchable<",
      program.name, ">;\n", "extern \"C\" __global__ void __launch_bounds__(Kernel::kThreads, kMinBlocks<Kernel>)\n",
      program.entry, "(const JITOPS_GRID_CONSTANT Kernel::Params params) { Kernel::run(params); }\n");
  collect_headers(program.source, program.headers);
  if (settings().debug) program.options.emplace_back("-DJITOPS_DEBUG");
  return program;
}

}  // namespace jitops
