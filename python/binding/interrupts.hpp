// Python's signal handlers run during the runtime's long work, and an exception from one stops that work.
#pragma once

namespace binding {

void watch_for_interrupts();

// Call when the runtime has failed. Raises any such exception, in place of the error that it caused.
void raise_interruption();

}  // namespace binding
