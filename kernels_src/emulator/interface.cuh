// What the runtime's scheduler and an emulated kernel know of each other.
#pragma once

namespace jitops::kernels::emulator {

using Word = unsigned long long;

// For `extern __shared__`: as much as the largest GPUs have.
inline constexpr int kSharedBytes = 227 * 1024;

struct Extent {
  unsigned x, y, z;
};

// One __syncthreads() in the source.
struct Site {
  const char* file;
  int line;
  int number;  // tells apart those of one line
};

struct Machine {
  Extent thread;  // the scheduler updates this before it resumes a thread
  Extent block;
  Extent block_size;
  Extent grid_size;

  void (*barrier)(const Site& site);

  // Waits for the given lanes of the warp, and returns the 32 values offered; absent lanes give 0.
  const Word* (*exchange)(unsigned lanes, Word value);

  // Ends the launch with an error. It does not return.
  void (*trap)(const char* reason);

  // Lets the runtime look for Ctrl-C. No other thread runs meanwhile.
  void (*pause)();

  // The thread is at a `return;`, so it may mean to leave before the next barrier.
  void (*leave)();

  // The thread puts itself in order with others by a fence or a lock.
  void (*synchronise)();

  // The instruction before `code` is about to load or store.
  void (*access)(const void* address, decltype(sizeof 0) bytes, bool is_write, const void* code);
};

// A __device__ variable of a compiled kernel: its own memory, and the pointer through which the kernel reaches it.
struct Variable {
  void* storage;
  decltype(sizeof 0) bytes;
  void* pointer;
};

using ThreadEntry = void (*)(const Machine* machine, const void* const* arguments);

}  // namespace jitops::kernels::emulator
