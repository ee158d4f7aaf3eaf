// Kernels that take structs by value.
#include <torch/extension.h>

struct Fill {
  float* __restrict__ out;
  char step;
  double start;
  const float* extra;
  static constexpr int kUnused = 1;
  __device__ float at(int i) const { return start + step * i + (extra != nullptr ? extra[i] : 0); }
};
__global__ void fill(Fill p) { p.out[threadIdx.x] = p.at(threadIdx.x); }

enum class Mode : short { add, multiply };
typedef struct {
  int low, high;
} Range, *RangePointer;
using Span = Range;
class Nested {
 public:
  bool flag;
  Span span;
  float4 colour;
  int64_t sizes[3];
  Mode mode;
  double* outs[2];
};
__global__ void nested(int first, const Nested p, dim3 grid, float3 point) {
  const double all[]{double(first),     double(p.flag),     double(p.span.low), double(p.span.high), p.colour.x,
                     p.colour.w,        double(p.sizes[0]), double(p.sizes[2]), double(int(p.mode)), double(grid.z),
                     double(point.y)};
  p.outs[1][threadIdx.x] = all[threadIdx.x];
}
__global__ void through_alias(RangePointer range) { range->high += range->low; }

template <class T>
struct Scaled {
  at::PackedTensorAccessor32<T, 2> data;
  T factor;
};
template <class T>
__global__ void scale(Scaled<T> p) {
  p.data[threadIdx.x][1] *= p.factor;
}

template <class Range>
__global__ void second(Range value, float* out) {
  *out = value.y;
}

namespace near {
struct Pair {
  float a, b;
};
__global__ void pair(Pair p, float* out) { *out = p.a - p.b; }
}  // namespace near
namespace far {
struct Pair {
  float a;
};
__global__ void both(Pair own, near::Pair other, float* out) { *out = own.a * other.b; }
}  // namespace far

struct Derived : Range {
  int more;
};
__global__ void derived(Derived p, int* out) { *out = p.more; }
