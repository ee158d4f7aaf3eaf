// One thread for work that nobody waits for. It exists only while there is some.
#pragma once

#include <cstdint>
#include <functional>

namespace jitops::specialiser {

// It takes no lock, so a launch may call it. The job must not throw.
void run_in_background(std::function<void()> job);

// Those that are waiting or running.
int64_t background_jobs();

}  // namespace jitops::specialiser
