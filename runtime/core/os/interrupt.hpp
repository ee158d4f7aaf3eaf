// Ctrl-C. The runtime installs no handler for it: long work on the CPU asks the host program whether to stop.
#pragma once

namespace jitops::os {

// `is_interrupted` may run the host's signal handlers, and wait for its locks.
void set_interrupt_check(int (*is_interrupted)());

// Throws if the host says to stop. It asks only a few times a second, so a call costs a read of the clock.
void stop_if_interrupted();

}  // namespace jitops::os
