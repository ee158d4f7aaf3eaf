#include "cpu/backend.hpp"

#include <algorithm>
#include <atomic>
#include <stdexcept>
#include <system_error>
#include <thread>
#include <vector>

#include "core/os/process.hpp"

namespace jitops::cpu {
namespace {

// Starting a thread takes about as long as a tenth of this much work.
constexpr double kCostPerThread = 2e5;
constexpr int64_t kPiecesPerThread = 16;

}  // namespace

int CpuBackend::processors() const { return threads_ > 0 ? threads_ : os::processor_count(); }

void CpuBackend::launch_with(const Variant& variant, const Grid& /*grid*/, const void* const* /*arguments*/) {
  throw std::logic_error(variant.name() + " cannot run on the CPU");
}

// Threads last for one loop. With no pool, a forked child has nothing to inherit, and no idle worker
// competes with the host's own.
void CpuBackend::run(const Loop& loop, const void* params) {
  const double worthwhile = static_cast<double>(loop.items) * static_cast<double>(loop.item_cost) / kCostPerThread;
  if (worthwhile < 2) {
    loop.on_host(params, 0, loop.items);
    return;
  }
  const auto threads = std::min(loop.items, static_cast<int64_t>(std::min<double>(worthwhile, processors())));
  const int64_t piece = std::max<int64_t>(1, loop.items / (threads * kPiecesPerThread));
  std::atomic<int64_t> next = 0;
  const auto work = [&] {
    for (int64_t first = next.fetch_add(piece); first < loop.items; first = next.fetch_add(piece)) {
      loop.on_host(params, first, std::min(first + piece, loop.items));
    }
  };

  std::vector<std::jthread> helpers;
  try {
    while (std::ssize(helpers) + 1 < threads) helpers.emplace_back(work);
  } catch (const std::system_error&) {  // NOLINT(*-empty-catch): the threads that did start share the work
  }
  work();
}

}  // namespace jitops::cpu
