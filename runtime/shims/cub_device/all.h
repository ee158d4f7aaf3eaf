// CUB's device-wide algorithms, which host code calls.
#pragma once

#include "shims/cub_device/iterators.h"
#include "shims/cub_device/reductions.h"
#include "shims/cub_device/scans.h"
#include "shims/cub_device/selections.h"
#include "shims/cub_device/sorts.h"
