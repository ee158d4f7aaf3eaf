#include "extension/launch_syntax.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace jitops::extension {
namespace {

using namespace frontend;

bool is_operand(const Token& token) { return token.is_name() && !is_any_of(token, {"return", "else", "do"}); }

// Where an expression such as `ops::sum<T, 4>`, `table[i].kernel` or `(*pointer)` starts, given its end.
size_t callee_start(const Brackets& brackets, size_t end) {
  const Tokens tokens = brackets.tokens();
  size_t at = end;
  for (size_t parts = 0; at > 0; ++parts) {
    if (parts > kMaxNesting)
      throw SyntaxError(tokens[end], concat("a launched kernel's name may have ", kMaxNesting, " parts"));
    const Token& last = tokens[at - 1];
    if (is_any_of(last, {">", ">>"}) && brackets.opening_angle(at - 1) != kNone) {
      at = brackets.opening_angle(at - 1);
    } else if (last == "]") {
      at = brackets.partner(at - 1);
    } else if (last == ")") {
      // The parentheses of `if (x)` are not part of what follows them.
      const size_t opener = brackets.partner(at - 1);
      if (opener > 0 && is_any_of(tokens[opener - 1], {"if", "for", "while", "constexpr"})) break;
      at = opener;
    } else if (is_operand(last)) {
      at -= at > 1 && tokens[at - 2] == "template" ? 2 : 1;
      if (!is_qualified(tokens, at)) break;
      --at;
    } else {
      break;
    }
  }
  return at;
}

// The first of the tokens that end in >>> just before `parenthesis`; kNone if they do not.
size_t closing_chevrons(Tokens tokens, size_t parenthesis) {
  size_t at = parenthesis;
  size_t count = 0;
  while (count < 3 && is_any_of(tokens[at - 1], {">", ">>"})) count += tokens[--at].text.size();
  return count >= 3 ? at : kNone;
}

void rewrite_launch(const Brackets& brackets, size_t opening, Rewriter& rewriter) {
  const Tokens tokens = brackets.tokens();
  size_t parenthesis = opening + 2;
  for (;; parenthesis = brackets.skip(parenthesis)) {
    if (parenthesis == tokens.size() || tokens[parenthesis] == ";" || brackets.partner(parenthesis) < parenthesis) {
      throw SyntaxError(tokens[opening], "a launch is written kernel<<<blocks, threads>>>(arguments)");
    }
    if (tokens[parenthesis] == "(" && closing_chevrons(tokens, parenthesis) != kNone) break;
  }
  const size_t start = callee_start(brackets, opening);
  if (start == opening) throw SyntaxError(tokens[opening], "this launch names no kernel");
  const size_t closing = closing_chevrons(tokens, parenthesis);
  const auto text_of = [&](size_t first, size_t end, std::string_view between) {
    return join(tokens.subspan(first, end - first), between, [](const Token& each) { return each.text; });
  };
  // In `<<<1, kThreads<T>>>>`, the first of those tokens also closes a template's arguments.
  const std::string settings = text_of(opening + 2, closing, " ") + text_of(closing, parenthesis, "").substr(3);
  rewriter.put_before(tokens[start], concat("(::jitops::ext::LaunchSettings(", settings, "),"));
  rewriter.drop(tokens.subspan(opening, parenthesis - opening));
  rewriter.put_after(tokens[brackets.partner(parenthesis)], ")");
}

struct Named {
  std::string name;
  std::string_view ellipsis;
};

// A parameter that has the kernel's own name would hide it from the stub.
std::vector<Named> name_all(const Brackets& brackets, Tokens list, std::string_view stem, std::string_view kernel,
                            Rewriter& rewriter) {
  std::vector<Named> all;
  for (const Declarator& each : declarators(brackets, list)) {
    const bool keeps_name = each.name != nullptr && *each.name != kernel;
    all.push_back({keeps_name ? std::string(each.name->text) : concat(stem, all.size()), each.is_pack ? "..." : ""});
    if (each.name == nullptr) {
      rewriter.put_after(*each.last, all.back().name);
    } else if (!keeps_name) {
      rewriter.replace(*each.name, all.back().name);
    }
  }
  return all;
}

}  // namespace

void rewrite_launches(const Brackets& brackets, Rewriter& rewriter) {
  const Tokens tokens = brackets.tokens();
  for (size_t at = 1; at + 1 < tokens.size(); ++at) {
    if (tokens[at] == "<<" && tokens[at + 1] == "<" && tokens[at - 1] != "operator" &&
        !rewriter.is_dropped(tokens[at])) {
      rewrite_launch(brackets, at, rewriter);
    }
  }
}

void rewrite_as_stub(const Declaration& kernel, const Brackets& brackets, Rewriter& rewriter) {
  const auto list = [](const std::vector<Named>& all, std::string_view before, std::string_view after) {
    return join(all, ", ", [&](const Named& each) { return concat(before, each.name, after, each.ellipsis); });
  };
  const std::vector<Named> arguments =
      name_all(brackets, kernel.template_parameters, "jitops_template_", kernel.name(), rewriter);
  const std::vector<Named> parameters =
      name_all(brackets, kernel.inside_parentheses(), "jitops_parameter_", kernel.name(), rewriter);

  // As it was written, so that a specialisation has its template arguments.
  const Token* first = kernel.names[0];
  while (first - kernel.tokens.data() > 2 && first[-1] == "::") first -= 2;
  std::string self = spelling({first, kernel.parameters.data()});
  if (!arguments.empty()) self += concat("<", list(arguments, "", ""), ">");

  // A kernel is listed even if only dead code launches it, so the compiler must keep its stub.
  rewriter.replace(*std::ranges::find(kernel.tokens, "__global__", &Token::text), "__attribute__((used))");

  // The mangled name of a local type spells the instantiation of the function around it.
  rewriter.replace(
      kernel.body,
      concat("{ using jitops_Type = ::jitops::ext::StubType<", list(parameters, "decltype(", ")"), ">; ",
             "struct jitops_Tag; static ::jitops::ext::Stub<jitops_Type> jitops_stub(&", self,
             ", typeid(jitops_Tag*), jitops_unit); (void)::jitops::ext::is_listed<&jitops_stub>; ",
             "jitops_stub.kernel.launch({", list(parameters, "(const void*)__builtin_addressof(", ")"), "}); }"));
}

}  // namespace jitops::extension
