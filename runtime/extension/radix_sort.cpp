// The table's sort, which serves CUB's and Thrust's.
#include "extension/radix_sort.hpp"

#include "cpu/emulator.hpp"
#include "cuda/backend.hpp"
#include "extension/gpu.hpp"
#include "radix_sort/params.cuh"
#include "record/notes.hpp"

namespace jitops::extension {
namespace {

using namespace kernels::radix_sort;
using kernels::ceil_div;
using kernels::next_multiple;

constinit Kernel histogram{"radix_sort/histogram.cuh", "radix_sort::Histogram"};
constinit Kernel pass{"radix_sort/pass.cuh", "radix_sort::Pass"};

// The passes go back and forth between the output and a spare copy. All sizes are in bytes.
struct Scratch {
  explicit Scratch(const jitops_ext_sort& job)
      : counters(aligned(sizeof(Counters) + (ceil_div(job.count, kTileItems) * kDigits * sizeof(Count)))),
        keys(aligned(job.count * job.key_bytes)),
        values(aligned(job.count * job.value_bytes)) {}

  static size_t aligned(size_t bytes) { return next_multiple(bytes, 256); }

  size_t counters, keys, values;
};

KeyOrder order_of(const jitops_ext_sort& job) {
  const uint64_t sign = job.key_kind == JITOPS_EXT_SIGNED_KEYS ? uint64_t{1} << ((8 * job.key_bytes) - 1) : 0;
  return {.flipped = job.is_descending != 0 ? ~sign : sign,
          .begin_bit = job.begin_bit < job.end_bit ? job.begin_bit : 0,  // no shift may be as wide as the key
          .end_bit = job.begin_bit < job.end_bit ? job.end_bit : 0,
          .is_real = job.key_kind == JITOPS_EXT_REAL_KEYS};
}

void sort_on(Backend& backend, const jitops_ext_sort& job, char* memory) {
  const Scratch scratch(job);
  const int64_t tiles = ceil_div(job.count, kTileItems);
  Params params{.keys = job.keys,
                .values = job.values,
                .counters = reinterpret_cast<Counters*>(memory),
                .count = job.count,
                .order = order_of(job)};
  backend.zero(memory, scratch.counters);
  backend.launch(histogram(job.key_bytes), {std::min<int64_t>(tiles, int64_t{4} * backend.processors()), kDigits},
                 &params);
  const int passes = params.order.passes();
  for (; params.pass < passes; ++params.pass) {
    const bool writes_output = (passes - params.pass) % 2 == 1;
    params.sorted_keys = writes_output ? job.sorted_keys : memory + scratch.counters;
    params.sorted_values = writes_output ? job.sorted_values : memory + scratch.counters + scratch.keys;
    backend.launch(pass(job.key_bytes, job.value_bytes), {tiles, kDigits}, &params);
    params.keys = params.sorted_keys;
    params.values = params.sorted_values;
  }
  launch_count.fetch_add(1 + passes, std::memory_order_relaxed);
}

}  // namespace

std::vector<Variant> sort_variants(int key_bytes, int value_bytes) {
  const auto is_word = [](int bytes) { return bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8; };
  if (!is_word(key_bytes) || (value_bytes != 0 && !is_word(value_bytes))) {
    fail(ErrorKind::value, "cannot sort keys of ", key_bytes, " bytes with values of ", value_bytes);
  }
  return {histogram(key_bytes), pass(key_bytes, value_bytes)};
}

void add_sort_calls(jitops_ext_gpu& table) {
  table.sort_scratch_bytes = [](const jitops_ext_sort* job) {
    const Scratch scratch(*job);
    return scratch.counters + scratch.keys + scratch.values;
  };
  table.sort = [](const jitops_ext_sort* job, void* scratch, void* stream) {
    const auto body = [&] {
      record::note_sort(*job);
      if (job->count == 0) return;
      if (emulated_gpus() > 0) {
        cpu::EmulatorBackend backend;
        sort_on(backend, *job, static_cast<char*>(scratch));
      } else {
        const int device = current_device();
        cuda::GpuBackend backend(device, stream_on(device, stream));
        sort_on(backend, *job, static_cast<char*>(scratch));
      }
    };
    return attempt(body, "a radix sort");
  };
}

}  // namespace jitops::extension
