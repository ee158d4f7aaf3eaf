#include "cpu/access_watch.hpp"

#include <algorithm>
#include <cstring>

#include "core/text.hpp"

namespace jitops::cpu {
namespace {

constexpr size_t kWarpSize = 32;
constexpr size_t kWordBytes = 4;
constexpr size_t kCells = size_t{1} << 16;  // one for each word of the largest shared memory

}  // namespace

void AccessWatch::start_launch(EmulatedKernel& kernel, int64_t shared_bytes) {
  kernel_ = &kernel;
  beyond_shared_ = kernel.dynamic_shared.subspan(std::min<size_t>(shared_bytes, kernel.dynamic_shared.size()));
  suspect_.reset();
  findings_ = {};
  launch_ = ++clock_;
  if (!kernel.is_watched()) return;
  shared_.resize(kCells);
  global_.resize(kCells);
}

void AccessWatch::start_block() {
  block_ = barrier_ = ++clock_;
  trusted_.reset();
}

AccessWatch::Cell& AccessWatch::cell_of(std::vector<Cell>& cells, const char* address) {
  // Neighbouring words get neighbouring cells. The higher bits keep apart tensors that are aligned alike.
  const auto bits = reinterpret_cast<uintptr_t>(address);
  const size_t word = bits / kWordBytes;
  Cell& cell = cells[(word + (bits % kWordBytes * (kCells / kWordBytes)) + (word / kCells * 40503)) % kCells];
  if (cell.address != address) cell = {address};
  return cell;
}

bool AccessWatch::precedes(const Access& earlier, const Access& later) const {
  if (earlier.clock < block_) return earlier.clock < launch_;
  const size_t warp = later.thread / kWarpSize;
  return earlier.thread == later.thread || earlier.clock < barrier_ ||
         (earlier.thread / kWarpSize == warp && earlier.clock < exchanges_[warp]);
}

void AccessWatch::note(size_t thread, const char* address, size_t bytes, bool is_write, const void* code) {
  const Access access{clock_, code, static_cast<uint32_t>(thread), is_write};
  // Not at a load, since a copy announces its store and then its load before it does either.
  if (is_write) settle_suspect();
  const bool is_shared = kernel_->is_shared(address);
  if (is_shared && address + bytes > beyond_shared_.data() && address < std::to_address(beyond_shared_.end())) {
    find(Hazard::shared_overrun, access, access, address, 0);
  }
  if (trusted_[thread]) return;
  const size_t step = bytes % kWordBytes == 0 ? kWordBytes : bytes;
  for (const char* part = address; part < address + bytes; part += step) {
    is_shared ? note_shared(part, step, access) : note_global(part, step, access);
  }
}

void AccessWatch::note_shared(const char* address, size_t bytes, const Access& access) {
  Cell& cell = cell_of(shared_, address);
  // Each block has shared memory of its own.
  const auto conflicts = [&](const Access& earlier) { return earlier.clock >= block_ && !precedes(earlier, access); };
  if (access.is_write) {
    cell.has_many_writers = conflicts(cell.write);
    if (cell.has_many_writers || conflicts(cell.read)) {
      find(Hazard::shared_race, cell.has_many_writers ? cell.write : cell.read, access, address, bytes);
    }
    cell.write = access;
    return;
  }
  if (conflicts(cell.write) && !cell.has_many_writers) find(Hazard::shared_race, cell.write, access, address, 0);
  if (!conflicts(cell.read)) cell.read = access;
}

// Only an update counts here: a store to what the same thread has just loaded, as in +=.
void AccessWatch::note_global(const char* address, size_t bytes, const Access& access) {
  Cell& cell = cell_of(global_, address);
  if (!access.is_write) {
    cell.read = access;
    return;
  }
  const bool is_update = cell.read.clock >= block_ && cell.read.thread == access.thread;
  if (is_update && !precedes(cell.write, access)) find(Hazard::lost_update, cell.write, access, address, bytes);
  cell.write = is_update ? access : Access();
}

// It stands only if the `bytes` at `address` then change, unless there are none.
void AccessWatch::find(Hazard hazard, const Access& earlier, const Access& later, const char* address, size_t bytes) {
  std::optional<Finding>& known = findings_[static_cast<size_t>(hazard)];
  if (known || kernel_->has_warned_of(hazard) || (bytes > 0 && suspect_)) return;
  Finding finding{hazard, earlier, later, earlier.clock < block_};
  finding.stack.capture();
  if (bytes == 0) {
    known = finding;
    return;
  }
  Suspect suspect{finding, address};
  suspect.bytes = std::min(bytes, suspect.before.size());
  std::memcpy(suspect.before.data(), address, suspect.bytes);
  suspect_ = suspect;
}

void AccessWatch::settle_suspect() {
  if (suspect_ && std::memcmp(suspect_->address, suspect_->before.data(), suspect_->bytes) != 0) {
    findings_[static_cast<size_t>(suspect_->finding.hazard)] = suspect_->finding;
  }
  suspect_.reset();
}

std::string AccessWatch::describe(const Finding& finding) const {
  const auto action = [&](const Access& access, const os::CallStack& stack, std::string_view object) {
    return concat("thread ", access.thread, access.is_write ? " writes" : " reads", object, kernel_->place_of(stack));
  };
  if (finding.hazard == Hazard::shared_overrun) {
    return concat(action(finding.later, finding.stack, " past the end of dynamic shared memory"),
                  "; the launch asked for ", beyond_shared_.data() - kernel_->dynamic_shared.data(), " bytes");
  }
  if (finding.hazard == Hazard::lost_update) {
    return concat("a race: ", finding.spans_blocks ? "threads of several blocks" : "several threads",
                  " update one element", kernel_->place_of(finding.stack),
                  ", and a GPU would lose some of the updates; use atomicAdd, or .add() in jitops.op");
  }
  const os::CallStack earlier{{reinterpret_cast<uintptr_t>(finding.earlier.code) - 1}};
  return concat("a race on shared memory: ", action(finding.earlier, earlier, " an element"), " and ",
                action(finding.later, finding.stack, " it"),
                ", with no __syncthreads() between; a GPU may give other numbers");
}

void AccessWatch::report() {
  settle_suspect();
  for (std::optional<Finding>& finding : findings_) {
    if (finding) kernel_->warn_of(finding->hazard, describe(*finding));
    finding.reset();
  }
}

}  // namespace jitops::cpu
