#include "cpu/backend.hpp"

#include <algorithm>
#include <atomic>
#include <stdexcept>
#include <system_error>
#include <thread>
#include <vector>

#include "core/os/interrupt.hpp"
#include "core/os/process.hpp"
#include "core/stopwatch.hpp"

namespace jitops::cpu {
namespace {

// Starting a thread takes about as long as a tenth of this much work.
constexpr double kCostPerThread = 2e5;
constexpr int64_t kPiecesPerThread = 16;

// Ctrl-C takes effect between pieces.
constexpr int kQuickMilliseconds = 5;
constexpr int64_t kGrowth = 8;

}  // namespace

int CpuBackend::processors() const { return threads_ > 0 ? threads_ : os::processor_count(); }

void CpuBackend::launch_with(const Variant& variant, const Grid& /*grid*/, const void* const* /*arguments*/) {
  throw std::logic_error(variant.name() + " cannot run on the CPU");
}

// Threads last for one loop. With no pool, a forked child has nothing to inherit, and no idle worker
// competes with the host's own.
void CpuBackend::run(const Loop& loop, const void* params) {
  if (loop.items == 0) return;
  const double worthwhile = static_cast<double>(loop.items) * static_cast<double>(loop.item_cost) / kCostPerThread;
  const auto threads =
      worthwhile < 2 ? 1 : std::min(loop.items, static_cast<int64_t>(std::min<double>(worthwhile, processors())));
  const int64_t largest = threads == 1 ? loop.items : std::max<int64_t>(1, loop.items / (threads * kPiecesPerThread));
  std::atomic<int64_t> next = 0;
  // What an item costs may depend on the data, so pieces start at one item, and grow while they are quick.
  const auto work = [&](const auto& goes_on) {
    for (int64_t piece = 1;;) {
      const Stopwatch stopwatch;
      const int64_t first = next.fetch_add(piece);
      if (first < loop.items) loop.on_host(params, first, std::min(first + piece, loop.items));
      if (first + piece >= loop.items || !goes_on()) return;
      if (stopwatch.milliseconds() < kQuickMilliseconds) piece = std::min(piece * kGrowth, largest);
    }
  };

  std::vector<std::jthread> helpers;
  try {
    const auto help = [&](const std::stop_token& token) { work([&] { return !token.stop_requested(); }); };
    while (std::ssize(helpers) + 1 < threads) helpers.emplace_back(help);
  } catch (const std::system_error&) {  // NOLINT(*-empty-catch): the threads that did start share the work
  }
  const Stopwatch whole;
  work([&] {
    if (whole.milliseconds() >= kQuickMilliseconds) os::stop_if_interrupted();
    return true;
  });
}

}  // namespace jitops::cpu
