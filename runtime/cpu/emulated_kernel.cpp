#include "cpu/emulated_kernel.hpp"

#include <algorithm>

#include "core/log.hpp"

namespace jitops::cpu {
namespace {

using kernels::emulator::Variable;

bool includes(const Program& program, std::string_view header) {
  return std::ranges::count(program.headers, header, &SourceFile::name) > 0;
}

bool holds(std::span<const char> memory, const void* address) {
  return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(memory.data()) < memory.size();
}

std::span<char> dynamic_shared_of(const Program& program, const os::Library& library) {
  if (!includes(program, "emulator/dynamic_shared.cuh")) return {};
  return {*static_cast<char* const*>(library.symbol("jitops_dynamic_shared")), kernels::emulator::kSharedBytes};
}

}  // namespace

EmulatedKernel::EmulatedKernel(Program program, const os::Library& library)
    : entry(reinterpret_cast<kernels::emulator::ThreadEntry>(library.symbol("jitops_emulate"))),
      dynamic_shared(dynamic_shared_of(program, library)),
      program_(std::move(program)),
      library_(library) {
  if (!includes(program_, kWatchHeader)) return;
  const auto* bounds = static_cast<const char* const*>(library.symbol("jitops_statics"));
  statics_ = {bounds[0], bounds[1]};
  if (program_.variables.empty()) return;
  const std::span variables(static_cast<const Variable*>(library.symbol("jitops_variables")),
                            program_.variables.size());
  for (const Variable& each : variables) device_variables_.emplace_back(static_cast<char*>(each.storage), each.bytes);
}

bool EmulatedKernel::is_shared(const void* address) const {
  return holds(statics_, address) &&
         std::ranges::none_of(device_variables_, [&](auto variable) { return holds(variable, address); });
}

std::string EmulatedKernel::place_of(const os::CallStack& stack) const {
  if (!is_watched()) return {};
  for (const std::string& line : os::source_lines(library_, stack)) {
    const size_t start = line.find(kUserFolder);
    if (start != std::string::npos) return " at " + program_.in_users_terms(line.substr(start));
    if (!is_users() && line.find("emulator/") == std::string::npos) return " at " + line;
  }
  return {};
}

std::string EmulatedKernel::place_of(const kernels::emulator::Site& site) const {
  return " at " + program_.in_users_terms(concat(site.file, ":", site.line));
}

void EmulatedKernel::warn_of(Hazard hazard, std::string_view problem) {
  if (!has_warned_of(hazard)) warn(program_.name, ": ", problem);
  warned_[static_cast<size_t>(hazard)] = true;
}

}  // namespace jitops::cpu
