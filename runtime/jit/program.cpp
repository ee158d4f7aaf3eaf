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
    if (name.starts_with(kUserFolder) || std::ranges::find(headers, name, &SourceFile::name) != headers.end()) continue;
    const auto sources = embedded_sources();
    const auto file = std::ranges::find(sources, name, &SourceFile::name);
    if (file == sources.end()) fail(ErrorKind::compile, "no kernel source is named ", name);
    headers.push_back(*file);
    collect_headers(file->text, headers);
  }
}

// Profilers show this name: roi_align::Forward becomes jitops_roi_align_Forward.
std::string entry_name(std::string_view type) { return "jitops_" + join(split(type, ":"), "_"); }

Program builtin_program(const Variant& variant) {
  const std::string entry = entry_name(variant.kernel->type());
  return {.entry = entry,
          .source = concat("#include \"", variant.kernel->file(), "\"\n",
                           "#include \"common/entry.cuh\"\n"
                           "using namespace jitops::kernels;\n"
                           "using Kernel = Launchable<",
                           variant.name(), ">;\n",
                           "extern \"C\" __global__ void __launch_bounds__(Kernel::kThreads, kMinBlocks<Kernel>)\n",
                           entry, "(const JITOPS_GRID_CONSTANT Kernel::Params params) { Kernel::run(params); }\n")};
}

// Within the file of its message, NVRTC writes only "at line 12". That file of ours may hold many of the user's.
std::string with_every_file_named(std::string_view log) {
  std::string result;
  std::string_view file;
  while (!log.empty()) {
    const bool is_ended = log.find('\n') != std::string_view::npos;
    const std::string_view line = take_until(log, '\n');
    if (line.find("): ") != std::string_view::npos && !line.starts_with(' '))
      file = line.starts_with(kUserFolder) ? line.substr(0, line.find('(')) : "";
    result += line;
    if (!file.empty() && line.substr(0, line.find_last_not_of("0123456789") + 1).ends_with(" at line ")) {
      result += concat(" of ", file);
    }
    if (is_ended) result += '\n';
  }
  return result;
}

// If the text ends in "line 12 of ", cuts it after "line " and returns the number.
std::optional<size_t> take_line_of(std::string& text) {
  constexpr std::string_view kBefore = " line ";
  constexpr std::string_view kAfter = " of ";
  if (!text.ends_with(kAfter)) return std::nullopt;
  const size_t end = text.size() - kAfter.size();
  const size_t start = text.find_last_not_of("0123456789", end - 1) + 1;
  const std::string_view view = text;
  if (!view.substr(0, start).ends_with(kBefore)) return std::nullopt;
  const std::optional<size_t> line = parse_number<size_t>(view.substr(start, end - start));
  if (line) text.resize(start);
  return line;
}

}  // namespace

std::string Program::identity() const {
  // Lengths keep the pieces apart, so that moving text from one to the next changes the hash.
  std::string bytes = to_text(kCacheFormat);
  const auto add = [&](std::string_view piece) { bytes += concat(" ", piece.size(), ":", piece); };
  add(entry);
  add(source);
  for (const SourceFile& header : includable_files()) {
    add(header.name);
    add(header.text);
  }
  for (const std::string& option : options) add(option);
  for (const VariableUse& use : variables) add(use.storage);
  return hash_text(bytes);
}

std::vector<SourceFile> Program::includable_files() const {
  std::vector<SourceFile> files = headers;
  for (const UserFile& file : user_files) files.push_back({file.name, file.text});
  return files;
}

// NVRTC writes name(line) or "line 12 of name", and host compilers name:line.
std::string Program::in_users_terms(std::string_view log) const {
  const std::string complete = with_every_file_named(log);
  log = complete;
  std::string result;
  for (size_t at = log.find(kUserFolder); at != std::string_view::npos; at = log.find(kUserFolder)) {
    result += log.substr(0, at);
    log.remove_prefix(at);
    const auto file =
        std::ranges::find_if(user_files, [&](const UserFile& each) { return log.starts_with(each.name); });
    if (file == user_files.end() || file->origins.empty()) {
      result += kUserFolder;
      log.remove_prefix(kUserFolder.size());
      continue;
    }
    log.remove_prefix(file->name.size());
    const auto origin_of = [&](size_t line) { return file->origins[std::min(line - 1, file->origins.size() - 1)]; };
    if (const std::optional<size_t> line = take_line_of(result)) {
      result += concat(origin_of(*line).line, " of ", origin_of(*line).file);
      continue;
    }
    const std::string_view digits = log.empty() ? "" : log.substr(1, log.find_first_not_of("0123456789", 1) - 1);
    const std::optional<size_t> line = parse_number<size_t>(digits);
    const UserFile::Origin origin = origin_of(line.value_or(0));
    result += origin.file;
    if (!line) continue;
    result += concat(log.substr(0, 1), origin.line);
    log.remove_prefix(1 + digits.size());
  }
  return concat(result, log);
}

Program make_program(const Variant& variant, Machine machine, std::vector<std::string> options) {
  const Author* author = variant.kernel->author();
  Program program = author != nullptr ? author->write(variant.constants, machine) : builtin_program(variant);
  program.name = variant.name();
  program.options.insert(program.options.begin(), options.begin(), options.end());
  if (machine.is_emulator()) program.source.insert(0, "#include \"emulator/builtins.cuh\"\n");
  collect_headers(program.source, program.headers);
  if (settings().debug) program.options.emplace_back("-DJITOPS_DEBUG");
  return program;
}

}  // namespace jitops
