// A user's source, from which each kernel's program is cut. It serves extensions, jitops.load and jitops.op alike.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "frontend/device_policy.hpp"
#include "frontend/parsed.hpp"
#include "jit/program.hpp"

namespace jitops::frontend {

// The GPU that the emulator passes for, where code asks.
inline constexpr int kEmulatedArch = 70;

// All that a DeviceSource is made from, with no need of the disk.
struct SourceFiles {
  std::vector<SourceText> texts;
  SourceTree::Includes includes;
  std::vector<uint32_t> top_files;
};

class DeviceSource {
 public:
  enum class Kind : uint8_t {
    extension,  // its host code runs, and its host compiler has found every header
    loaded,     // its host code never runs
    op,         // it has no host code, and the last top file is the body of a function
  };

  // Throws a value error if the source is malformed. It shares its variables with any `sibling`.
  DeviceSource(Kind kind, SourceTree tree, std::vector<uint32_t> top_files, const DeviceSource* sibling = nullptr);
  DeviceSource(Kind kind, SourceFiles files)
      : DeviceSource(kind, {std::move(files.texts), std::move(files.includes)}, std::move(files.top_files)) {}

  [[nodiscard]] const SourceTree& tree() const { return tree_; }
  [[nodiscard]] bool depends_on_arch() const { return depends_on_arch_; }

  // A copy of those read so far.
  [[nodiscard]] SourceFiles files() const;

  // Of the kernels that it defines for GPUs of any age, without their namespaces.
  [[nodiscard]] std::set<std::string> kernel_names() const;

  // As the emulator sees it. The result lasts as long as this.
  [[nodiscard]] const Parsed& parsed() const { return *analysis(Machine::emulator()).parsed; }

  // That, and the source as GPUs of other ages see it, since a kernel may exist on only some of them.
  [[nodiscard]] std::vector<const Parsed*> parsed_for_each_age() const;

  // A caller's text, such as a template argument, with the source's macros expanded.
  [[nodiscard]] std::string expanded(const std::string& text, Machine machine) const;

  // Every name that the roots and an operator's body may reach, on any GPU.
  [[nodiscard]] Names reached_names() const;

  // The start of a program: the shims, a `header` of ours, and then whatever the names in `roots` reach. The body of
  // an operator is left for the caller to put in place with include_body(). Throws a `compile` or `unavailable` error.
  [[nodiscard]] Program program(std::string_view roots, Machine machine, std::string_view header) const;
  [[nodiscard]] static std::string include_body();

  // By its qualified name.
  [[nodiscard]] SharedVariable& variable(const std::string& name) const;

 private:
  struct Analysis {
    std::unique_ptr<const Parsed> parsed;
    DevicePolicy policy;
    Names used_by_host;    // every name in host code
    Names filled_by_host;  // the variables that it copies to
    std::unordered_multimap<std::string_view, const Token*> assigned;
  };

  struct Variables {
    std::mutex guard;
    std::map<std::string, SharedVariable> by_name;
  };

  [[nodiscard]] Standard standard() const { return kind_ == Kind::extension ? Standard::cxx17 : Standard::cxx20; }
  [[nodiscard]] int arch_of(Machine machine) const;
  const Analysis& analysis(Machine machine) const { return analysis(arch_of(machine)); }
  const Analysis& analysis(int arch) const;
  [[nodiscard]] bool is_shared(const Analysis& analysis, const Declaration& declaration) const;
  [[nodiscard]] Reached reached(const Analysis& analysis, std::string_view roots) const;
  [[noreturn]] void refuse_at(const Token& place, std::string_view problem) const;
  void refuse_errors(const Preprocessed& preprocessed, const Reached& reached) const;
  void share_variables(const Analysis& analysis, const Reached& reached, Machine machine, Rewriter& rewriter,
                       Program& program) const;
  [[nodiscard]] UserFile user_file(std::string name, Tokens part, const Rewriter& rewriter) const;

  Kind kind_;
  mutable SourceTree tree_;  // a branch for one GPU may include a file that a macro names
  std::vector<uint32_t> top_files_;
  bool depends_on_arch_;
  mutable std::recursive_mutex guard_;
  mutable std::map<int, Analysis> analyses_;
  std::shared_ptr<Variables> variables_;
};

}  // namespace jitops::frontend
