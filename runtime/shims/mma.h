// What mma.h gives to host code: enough for the device code beside it to parse.
#pragma once

#include "shims/cuda.h"

// NOLINTBEGIN(*-identifier-naming, *-enum-size, *-use-enum-class): the names are CUDA's
namespace nvcuda::wmma {

struct row_major;
struct col_major;
struct matrix_a;
struct matrix_b;
struct accumulator;
namespace precision {
struct tf32;
}
enum layout_t { mem_row_major, mem_col_major };

// Only a GPU's compiler knows its size.
template <class Use, int kRows, int kColumns, int kDepth, class T, class Layout = void>
class fragment;

}  // namespace nvcuda::wmma
// NOLINTEND(*-identifier-naming, *-enum-size, *-use-enum-class)
