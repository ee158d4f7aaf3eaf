# Defines jitops::jitops, the C API, and jitops::torch, the adapter for libtorch.
include("${CMAKE_CURRENT_LIST_DIR}/jitopsTargets.cmake")
