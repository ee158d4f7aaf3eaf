#include "specialiser/specialiser.hpp"

#include <memory>
#include <utility>

#include "core/error.hpp"
#include "core/log.hpp"
#include "specialiser/background.hpp"
#include "specialiser/probe.hpp"
#include "specialiser/specialised_kernel.hpp"

namespace jitops::specialiser {

// One kernel on one GPU. Its life is: count launches, find the slots, and then by turns watch and build.
class Watch {
 public:
  Watch(const Variant& general, int device) : general_(general), device_(device) {}

  const Variant& choose(const Launch& launch) {
    if (is_left_alone) return general_;
    // The first is the most specialised.
    for (const std::atomic<const SpecialisedKernel*>& each : variants_) {
      const SpecialisedKernel* const kernel = each.load(std::memory_order_acquire);
      if (kernel == nullptr || !kernel->suits(launch)) continue;
      specialised_launch_count.fetch_add(1, std::memory_order_relaxed);
      return kernel->variant();
    }
    // A launch that finds another thread at work goes unseen, which at worst wastes a variant.
    if (is_taken_.load(std::memory_order_relaxed) || is_taken_.exchange(true, std::memory_order_acquire))
      return general_;
    if (!step(launch)) is_taken_.store(false, std::memory_order_release);
    return general_;
  }

  std::atomic<bool> is_left_alone = false;

 private:
  static constexpr int kMostVariants = 3;

  // A kernel that runs only a few times is not worth a compile, or a wait at exit.
  static constexpr int64_t kLaunchesBeforeProbe = 16;

  // Each variant needs more evidence than the one before, since that one's did not hold.
  [[nodiscard]] int64_t launches_before_build() const { return int64_t{16} << (2 * attempts_); }

  // True if it has passed the watch on to a job.
  bool step(const Launch& launch) {
    ++launches_;
    if (!has_slots_) return launches_ >= kLaunchesBeforeProbe && start([this](auto& backend) { probe(backend); });
    if (std::exchange(has_values_, true)) {
      // What has changed once is never fixed again, so that sizes which keep changing soon stop mattering.
      if (std::erase_if(steady_, [&](const Assumption& each) { return !each.holds(launch); }) > 0) launches_ = 0;
    } else {
      take_values(launch);
    }
    return launches_ >= launches_before_build() &&
           start([this, grid = launch.grid](auto& backend) { build(backend, grid); });
  }

  // A large number is a seed or an address, which no later process would share.
  void take_values(const Launch& launch) {
    constexpr uint64_t kLargest = uint64_t{1} << 40;
    for (Assumption& each : steady_) each.value = each.slot.read(launch);
    std::erase_if(steady_, [](const Assumption& each) { return each.value + kLargest > 2 * kLargest; });
  }

  void probe(cuda::GpuBackend& backend) {
    for (const Slot& slot : find_slots(backend, general_)) steady_.push_back({slot, 0});
    for (const Dimension& each : kDimensions) steady_.push_back({each.slot, 0});
    has_slots_ = true;
  }

  void build(cuda::GpuBackend& backend, const Grid& usual) {
    // It lasts for good, as a graph that has captured it may.
    variants_[attempts_++].store(new SpecialisedKernel(backend, general_, steady_, usual), std::memory_order_release);
    ++variant_count;
  }

  // If the job fails, or was the last, the watch stays taken for good.
  template <class Job>
  bool start(Job job) {
    launches_ = 0;
    run_in_background([this, job] {
      try {
        const os::Uninterrupted uninterrupted;
        // With an older driver, loading could break a capture in another thread.
        if (cuda::Driver::get().version() < cuda::Version{12, 3}) return;
        cuda::GpuBackend backend(device_, nullptr);
        job(backend);
        if (attempts_ < kMostVariants) is_taken_.store(false, std::memory_order_release);
      } catch (const std::exception& error) {
        log("not specialising ", general_.name(), ": ", error.what());
      }
    });
    return true;
  }

  Variant general_;
  int device_;
  std::array<std::atomic<const SpecialisedKernel*>, kMostVariants> variants_{};

  // Whichever launch or job has set this owns all that follows.
  std::atomic<bool> is_taken_ = false;
  int64_t launches_ = 0;
  int attempts_ = 0;
  bool has_slots_ = false;
  bool has_values_ = false;
  Assumptions steady_;
};

namespace {

Watch& watch_of(const Variant& general, int device) {
  LoadedKernel& row = general.kernel->row(general.constants, device);
  Watch* known = row.watch.load(std::memory_order_acquire);
  if (known != nullptr) return *known;
  auto fresh = std::make_unique<Watch>(general, device);
  return row.watch.compare_exchange_strong(known, fresh.get()) ? *fresh.release() : *known;
}

}  // namespace

Variant choose(const Variant& general, int device, const Launch& launch) {
  return settings().specialize && !launch.grid.is_empty() ? watch_of(general, device).choose(launch) : general;
}

void leave_alone(const Variant& general, int device) { watch_of(general, device).is_left_alone = true; }

}  // namespace jitops::specialiser
