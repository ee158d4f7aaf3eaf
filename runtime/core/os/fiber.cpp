#include "core/os/fiber.hpp"

#include <sys/mman.h>
#include <ucontext.h>

#include <cstdint>
#include <new>

namespace jitops::os {
namespace {

constexpr size_t kStackBytes = size_t{256} << 10;
constexpr size_t kGuardBytes = size_t{64} << 10;

}  // namespace

struct Fiber::State {
  ucontext_t own{};
  ucontext_t caller{};
  void* mapping = nullptr;
};

Fiber::Fiber() : state_(std::make_unique<State>()) {
  state_->mapping = ::mmap(nullptr, kGuardBytes + kStackBytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (state_->mapping == MAP_FAILED) throw std::bad_alloc();
  ::mprotect(state_->mapping, kGuardBytes, PROT_NONE);
}

Fiber::~Fiber() { ::munmap(state_->mapping, kGuardBytes + kStackBytes); }

void Fiber::restart(void (*body)()) {
  ::getcontext(&state_->own);
  state_->own.uc_stack.ss_sp = static_cast<char*>(state_->mapping) + kGuardBytes;
  state_->own.uc_stack.ss_size = kStackBytes;
  state_->own.uc_link = &state_->caller;
  ::makecontext(&state_->own, body, 0);
  // AddressSanitizer would otherwise forget this stack's red zones, slowly, at every switch.
  state_->own.uc_stack = {};
}

void Fiber::resume() { ::swapcontext(&state_->caller, &state_->own); }

void Fiber::yield() { ::swapcontext(&state_->own, &state_->caller); }

bool Fiber::owns(const void* address) const {
  return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(state_->mapping) <
         kGuardBytes + kStackBytes;
}

}  // namespace jitops::os
