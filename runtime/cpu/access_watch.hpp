// Finds races among the loads and stores of an emulated kernel, and those beyond its dynamic shared memory.
//
// Threads take turns here, so a race gives the same numbers every time. It shows instead as two accesses to one address
// that nothing puts in order: not one thread, a barrier of their block, or a shuffle or __syncwarp of their warp.
#pragma once

#include <optional>
#include <vector>

#include "cpu/emulated_kernel.hpp"

namespace jitops::cpu {

class AccessWatch {
 public:
  void start_launch(EmulatedKernel& kernel, int64_t shared_bytes);
  void start_block();
  void pass_barrier() { barrier_ = ++clock_; }
  void pass_exchange(size_t warp) { exchanges_[warp] = ++clock_; }

  // A thread that has used a fence, atomicCAS or atomicExch may hold a lock, so it is trusted from then on.
  void trust(size_t thread) { trusted_[thread] = true; }

  // Called on the thread's own stack, before the access.
  void note(size_t thread, const char* address, size_t bytes, bool is_write, const void* code);

  // Gives the warnings. Call it when no thread is running.
  void report();

 private:
  struct Access {
    uint64_t clock = 0;
    const void* code = nullptr;
    uint32_t thread = 0;
    bool is_write = false;
  };

  // What is known of one address. Addresses that share a cell displace each other, which can only hide a race.
  struct Cell {
    const char* address = nullptr;
    Access read;
    Access write;
    bool has_many_writers = false;  // who all stored the same
  };

  struct Finding {
    Hazard hazard;
    Access earlier;
    Access later;
    bool spans_blocks;
    os::CallStack stack;  // of the later access
  };

  // A store races only if it changes something, which shows once it has happened.
  struct Suspect {
    Finding finding;
    const char* address;
    size_t bytes;
    std::array<char, 16> before;
  };

  static Cell& cell_of(std::vector<Cell>& cells, const char* address);
  [[nodiscard]] bool precedes(const Access& earlier, const Access& later) const;
  void note_shared(const char* address, size_t bytes, const Access& access);
  void note_global(const char* address, size_t bytes, const Access& access);
  void find(Hazard hazard, const Access& earlier, const Access& later, const char* address, size_t bytes);
  void settle_suspect();
  [[nodiscard]] std::string describe(const Finding& finding) const;

  EmulatedKernel* kernel_ = nullptr;
  std::span<const char> beyond_shared_;
  std::vector<Cell> shared_;
  std::vector<Cell> global_;
  std::bitset<1024> trusted_;
  std::optional<Suspect> suspect_;
  std::array<std::optional<Finding>, 3> findings_;  // by Hazard

  // The clock ticks whenever threads are put in order. The rest say when that last happened.
  uint64_t clock_ = 0;
  uint64_t launch_ = 0;
  uint64_t block_ = 0;
  uint64_t barrier_ = 0;
  std::array<uint64_t, 32> exchanges_{};
};

}  // namespace jitops::cpu
