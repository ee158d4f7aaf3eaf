// What CUB's headers give to host code.
#pragma once

#include "shims/cub/blocks.h"
#include "shims/cub_device/all.h"
#include "shims/cub_macros.h"
#include "shims/cuda.h"
