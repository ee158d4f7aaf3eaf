// Each folder ops/NAME defines a family, in ops::NAME::define. CMake lists them as FAMILY(NAME) in families.inc.
#include <algorithm>

#include "dispatch/operator.hpp"

namespace jitops {

#define FAMILY(name)                             \
  namespace ops::name {                          \
  void define(std::vector<Operator>& operators); \
  }
#include "families.inc"
#undef FAMILY

const std::vector<Operator>& builtin_operators() {
  static const auto& all = *new std::vector<Operator>([] {
    std::vector<Operator> operators;
#define FAMILY(name) ops::name::define(operators);
#include "families.inc"
#undef FAMILY
    std::ranges::sort(operators, {}, [](const Operator& op) { return std::string_view(op.signature.name); });
    return operators;
  }());
  return all;
}

}  // namespace jitops
