#include "frontend/reach.hpp"

#include <unordered_map>
#include <utility>

namespace jitops::frontend {
namespace {

class Walk {
 public:
  explicit Walk(const Policy& policy) : policy_(policy) {}

  Reached run(const Outline& outline, const Names& roots) {
    for (const Declaration& each : outline.declarations) consider(each, nullptr);
    for (const std::string_view name : roots) reach(name);
    while (!pending_.empty()) {
      const size_t next = pending_.back();
      pending_.pop_back();
      keep(next);
    }
    for (const Candidate& each : candidates_) {
      if (each.is_kept) {
        result_.kept.push_back(each);
      } else {
        result_.dropped.push_back(each.declaration);
      }
    }
    return std::move(result_);
  }

 private:
  struct Candidate : Reached::Kept {
    bool is_kept = false;
  };

  void consider(const Declaration& declaration, const Declaration* owner) {
    const Fate fate = policy_(declaration, owner);
    const size_t index = candidates_.size();
    candidates_.push_back({{&declaration, fate.loses_body}});
    if (fate.is_kept) pending_.push_back(index);
    for (const std::string_view name : fate.kept_by) {
      (result_.names.contains(name) ? pending_ : waiting_[name]).push_back(index);
    }
  }

  void reach(std::string_view name) {
    if (!result_.names.insert(name).second) return;
    if (const auto found = waiting_.find(name); found != waiting_.end()) {
      pending_.insert(pending_.end(), found->second.begin(), found->second.end());
    }
  }

  void reach(Tokens tokens) {
    for (const Token& token : tokens) {
      if (token.is_name()) reach(token.text);
    }
  }

  void keep(size_t index) {
    if (std::exchange(candidates_[index].is_kept, true)) return;
    const Declaration& declaration = *candidates_[index].declaration;
    candidates_[index].loses_body ? reach(declaration.head) : reach_around_functions(declaration);
  }

  void reach_around_functions(const Declaration& declaration) {
    const Token* from = declaration.tokens.data();
    for (const Declaration& member : declaration.members) {
      reach({from, member.tokens.data()});
      from = member.tokens.data() + member.tokens.size();
      member.kind == Declaration::Kind::function ? consider(member, &declaration) : reach_around_functions(member);
    }
    reach({from, declaration.tokens.data() + declaration.tokens.size()});
  }

  const Policy& policy_;
  std::vector<Candidate> candidates_;
  std::vector<size_t> pending_;
  std::unordered_map<std::string_view, std::vector<size_t>> waiting_;
  Reached result_;
};

}  // namespace

Fate Fate::by_name(const Declaration& declaration) {
  Fate fate;
  for (const Token* name : declaration.names) fate.kept_by.push_back(name->text);
  return fate;
}

Reached reach(const Outline& outline, const Policy& policy, const Names& roots) {
  return Walk(policy).run(outline, roots);
}

void collect_names(Tokens tokens, Names& names) {
  for (const Token& token : tokens) {
    if (token.is_name()) names.insert(token.text);
  }
}

bool is_called_implicitly(const Declaration& member, const Declaration& owner) {
  return member.names.empty() || member.name() == owner.name() || member.says({"virtual", "override", "final"}) ||
         is_any_of(*member.names[0], {"operator", "begin", "end", "get"});
}

}  // namespace jitops::frontend
