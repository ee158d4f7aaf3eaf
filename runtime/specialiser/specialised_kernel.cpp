#include "specialiser/specialised_kernel.hpp"

#include "core/error.hpp"
#include "core/log.hpp"

namespace jitops::specialiser {
namespace {

// Empty if the kernel has no name for that argument, and so cannot use it.
std::string statement_for(const Assumption& each, std::span<const frontend::Declarator> parameters) {
  const Slot& slot = each.slot;
  if (slot.argument == Slot::kOfGrid) {
    const Dimension& dimension = *std::ranges::find(kDimensions, slot.offset, [](auto& d) { return d.slot.offset; });
    return concat("__builtin_assume(::", dimension.size, " == ", each.value, "); __builtin_assume(::", dimension.index,
                  " < ", each.value, "); ");
  }
  const auto index = static_cast<size_t>(slot.argument);
  if (index >= parameters.size() || parameters[index].name == nullptr ||
      std::ranges::any_of(parameters.first(index + 1), &frontend::Declarator::is_pack)) {
    return {};
  }
  const std::string_view name = parameters[index].name->text;
  if (slot.is_pointer)
    return concat("::jitops::kernels::assume_aligned<", slot.offset, ", ", each.value, ">(", name, "); ");
  return concat("::jitops::kernels::assume_bits<::jitops::kernels::uint", 8 * slot.bytes, ", ", slot.offset, ", ",
                each.value, "U>(", name, "); ");
}

Program specialised_program(const KernelText& text, const Assumptions& assumptions) {
  Program program = text.edited([&](const frontend::Declaration& kernel, std::string_view statements) {
    const auto parameters = declarators(text.parsed().brackets, kernel.inside_parentheses());
    return concat(join(assumptions, "", [&](const Assumption& each) { return statement_for(each, parameters); }),
                  statements);
  });
  program.source.insert(0, "#include \"authoring/assume.cuh\"\n");
  return program;
}

}  // namespace

SpecialisedKernel::SpecialisedKernel(cuda::GpuBackend& backend, const Variant& general, Assumptions assumptions,
                                     const Grid& usual)
    : assumptions_(std::move(assumptions)),
      kernel_(general, concat("(", assumptions_.size(), " values fixed)"),
              [this](const KernelText& text) { return specialised_program(text, assumptions_); }) {
  const auto both = [&](int attribute) {
    return std::pair(backend.attribute(variant(), attribute), backend.attribute(general, attribute));
  };
  if (const auto [own, before] = both(cuda::kLocalBytes); own > before) {
    fail(ErrorKind::unavailable, "it needs ", own, " bytes of local memory, and the general kernel ", before);
  }
  most_threads_ = backend.attribute(variant(), cuda::kMaxThreadsPerBlock);
  if (usual.threads_in_block() > most_threads_) fail(ErrorKind::unavailable, "it has too many registers for its block");
  if (const auto [own, wanted] = both(cuda::kSharedCarveOut); own != wanted) {
    backend.set_attribute(variant(), cuda::kSharedCarveOut, wanted);
  }
  const auto [registers, before] = both(cuda::kRegisters);
  log("specialised: ", variant().name(), " has ", registers, " registers, and had ", before);
}

bool SpecialisedKernel::suits(const Launch& launch) const {
  return launch.grid.threads_in_block() <= most_threads_ &&
         std::ranges::all_of(assumptions_, [&](const Assumption& each) { return each.holds(launch); });
}

}  // namespace jitops::specialiser
