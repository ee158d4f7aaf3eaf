// Everything that a compiler is given for one variant, and the identity derived from it.
#pragma once

#include <string>
#include <vector>

#include "jit/kernel.hpp"
#include "jit/sources.hpp"
#include "jit/variable.hpp"

namespace jitops {

// What a program is for. Users' code may differ from one GPU to the next, by asking for __CUDA_ARCH__.
struct Machine {
  int arch;  // 90 for sm_90

  static constexpr Machine emulator() { return {0}; }
  [[nodiscard]] bool is_emulator() const { return arch == 0; }
};

inline constexpr std::string_view kUserFolder = "jitops-user/";

// A user's text. The compiler knows it by a name of ours, so that no path reaches a source or an identity.
struct UserFile {
  struct Origin {
    std::string_view file;  // it lasts as long as the program's author
    int line;
  };

  std::string name;
  std::string text;
  std::vector<Origin> origins;  // of each line
};

struct VariableUse {
  SharedVariable* variable;
  std::string storage;  // C++ that names the module's own memory for it
  std::string pointer;  // and the pointer to set to its home; if none, the home is copied in before each launch
};

struct Program {
  std::string name;
  std::string entry;              // an extern "C" function, so that no compiler's mangling matters...
  bool is_foreign = false;        // ...or else C++ that names a function whose symbol the compiler must tell
  bool tells_parameters = false;  // a foreign program that defines jitops_Codes, as authoring/parameters.cuh has it
  bool is_optional = false;       // nobody waits for it, so an exit may cut its compile short
  std::string source;
  std::vector<SourceFile> headers;  // only those that the source reaches
  std::vector<UserFile> user_files;
  std::vector<VariableUse> variables;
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

  // Fills in the entry, the source, the user's files, and any options for NVRTC.
  [[nodiscard]] virtual Program write(const Constants& constants, Machine machine) const = 0;

  // If not, one program serves every GPU.
  [[nodiscard]] virtual bool depends_on_arch() const = 0;
};

Program make_program(const Variant& variant, Machine machine, std::vector<std::string> options);

}  // namespace jitops
