#pragma once

#include "shims/cuda.h"
