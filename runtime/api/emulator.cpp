// What work on the CPU gets from above: the Python package's settings, and NVRTC's opinion of a kernel.
#include "cpu/emulator.hpp"

#include "api/private.h"
#include "core/error.hpp"
#include "core/log.hpp"
#include "core/os/interrupt.hpp"
#include "cuda/nvrtc_search.hpp"

bool jitops::cpu::compiles_for_gpus(const Variant& variant) {
  // Every NVRTC that jitops takes knows this GPU, which has nearly every function.
  constexpr cuda::Target kCheckedTarget{90};
  try {
    const std::vector<const cuda::Nvrtc*> installed = cuda::all_nvrtcs();
    if (installed.empty()) return true;
    std::ignore = installed.front()->compile(cuda::device_program(variant, kCheckedTarget.arch), kCheckedTarget);
    return true;
  } catch (const Error& error) {
    // Any other error is about this machine, such as headers that are not installed.
    if (error.kind() != ErrorKind::compile) return true;
    warn("the emulator runs ", variant.name(), ", but a GPU would not: ", error.what());
    return false;
  }
}

void jitops_private_set_interrupt_check(int (*is_interrupted)()) { jitops::os::set_interrupt_check(is_interrupted); }

void jitops_private_watch_accesses() { jitops::cpu::watch_accesses(); }
