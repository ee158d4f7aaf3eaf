// The part of the shims that is compiled once for all modules. It is one file because parsing the headers takes longer
// than compiling the code.
#define JITOPS_INSTANCE template
#include "shims/cuda.h"

// NOLINTBEGIN(bugprone-suspicious-include)
#include "shims/support/classes.cpp"
#include "shims/support/core.cpp"
#include "shims/support/cuda.cpp"
#include "shims/support/library.cpp"
#include "shims/support/logging.cpp"
#include "shims/support/maths.cpp"
#include "shims/support/python.cpp"
// NOLINTEND(bugprone-suspicious-include)
