// What every header of Thrust's gives to host code.
#pragma once

#include "shims/thrust/elementwise.h"
#include "shims/thrust/folds.h"
#include "shims/thrust/orders.h"
#include "shims/thrust/selections.h"
#include "shims/thrust/vectors.h"
