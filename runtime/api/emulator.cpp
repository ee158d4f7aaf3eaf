// How the Python package steers work on the CPU.
#include "cpu/emulator.hpp"

#include "api/private.h"
#include "core/os/interrupt.hpp"

void jitops_private_set_interrupt_check(int (*is_interrupted)()) { jitops::os::set_interrupt_check(is_interrupted); }

void jitops_private_watch_accesses() { jitops::cpu::watch_accesses(); }
