#include "record/sources.hpp"

#include "jit/hash.hpp"

namespace jitops::record {

SourceLines lines_of(const Source& source) {
  SourceLines result;
  std::vector<std::string> files;
  for (const frontend::SourceText& file : source.files.texts) {
    const std::string id = hash_text(file.text);
    result.lines.push_back(concat("@text id=", id, " bytes=", escaped(file.text)));
    files.push_back(concat(escaped(file.shown_as), "|", id));
  }
  const auto describe = [](const auto& include) {
    const auto& [from, spelling] = include.first;
    return concat(from, "|", escaped(spelling), "|", include.second ? to_text(*include.second) : "none");
  };
  const std::string fields =
      concat("files=", join(files, ";"), " includes=", join(source.files.includes, ";", describe),
             " top_files=", join(source.files.top_files, ";"), " options=", escaped(source.options));
  result.id = hash_text(fields);
  result.lines.push_back(concat("@source id=", result.id, " ", fields));
  return result;
}

void SourceReader::take(const Line& line) {
  if (!reads(line) || !line.has("id")) return;
  // The last one counts: if a process was killed in mid-line, the next has written that line again.
  (line.kind() == "@text" ? texts_ : sources_).insert_or_assign(line.text("id"), line);
}

std::string SourceReader::text(std::string_view id) const {
  const auto found = texts_.find(id);
  std::string text = found == texts_.end() ? "" : found->second.text("bytes");
  if (hash_text(text) != id) fail(ErrorKind::value, "the @text ", id, " is missing or damaged; record again");
  return text;
}

Source SourceReader::source(const std::string& id) const {
  const auto found = sources_.find(id);
  if (found == sources_.end()) fail(ErrorKind::value, "the @source ", id, " is missing; record again");
  const Line& line = found->second;
  Source source{.options = line.text("options")};
  frontend::SourceFiles& files = source.files;
  for (std::string_view file : line.items("files")) {
    std::string name = unescaped(take_until(file, '|'));
    files.texts.push_back({text(file), std::move(name)});
  }
  const auto file_number = [&](std::string_view digits) {
    const auto number = number_in<uint32_t>(digits);
    if (number >= files.texts.size()) fail(ErrorKind::value, "the @source ", id, " has no file ", number);
    return number;
  };
  for (std::string_view include : line.items("includes")) {
    const uint32_t from = file_number(take_until(include, '|'));
    const std::string spelling = unescaped(take_until(include, '|'));
    if (spelling.size() < 2) fail(ErrorKind::value, "the @source ", id, " has an include with no name");
    files.includes[{from, spelling}] = include == "none" ? std::nullopt : std::optional(file_number(include));
  }
  for (const std::string_view top : line.items("top_files")) files.top_files.push_back(file_number(top));
  if (files.top_files.size() != 2 || files.texts.size() < 2) {
    fail(ErrorKind::value, "the @source ", id, " must have two top files");
  }
  return source;
}

}  // namespace jitops::record
