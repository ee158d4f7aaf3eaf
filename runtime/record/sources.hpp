// Device code in a record: a @text line for each file, and a @source line that says how they include each other.
#pragma once

#include "frontend/device_source.hpp"
#include "record/line.hpp"

namespace jitops::record {

struct Source {
  frontend::SourceFiles files;
  std::string options;  // an extension's, for NVRTC
};

struct SourceLines {
  std::string id;  // by which kernels' lines name it
  std::vector<std::string> lines;
};

SourceLines lines_of(const Source& source);

// The sources of one record. Their lines may come in any order.
class SourceReader {
 public:
  static bool reads(const Line& line) { return line.kind() == "@text" || line.kind() == "@source"; }

  // Ignores lines of other kinds. The line's text must outlive this.
  void take(const Line& line);

  // Throws a value error if a part is missing or damaged.
  [[nodiscard]] Source source(const std::string& id) const;

 private:
  [[nodiscard]] std::string text(std::string_view id) const;

  std::map<std::string, Line, std::less<>> texts_, sources_;
};

}  // namespace jitops::record
