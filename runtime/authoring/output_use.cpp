#include "authoring/output_use.hpp"

#include <algorithm>

namespace jitops::authoring {
namespace {

using frontend::Names;
using frontend::Token;

class Mention {
 public:
  Mention(std::span<const Token> body, size_t at) : body_(body), at_(at) {}

  [[nodiscard]] bool takes_address() const { return near(1) == "." && near(2) == "data"; }
  [[nodiscard]] bool adds() const { return near(1) == "." && near(2) == "add"; }
  [[nodiscard]] bool keeps_extremes() const { return near(1) == "." && (near(2) == "max" || near(2) == "min"); }

  // To a function, say, rather than indexed or tested.
  [[nodiscard]] bool is_passed_on() const {
    const bool is_tested = near(-1) == "!" || near(-2) == "if" || near(1) == "&&" || near(1) == "||" || near(1) == "?";
    return near(1) != "(" && near(1) != "." && !is_tested;
  }

  // As in y(i) += 1, or anything else that is no plain store.
  [[nodiscard]] bool reads() const {
    constexpr int kLongestIndices = 256;
    int step = 1;
    for (int depth = 0; step == 1 || (depth > 0 && step < kLongestIndices); ++step) {
      depth += (near(step) == "(" ? 1 : 0) - (near(step) == ")" ? 1 : 0);
    }
    return near(1) == "(" && near(step) != "=";
  }

  // Whether it opens the statement `y(i, j) = ...`.
  [[nodiscard]] bool assigns(std::span<const std::string> indices) const {
    if ((!near(-1).empty() && near(-1) != ";" && near(-1) != "}") || near(1) != "(") return false;
    int step = 2;
    for (const std::string& index : indices) {
      if ((step > 2 && near(step++) != ",") || near(step++) != index) return false;
    }
    return near(step) == ")" && near(step + 1) == "=";
  }

 private:
  [[nodiscard]] std::string_view near(int step) const {
    return at_ + step < body_.size() ? body_[at_ + step].text : "";
  }

  std::span<const Token> body_;
  size_t at_;
};

}  // namespace

OutputUse OutputUse::of(std::string_view output, std::span<const Token> body, const Names& names,
                        std::span<const std::string> indices) {
  OutputUse use;
  int mentions = 0;
  int depth = 0;
  bool may_skip = names.contains("goto");
  for (size_t at = 0; at < body.size(); ++at) {
    const Token& token = body[at];
    depth += (token == "(" || token == "{" ? 1 : 0) - (token == ")" || token == "}" ? 1 : 0);
    may_skip |= token == "return" || token.opens_directive();
    const Mention mention(body, at);
    if (token != output || is_qualified(body, at)) continue;
    ++mentions;
    use.is_atomic |= mention.adds() || (mention.is_passed_on() && names.contains("add"));
    use.keeps_extremes |= mention.keeps_extremes();
    use.accumulates |= mention.adds() || mention.keeps_extremes() || mention.is_passed_on() || mention.reads();
    use.is_raw |= mention.takes_address() || (mention.is_passed_on() && names.contains("data"));
    use.is_stored_by_every_thread = mentions == 1 && depth == 0 && !may_skip && mention.assigns(indices);
  }
  use.is_atomic |= names.contains("atomicAdd") || names.contains("gpuAtomicAdd");
  return use;
}

}  // namespace jitops::authoring
