#include "extension/host_source.hpp"

#include "core/error.hpp"
#include "extension/launch_syntax.hpp"
#include "frontend/device_variables.hpp"
#include "frontend/library_headers.hpp"
#include "frontend/parsed.hpp"
#include "frontend/reach.hpp"
#include "jit/hash.hpp"

namespace jitops::extension {
namespace {

using namespace frontend;
using Kind = Declaration::Kind;

// Host code stays, and so does as much of the device code as it names. The rest may use what only a GPU has.
Fate fate_on_host(const Declaration& declaration, const Declaration* owner) {
  if (declaration.is_kernel()) return {.is_kept = true, .loses_body = true};
  if (declaration.kind == Kind::type || !declaration.says({"__device__", "__constant__", "__shared__"})) {
    return {.is_kept = true};
  }
  if (declaration.kind == Kind::variable) return declaration.says({"__shared__"}) ? Fate{} : Fate::by_name(declaration);
  const bool is_for_host_too = declaration.says({"__host__"});
  if (declaration.kind != Kind::function) return {.is_kept = is_for_host_too};
  if (!is_for_host_too && declaration.is_out_of_line()) return {};

  Fate fate = Fate::by_name(declaration);
  const bool other_files_may_call =
      owner == nullptr && is_for_host_too && !declaration.body.empty() && declaration.template_parameters.empty() &&
      !declaration.says({"inline", "__inline__", "__forceinline__", "static", "constexpr"});
  fate.is_kept = other_files_may_call || (owner != nullptr && is_called_implicitly(declaration, *owner)) ||
                 (is_for_host_too && declaration.is_out_of_line()) || declaration.name() == "operator";
  // A constant expression or a deduced type needs the body. An empty one keeps a constructor trivial to run.
  const Tokens specifiers(declaration.head.data(),
                          declaration.names.empty() ? declaration.head.data() : declaration.names[0]);
  fate.loses_body = !is_for_host_too && declaration.body.size() > 2 && !has_any_of(specifiers, {"constexpr", "auto"});
  return fate;
}

// The host has a variable of its own in the place of each, whose address stands for it in cudaMemcpyToSymbol.
void register_variables(const Declaration& declaration, Names& announced, Rewriter& rewriter) {
  if (is_extern(declaration)) {
    announced.insert(declaration.name());
    return;
  }
  if (!declaration.says({"static", "extern", "inline"}) && !announced.contains(declaration.name())) {
    rewriter.put_before(declaration.tokens[0], "static");
  }
  for (const Token* name : variables_on_device(declaration)) {
    rewriter.put_after(declaration.tokens.back(),
                       concat("static const ::jitops::ext::Variable jitops_variable_", name->text, "(jitops_unit, ",
                              string_literal(concat(declaration.scope, name->text)), ", &", name->text, ");"));
  }
}

// Every .cu file has CUDA's and torch's shims. Pragmas about loops would be in the way among macros' arguments.
bool matters_on_host(const Token& directive) {
  if (directive.kind == Token::Kind::pragma) return directive.text.starts_with("pack ");
  const std::string_view shim = shim_for(header_name(directive.text));
  return shim != "shims/cuda.h" && shim != "shims/torch.h";
}

Rewriter rewritten(const Parsed& parsed) {
  Rewriter rewriter(parsed.tokens);
  const Reached reached = reach(parsed.outline, fate_on_host, {});
  for (const Declaration* each : reached.dropped) rewriter.drop(each->tokens);
  Names announced;
  for (const auto& [declaration, loses_body] : reached.kept) {
    if (declaration->is_kernel()) {
      rewrite_as_stub(*declaration, parsed.brackets, rewriter);
    } else if (loses_body) {
      rewriter.replace(declaration->body,
                       concat("{ ::jitops::ext::refuse_device_function(", string_literal(declaration->name()), "); }"));
    } else if (is_device_variable(*declaration)) {
      register_variables(*declaration, announced, rewriter);
    }
  }
  for (const Token& token : parsed.tokens) {
    if (token.kind == Token::Kind::mistake) throw SyntaxError(token, std::string(token.text));
    if (token.is_directive() && !matters_on_host(token)) rewriter.drop({&token, 1});
  }
  rewrite_launches(parsed.brackets, rewriter);
  return rewriter;
}

// Texts are inline variables named by their hashes, so that the linker keeps one copy of a header that many files have.
std::string unit_definition(const BuildSource& source, std::string_view device_options) {
  const auto count = static_cast<uint32_t>(source.tree.files().size());
  // The format has the top files first.
  const auto renumbered = [&](uint32_t file) {
    return file == source.top_files[1] ? 1 : file > 0 && file < source.top_files[1] ? file + 1 : file;
  };
  std::string texts;
  std::vector<std::string> files(count);
  std::unordered_set<std::string> defined;
  for (uint32_t file = 0; file < count; ++file) {
    const std::string& text = source.tree.files()[file].source.text;
    const std::string name = "jitops_text_" + hash_text(text);
    if (defined.insert(name).second) texts += concat("inline const char ", name, "[] = ", string_literal(text), ";\n");
    files[renumbered(file)] = concat("{", string_literal(source.name_of(file)), ", ", name, ", ", text.size(), "},\n");
  }
  std::vector<std::string> includes;
  for (const auto& [include, file] : source.tree.includes()) {
    if (!file) continue;
    includes.push_back(
        concat("{", renumbered(include.first), ", ", renumbered(*file), ", ", string_literal(include.second), "},\n"));
  }
  return concat(texts, "static const jitops_ext_file jitops_files[] = {\n", join(files, ""), "};\n",
                "static const jitops_ext_include jitops_includes[] = {\n", join(includes, ""), "{}};\n",
                "static const jitops_ext_unit jitops_unit = {sizeof(jitops_ext_unit), jitops_files, ", count,
                ", jitops_includes, ", includes.size(), ", ", string_literal(device_options),
                "\n#ifdef _LIBCPP_VERSION\n\" -DJITOPS_LIBCXX\"\n#endif\n};\n");
}

std::string with_line_directives(const BuildSource& source, const Parsed& parsed, const Rewriter& rewriter) {
  std::string text;
  std::optional<uint32_t> file;
  uint32_t line = 0;
  rewriter.for_each_line(parsed.tokens, [&](std::string_view code, const Token& first) {
    if (first.file != file) {
      text += concat("#line ", first.line, " ", string_literal(source.name_of(first.file)), "\n");
    } else if (first.line != line) {
      text += concat("#line ", first.line, "\n");
    }
    text.append(code).push_back('\n');
    file = first.file;
    line = first.line + 1 + std::ranges::count(code, '\n');
  });
  return text;
}

}  // namespace

std::string host_source(BuildSource& source, std::string_view device_options) {
  try {
    const Parsed parsed(source.tree, source.top_files, kHostCode);
    for (const Token& error : parsed.preprocessed.errors) throw SyntaxError(error, concat("#error ", error.text));
    // Device code alone may include a header that a macro names, and the module must carry it.
    constexpr int kCommonArch = 90;
    if (source.tree.has_computed_include()) preprocess(source.tree, source.top_files, kCommonArch);
    const std::string code = with_line_directives(source, parsed, rewritten(parsed));
    return concat("#include \"shims/cuda.h\"\n#include \"shims/cuda/nvcc.h\"\n",
                  unit_definition(source, device_options), code);
  } catch (const SyntaxError& error) {
    source.tree.refuse(error);
  }
}

}  // namespace jitops::extension
