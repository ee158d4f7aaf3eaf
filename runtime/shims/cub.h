#pragma once

#include "shims/cub_device/all.h"
