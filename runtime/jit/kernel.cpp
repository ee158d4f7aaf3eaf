#include "jit/kernel.hpp"

#include <memory>
#include <vector>

#include "core/text.hpp"

namespace jitops {

std::string Constant::text() const {
  if (kind == Kind::dtype) return std::string(info(static_cast<Dtype>(value)).kernel_name);
  if (kind == Kind::boolean) return value != 0 ? "true" : "false";
  return kind == Kind::real ? to_text(std::bit_cast<double>(value)) : to_text(value);
}

std::string Variant::name() const {
  std::vector<std::string> arguments;
  for (const Constant& constant : constants) {
    if (constant.kind != Constant::Kind::absent) arguments.push_back(constant.text());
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
