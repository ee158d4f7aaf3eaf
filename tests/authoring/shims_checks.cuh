// Each kernel that includes this checks itself: `report` counts the checks, and keeps the line of one that failed.
#pragma once

#define CHECK(...) (atomicAdd(report, 1), (__VA_ARGS__) ? 0 : atomicExch(report + 1, __LINE__))
#define SAME(A, ...) std::is_same<A, __VA_ARGS__>::value
