#ifndef MIDDLE_CUH
#define MIDDLE_CUH

#include "../outer.cuh"
#include "../twice.cuh"
#include "square.cuh"

#endif
