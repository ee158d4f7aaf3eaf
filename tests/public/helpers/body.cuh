#include "inner/statement.cuh"
