// Variables that a file's kernels share, though each kernel is compiled apart.
extern __device__ float total;
__device__ void add(float x) { atomicAdd(&total, x); }
__device__ float total;
namespace stats {
__device__ int counts[3] = {10, 20, 30}, calls;
}
namespace {
__device__ volatile int flag;
}
static __device__ struct { int last; } state;
__device__ int* const middle = stats::counts + 1;
__constant__ int* ends[] = {stats::counts, stats::counts + 2};
__constant__ float gain = 2;
constexpr int kCounts = sizeof(stats::counts) / sizeof(int);

struct Snapshot {
  __device__ Snapshot() : total(::total), calls{stats::calls} {}
  float total;
  int calls;
  int last = state.last;
};
__device__ float flag_or(int value = flag) { return value; }

__global__ void count(float*) {
  using namespace stats;
  ++counts[threadIdx.x];
  if (threadIdx.x == 0) ++calls, flag = 1, state.last = 7;
}

template <class T>
__global__ void put(const T* x) {
  add(gain * x[threadIdx.x]);
}

__global__ void get(float* out) {
  const Snapshot now;
  decltype(total) copy = total;
  copy += 1;
  const float all[] = {out[0] * total, now.total, float(now.calls), flag_or(), float(now.last),
                       float(*middle), float(*ends[1]), float(kCounts), copy};
  int steps = 0;
  for (; steps * total < 20 && flag; ++steps) {}
  for (int i = 0; i < 9; ++i) out[i] = all[i];
  out[9] = steps;
}

__device__ float doubled(float total) { return 2 * total; }
__global__ void shadow(float* out) {
  out[0] = total;
  {
    float first = doubled(1), *flag = out, total = 5;
    auto plus = [total](const float* state) { return total + *state; };
    out[1] = plus(&first) + ::total;
    flag[2] = state.last;
  }
  for (int i = 0, total = 3; i < 1; ++i) out[3] = total;
}

__device__ float negated(float x) { return -x; }
__device__ float (*functions[])(float) = {doubled, negated};
template <int kOffset>
__global__ void indirect(float* x) {
  x[threadIdx.x] = functions[threadIdx.x](x[threadIdx.x]) + kOffset;
}
