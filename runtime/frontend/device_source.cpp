#include "frontend/device_source.hpp"

#include "core/error.hpp"
#include "core/log.hpp"
#include "frontend/device_libraries.hpp"
#include "frontend/device_shims.hpp"
#include "frontend/device_variables.hpp"
#include "frontend/emulation.hpp"

namespace jitops::frontend {
namespace {

std::string declarations_file() { return concat(kUserFolder, "declarations.cuh"); }
std::string body_file() { return concat(kUserFolder, "body.cuh"); }

// The others are for the host's compiler, or silence warnings that nobody will see.
bool matters_on_device(const Token& directive) {
  return directive.kind == Token::Kind::pragma &&
         (directive.text.starts_with("unroll ") || directive.text.starts_with("pack "));
}

// The last name in the first argument of each cudaMemcpyToSymbol.
Names copied_symbols(const Brackets& brackets) {
  Names names;
  const Tokens tokens = brackets.tokens();
  for (size_t at = 0; at + 1 < tokens.size(); ++at) {
    if (!tokens[at].text.starts_with("cudaMemcpyToSymbol") || tokens[at + 1] != "(") continue;
    std::string_view last;
    for (at += 2; at + 1 < tokens.size() && !is_any_of(tokens[at], {",", ";", "["}); ++at) {
      if (tokens[at].is_name()) last = tokens[at].text;
    }
    names.insert(last);
  }
  return names;
}

// The name in each statement that starts `name =` or `name[i] =`.
std::unordered_multimap<std::string_view, const Token*> assignments(const Brackets& brackets) {
  std::unordered_multimap<std::string_view, const Token*> found;
  const Tokens tokens = brackets.tokens();
  for (size_t at = 1; at < tokens.size(); ++at) {
    if (!tokens[at].is_name() || !is_any_of(tokens[at - 1], {";", "{", "}", ")", "else"})) continue;
    size_t end = at + 1;
    while (end < tokens.size() && tokens[end] == "[") end = brackets.skip(end);
    if (end < tokens.size() && tokens[end] == "=") found.emplace(tokens[at].text, &tokens[at]);
  }
  return found;
}

// Those in the bodies and initialisers of declarations that the kernel does not need, by the address of their text.
std::unordered_set<const char*> includes_in_dropped_code(const Reached& reached) {
  std::unordered_set<const char*> found;
  for (const Declaration* each : reached.dropped) {
    for (const Token& token : each->tokens.subspan(each->head.size())) {
      if (token.kind == Token::Kind::include) found.insert(token.text.data());
    }
  }
  return found;
}

void collect_host_names(const std::vector<Declaration>& declarations, const DevicePolicy& policy, Names& names) {
  for (const Declaration& each : declarations) {
    if (!policy.is_device_code(each)) collect_names(each.tokens, names);
    collect_host_names(each.members, policy, names);
  }
}

}  // namespace

DeviceSource::DeviceSource(Kind kind, SourceTree tree, std::vector<uint32_t> top_files, const DeviceSource* sibling)
    : kind_(kind),
      tree_(std::move(tree)),
      top_files_(std::move(top_files)),
      variables_(sibling != nullptr ? sibling->variables_ : std::make_shared<Variables>()) {
  depends_on_arch_ =
      tree_.has_computed_include() ||
      tree_.mentions({"__CUDA_ARCH__", "C10_LAUNCH_BOUNDS_2", "C10_MIN_BLOCKS_PER_SM", "CUDA_MAX_THREADS_PER_SM"});
  if (kind != Kind::extension) analysis(Machine::emulator());
}

int DeviceSource::arch_of(Machine machine) const {
  // An operator's body may ask whether it is on a GPU. An extension's kernels are written for nothing else.
  const int emulated = kind_ == Kind::op ? kNoArch : kEmulatedArch;
  return depends_on_arch_ && !machine.is_emulator() ? machine.arch : emulated;
}

const DeviceSource::Analysis& DeviceSource::analysis(int arch) const {
  const os::Uninterrupted uninterrupted;
  const std::scoped_lock lock(guard_);
  if (const auto known = analyses_.find(arch); known != analyses_.end()) return known->second;
  try {
    auto parsed = std::make_unique<const Parsed>(tree_, top_files_, arch, standard(), kind_ == Kind::op);
    const DevicePolicy policy(parsed->outline, kind_ == Kind::op ? Unmarked::device : Unmarked::host);
    Analysis made{std::move(parsed), policy};
    collect_host_names(made.parsed->outline.declarations, policy, made.used_by_host);
    made.filled_by_host = copied_symbols(made.parsed->brackets);
    made.assigned = assignments(made.parsed->brackets);
    return analyses_.emplace(arch, std::move(made)).first->second;
  } catch (const SyntaxError& error) {
    tree_.refuse(error);
  }
}

std::vector<const Parsed*> DeviceSource::parsed_for_each_age() const {
  std::vector<const Parsed*> all{&parsed()};
  if (!depends_on_arch_) return all;
  for (const int arch : {50, 80, 90, 120}) {
    try {
      all.push_back(analysis(arch).parsed.get());
    } catch (const Error& error) {
      log("the source is malformed for sm_", arch, ": ", error.what());
    }
  }
  return all;
}

SourceFiles DeviceSource::files() const {
  const os::Uninterrupted uninterrupted;
  const std::scoped_lock lock(guard_);
  SourceFiles copy{.includes = tree_.includes(), .top_files = top_files_};
  for (const LexedFile& file : tree_.files()) copy.texts.push_back(file.source);
  return copy;
}

std::set<std::string> DeviceSource::kernel_names() const {
  std::set<std::string> names;
  for (const Parsed* each_age : parsed_for_each_age()) {
    for (const Declaration& each : each_age->outline.declarations) {
      if (each.is_kernel()) names.emplace(each.name());
    }
  }
  return names;
}

std::string DeviceSource::expanded(const std::string& text, Machine machine) const {
  const os::Uninterrupted uninterrupted;
  const std::scoped_lock lock(guard_);
  const std::vector<Token> tokens = tokenize(text);
  bool names_a_macro = false;
  for (const LexedFile& file : tree_.files()) {
    file.for_each_directive("define", [&](Tokens words) { names_a_macro |= has_any_of(tokens, {words[0].text}); });
  }
  try {
    return names_a_macro ? expand_after(tree_, top_files_, arch_of(machine), standard(), text) : text;
  } catch (const SyntaxError& error) {
    tree_.refuse(error);
  }
}

Reached DeviceSource::reached(const Analysis& analysis, std::string_view roots) const {
  Names names;
  collect_names(tokenize(roots), names);
  collect_names(analysis.parsed->body, names);
  Reached found = reach(analysis.parsed->outline, std::cref(analysis.policy), names);
  // Code inside torch's own namespaces names its types without a prefix, and its atomics have none anywhere.
  if (tree_.includes_torch() && kind_ != Kind::op) found.names.insert("torch");
  return found;
}

Names DeviceSource::reached_names() const {
  Names names = reached(analysis(Machine::emulator()), {}).names;
  for (const LexedFile& file : tree_.files()) {
    if (depends_on_arch_) collect_names(file.tokens, names);
  }
  return names;
}

// `jitops prebuild` skips a loaded kernel whose error has these words.
void DeviceSource::refuse_at(const Token& place, std::string_view problem) const {
  fail(ErrorKind::compile, "could not compile a kernel: ", tree_.place(place.file, place.line), ": ", problem);
}

void DeviceSource::refuse_errors(const Preprocessed& preprocessed, const Reached& reached) const {
  const std::unordered_set<const char*> unneeded = includes_in_dropped_code(reached);
  for (const Token& header : preprocessed.missing_headers) {
    if (kind_ == Kind::extension || !header.text.starts_with('"') || unneeded.contains(header.text.data())) continue;
    refuse_at(header, concat("cannot find ", header_name(header.text),
                             kind_ == Kind::op ? "; give its path from the including file's folder, or its full path"
                                               : "; name its folder in include_dirs"));
  }
  for (const Token& error : preprocessed.errors) {
    refuse_at(error, concat("#error ", error.text));
  }
}

SharedVariable& DeviceSource::variable(const std::string& name) const {
  const os::Uninterrupted uninterrupted;
  const std::scoped_lock lock(variables_->guard);
  return variables_->by_name[name];
}

bool DeviceSource::is_shared(const Analysis& analysis, const Declaration& declaration) const {
  if (!analysis.policy.points_to_function(declaration)) {
    return is_device_variable(declaration) || !analysis.policy.variables_pointed_to(declaration).empty();
  }
  for (const Token* name : variables_on_device(declaration)) {
    const bool is_used_by_host = kind_ == Kind::extension && analysis.used_by_host.contains(name->text);
    const auto [first, end] = analysis.assigned.equal_range(name->text);
    const bool is_assigned = std::any_of(first, end, [&](const auto& each) { return each.second != name; });
    if (!is_used_by_host && !is_assigned) continue;
    refuse_at(*name, concat("each kernel is compiled apart, so ", name->text,
                            ", a pointer to a __device__ function, can be neither changed nor given to the host"));
  }
  return false;
}

void DeviceSource::share_variables(const Analysis& analysis, const Reached& reached, Machine machine,
                                   Rewriter& rewriter, Program& program) const {
  Names through_pointers;
  std::unordered_set<std::string> listed;
  std::unordered_set<std::string> pointers;
  for (const auto& [declaration, loses_body] : reached.kept) {
    if (declaration->kind == Declaration::Kind::variable && declaration->says({"__managed__"})) {
      fail(ErrorKind::compile, "could not compile a kernel that uses ", declaration->name(),
           ": jitops lacks __managed__ variables");
    }
    if (!is_shared(analysis, *declaration)) continue;
    const bool is_constant = declaration->says({"__constant__"});
    const bool is_uninitialised = initialiser_of(*declaration).empty() && !is_extern(*declaration);
    // Kernels cannot write constant memory, so a module's own copy will do, and it is the faster to read.
    const bool is_copied =
        is_constant && !machine.is_emulator() && analysis.policy.variables_pointed_to(*declaration).empty();
    for (const Token* name : variables_on_device(*declaration)) {
      if (kind_ != Kind::extension && reached.names.contains(name->text) &&
          (analysis.filled_by_host.contains(name->text) || (is_constant && is_uninitialised))) {
        fail(ErrorKind::compile, "could not compile a kernel that reads ", name->text,
             ", which only host code fills; pass those values as an argument");
      }
      if (is_copied && (kind_ != Kind::extension || !analysis.used_by_host.contains(name->text))) continue;
      const std::string qualified = concat(declaration->scope, name->text);
      if (!listed.insert(qualified).second) continue;
      program.variables.push_back({&variable(qualified),
                                   is_copied ? qualified : concat(declaration->scope, storage_name(name->text)),
                                   is_copied ? "" : qualified});
      if (!is_copied) through_pointers.insert(name->text);
    }
    if (!is_copied) declare_through_pointer(*declaration, pointers, rewriter);
  }
  if (through_pointers.empty()) return;
  program.source += "#include \"authoring/variables.cuh\"\n";
  use_through_pointers(through_pointers, analysis.parsed->body, rewriter);
  for (const auto& [declaration, loses_body] : reached.kept) {
    use_through_pointers(through_pointers, *declaration, analysis.parsed->brackets, rewriter);
  }
}

UserFile DeviceSource::user_file(std::string name, Tokens part, const Rewriter& rewriter) const {
  UserFile file{.name = std::move(name)};
  rewriter.for_each_line(part, [&](std::string_view line, const Token& first) {
    const SourceText& source = tree_.files()[first.file].source;
    file.text.append(line).push_back('\n');
    file.origins.resize(file.origins.size() + 1 + std::ranges::count(line, '\n'),
                        {source.shown_as, source.first_line + static_cast<int>(first.line) - 1});
  });
  return file;
}

Program DeviceSource::program(std::string_view roots, Machine machine, std::string_view header) const {
  const os::Uninterrupted uninterrupted;
  const std::scoped_lock lock(guard_);
  const Analysis& analysed = analysis(machine);
  const Parsed& parsed = *analysed.parsed;
  const Reached found = reached(analysed, roots);
  refuse_errors(parsed.preprocessed, found);
  Rewriter rewriter(parsed.tokens);
  for (const Declaration* each : found.dropped) rewriter.drop(each->tokens);
  for (const Token& token : parsed.tokens) {
    if (token.is_directive() && !matters_on_device(token)) rewriter.drop({&token, 1});
    if (token.kind == Token::Kind::mistake && !rewriter.is_dropped(token)) {
      refuse_at(token, token.text);
    }
  }

  Program program{.source = shim_includes(found.names)};
  include_libraries(parsed.tokens, found.names, machine, program);
  program.source += concat("#include \"", header, "\"\n");
  share_variables(analysed, found, machine, rewriter, program);
  if (machine.is_emulator()) {
    refuse_what_cannot_be_emulated(parsed, found);
    if (emulate_shared_memory(parsed.tokens, rewriter)) program.source += "#include \"emulator/dynamic_shared.cuh\"\n";
    mark_loops_and_returns(parsed.brackets, rewriter);
    if (clamp_casts(parsed.brackets, rewriter)) program.source += "#include \"emulator/casts.cuh\"\n";
  }
  program.user_files.push_back(user_file(declarations_file(), parsed.declarations(), rewriter));
  if (kind_ == Kind::op) program.user_files.push_back(user_file(body_file(), parsed.body, rewriter));
  program.source += concat("#include \"", declarations_file(), "\"\n");
  return program;
}

std::string DeviceSource::include_body() { return concat("#include \"", body_file(), "\"\n"); }

}  // namespace jitops::frontend
