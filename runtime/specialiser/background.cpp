#include "specialiser/background.hpp"

#include <atomic>
#include <memory>
#include <thread>

namespace jitops::specialiser {
namespace {

struct Job {
  std::function<void()> work;
  Job* next;
};

std::atomic<Job*> newest = nullptr;
std::atomic<int64_t> unfinished = 0;

// Only this thread removes jobs, and a job is counted after it is listed, so the list is never empty here.
void run_all() {
  do {
    Job* first = newest.load();
    while (!newest.compare_exchange_weak(first, first->next)) {
    }
    std::unique_ptr<Job>(first)->work();
  } while (--unfinished > 0);
}

}  // namespace

void run_in_background(std::function<void()> job) {
  auto* const added = new Job{std::move(job), newest.load()};
  while (!newest.compare_exchange_weak(added->next, added)) {
  }
  if (unfinished++ > 0) return;
  try {
    std::thread(run_all).detach();
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): with no thread to be had, no job ever runs
  }
}

int64_t background_jobs() { return unfinished; }

}  // namespace jitops::specialiser
