// Everything that a compiler is given for one variant, and the identity derived from it.
#pragma once

#include <string>
#include <vector>

#include "jit/kernel.hpp"
#include "jit/sources.hpp"

namespace jitops {

enum class Dialect : uint8_t { cuda, emulator };

inline constexpr std::string_view kUserFolder = "jitops-user/";

// A user's text. The compiler knows it by a name of ours, so that no path reaches a source or an identity.
struct UserFile {
  std::string name;
  std::string text;
  std::string shown_as;
  int first_line = 1;  // where the text starts in the file that is shown
};

struct Program {
  std::string name;
  std::string entry;        // an extern "C" function, so that no compiler's mangling matters...
  bool is_foreign = false;  // ...or else C++ that names a function whose symbol and parameters the compiler must tell
  std::string source;
  std::vector<SourceFile> headers;  // only those that the source reaches
  std::vector<UserFile> user_files;
  std::vector<std::string> options;

  // Depends on the source, the headers, the options and the cache format; never on a path or a time.
  [[nodiscard]] std::string identity() const;

  // Ours and the user's.
  [[nodiscard]] std::vector<SourceFile> includable_files() const;

  // A compiler's log, with the user's own names for files and numbers for lines.
  [[nodiscard]] std::string in_users_terms(std::string_view log) const;
};

// The source of a user's kernel.
class Author {
 public:
  Author() = default;
  virtual ~Author() = default;
  Author(const Author&) = delete;
  Author& operator=(const Author&) = delete;

  // Fills in the entry, the source and the user's files.
  [[nodiscard]] virtual Program write(const Constants& constants, Dialect dialect) const = 0;
};

Program make_program(const Variant& variant, Dialect dialect, std::vector<std::string> options);

}  // namespace jitops
