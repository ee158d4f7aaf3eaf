// Kernels with a mistake that `mode` picks, so that each compiles once. A comment names each line that a test expects.

__attribute__((noinline)) __device__ void overflow(int at) {
  volatile int large[100000];
  large[at] = 1;
}

__global__ void crash(int* y, int mode) {
  if (mode == 0) y[1L << 44] = 1;     // wild
  if (mode == 1) y[1] /= y[2];
  if (mode == 2) overflow(y[0]);
  y[0] = 7;
}

__global__ void spin(volatile int* y, int mode) {
  y[1] = 1;
  if (mode == 0) while (y[0] == 0);
  if (mode == 1) for (; y[0] == 0;) {}
  if (mode == 2) do y[2] = 0; while (y[0] == 0);
again:
  if (mode == 3 && y[0] == 0) goto again;
  else y[2] = 7;
}

__device__ int forgets_to_return(int* y) { *y = 5; }

__global__ void reverse(int* y, int count) {
  extern __shared__ int tile[];
  for (int i = 0; i < count; ++i) tile[i] = i;  // overrun
  forgets_to_return(y);
  y[1] = tile[count - 1];
}

__global__ void peek(float* y, int at) {
  extern __shared__ float values[];
  y[0] = values[at];  // beyond
}

__global__ void rounds(int* y) {
  __shared__ int slot[4];
  for (int round = 0; round < 3; ++round) {
    slot[threadIdx.x] = (10 * round) + threadIdx.x;  // overwrite
    __syncthreads();
    y[threadIdx.x] = slot[0];  // winner
  }
}

__global__ void count(int* y) {
  y[0] += 1;  // plain
}

__global__ void branch(int* y) {
  if (threadIdx.x < 16) __syncthreads();  // first
  __syncthreads();                        // second
}

__global__ void skip(int* y) {
  if (threadIdx.x < 16) __syncthreads();  // only
}

// Everything here is in order.
__global__ void sound(int* y, float* sums) {
  __shared__ int same;
  __shared__ int tile[64];
  __shared__ int total;
  const int own = threadIdx.x;
  if (own >= 64) return;
  same = 3 + blockIdx.x;
  tile[own] = same;
  if (own == 0) total = 0;
  __syncwarp();
  const int beside = tile[own ^ 1];
  __syncthreads();
  tile[own] = beside;
  atomicAdd(&total, __syncthreads_count(beside > 0));
  gpuAtomicAdd(sums, 1.0F);
  for (int turn = 0; turn < 2; ++turn) {
    if (own == 40 * turn) y[2 + blockIdx.x] += tile[63 - own];
    __syncthreads();
  }
  while (atomicCAS(y, 0, 1) != 0);
  y[1] += total;
  atomicExch(y, 0);
}
