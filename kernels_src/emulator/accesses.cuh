// Tells the runtime of every load and store. With -fsanitize=thread the compiler calls these before each, and
// ThreadSanitizer's own library, which would define them, is not linked.
#pragma once

#include "emulator/builtins.cuh"

// NOLINTBEGIN(*-reserved-identifier, *-identifier-naming, *-macro-parentheses): the names are the compiler's
#define JITOPS_HOOK extern "C" JITOPS_UNWATCHED __attribute__((used))
#define JITOPS_NOTE(address, bytes, is_write)                   \
  if (const auto* machine = jitops::kernels::emulator::machine) \
  machine->access(address, bytes, is_write, __builtin_return_address(0))
#define JITOPS_HOOKS(prefix, bytes)                                                          \
  JITOPS_HOOK void __tsan_##prefix##read##bytes(void* at) { JITOPS_NOTE(at, bytes, false); } \
  JITOPS_HOOK void __tsan_##prefix##write##bytes(void* at) { JITOPS_NOTE(at, bytes, true); }

// clang-format off
JITOPS_HOOKS(, 1) JITOPS_HOOKS(, 2) JITOPS_HOOKS(, 4) JITOPS_HOOKS(, 8) JITOPS_HOOKS(, 16)
JITOPS_HOOK void __tsan_init() {}
JITOPS_HOOK void __tsan_func_entry(void* /*caller*/) {}
// clang-format on
JITOPS_HOOK void __tsan_vptr_update(void* /*at*/, void* /*table*/) {}

#ifdef __clang__
// clang-format off
JITOPS_HOOKS(unaligned_, 2) JITOPS_HOOKS(unaligned_, 4) JITOPS_HOOKS(unaligned_, 8) JITOPS_HOOKS(unaligned_, 16)
JITOPS_HOOK void __tsan_func_exit() {}
// clang-format on
JITOPS_HOOK void __tsan_vptr_read(void* /*at*/) {}
JITOPS_HOOK void* __tsan_memset(void* to, int byte, __SIZE_TYPE__ bytes) { return __builtin_memset(to, byte, bytes); }
JITOPS_HOOK void* __tsan_memmove(void* to, const void* from, __SIZE_TYPE__ bytes) {
  return __builtin_memmove(to, from, bytes);
}
JITOPS_HOOK void* __tsan_memcpy(void* to, const void* from, __SIZE_TYPE__ bytes) {
  JITOPS_NOTE(from, bytes, false);
  JITOPS_NOTE(to, bytes, true);
  return __builtin_memmove(to, from, bytes);
}
#else
JITOPS_HOOK void __tsan_func_exit(void* /*unused*/) {}
JITOPS_HOOK void __tsan_read_range(void* at, long bytes) { JITOPS_NOTE(at, bytes, false); }
JITOPS_HOOK void __tsan_write_range(void* at, long bytes) { JITOPS_NOTE(at, bytes, true); }
#endif

// The linker's bounds of the variables that start at zero, among which are the __shared__ ones.
extern "C" __attribute__((visibility("hidden"))) char __bss_start[], _end[];
JITOPS_EXPORT char* const jitops_statics[] = {__bss_start, _end};
// NOLINTEND(*-reserved-identifier, *-identifier-naming, *-macro-parentheses)
