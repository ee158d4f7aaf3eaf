#include "jit/kernel.hpp"

#include <memory>
#include <vector>

#include "core/text.hpp"

namespace jitops {

std::string Variant::name() const {
  std::vector<std::string> arguments;
  for (const Constant& constant : constants) {
    switch (constant.kind) {
      case Constant::Kind::dtype: arguments.emplace_back(info(static_cast<Dtype>(constant.value)).kernel_name); break;
      case Constant::Kind::integer: arguments.push_back(to_text(constant.value)); break;
      case Constant::Kind::boolean: arguments.emplace_back(constant.value != 0 ? "true" : "false"); break;
      case Constant::Kind::absent: break;
    }
  }
  return arguments.empty() ? std::string(kernel->type()) : concat(kernel->type(), "<", join(arguments, ", "), ">");
}

LoadedKernel& Kernel::row(const Constants& constants, int place) {
  std::unique_ptr<LoadedKernel> fresh;
  LoadedKernel* first = rows_.load(std::memory_order_acquire);
  while (true) {
    for (LoadedKernel* row = first; row != nullptr; row = row->next) {
      if (row->place == place && row->constants == constants) return *row;
    }
    if (!fresh) fresh = std::make_unique<LoadedKernel>(constants, place);
    fresh->next = first;
    if (rows_.compare_exchange_strong(first, fresh.get())) return *fresh.release();
  }
}

}  // namespace jitops
