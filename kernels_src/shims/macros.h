// The macros of CUDA's and torch's headers that jitops' preprocessor must expand itself: those that code tests in #if,
// that mark device code, or that call a user's macro. Host and device code share them. It holds only directives.
#pragma once

// NOLINTBEGIN(*-macro-to-enum, *-macro-parentheses)
#define CUDA_VERSION 12000
#define CUDART_VERSION 12000
#define TORCH_VERSION_MAJOR 2
#define TORCH_VERSION_MINOR 4
// NOLINTEND(*-macro-to-enum, *-macro-parentheses)
