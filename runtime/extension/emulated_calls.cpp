// The table's functions for devices, memory, streams and events, where there is no GPU. Device memory is the host's,
// and all work is done by the time that it has been queued, so there is never anything to wait for.
#include <array>
#include <chrono>
#include <cstring>
#include <map>
#include <new>

#include "common/basics.cuh"
#include "extension/gpu.hpp"

namespace jitops::extension {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::align_val_t kAlignment{256};
// A GPU hands out whole units. Some extensions write past a small request, and here that would corrupt the heap.
constexpr size_t kAllocationUnit = 512;
constexpr size_t kMemoryBytes = size_t{16} << 30;

// By CUDA's numbers, and as python/jitops/_emulate describes the GPU to torch. It lacks every feature not listed.
int device_attribute(int device, int attribute, int* value) {
  static const std::map<int, int> attributes{
      {1, 1024},       {2, 1024},      {3, 1024},      {4, 64},      // threads of a block
      {5, 0x7fffffff}, {6, 65535},     {7, 65535},                   // blocks of a grid
      {8, 48 << 10},   {81, 96 << 10}, {97, 96 << 10},               // shared memory
      {9, 64 << 10},   {10, 32},       {12, 65536},    {82, 65536},  // constant memory, the warp, registers
      {16, 2},         {39, 2048},     {106, 32},                    // SMs, and the threads and blocks of each
      {38, 65536},     {41, 1},        {75, 7},                      // L2, unified addresses, compute capability
  };
  return attempt([&] {
    if (device < 0 || device >= emulated_gpus()) fail(ErrorKind::value, "there is no cuda:", device);
    *value = attributes.contains(attribute) ? attributes.at(attribute) : 0;
  });
}

int allocate(int /*kind*/, size_t bytes, unsigned /*flags*/, void** memory) {
  return attempt([&] {
    const size_t rounded = kernels::next_multiple(bytes, kAllocationUnit);
    *memory = bytes <= kMemoryBytes ? operator new(rounded, kAlignment, std::nothrow) : nullptr;
    if (*memory == nullptr) fail(ErrorKind::memory, "the emulator cannot allocate ", bytes, " bytes");
  });
}

int release(int /*kind*/, void* memory) {
  operator delete(memory, kAlignment);
  return cuda::kSuccess;
}

int copy(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t bytes, size_t rows, void* /*stream*/) {
  return attempt([&] {
    for (size_t row = 0; row < rows && bytes > 0; ++row) {
      if (to == nullptr || from == nullptr) fail(ErrorKind::value, "cannot copy to or from a null pointer");
      std::memmove(static_cast<char*>(to) + (row * to_pitch), static_cast<const char*>(from) + (row * from_pitch),
                   bytes);
    }
  });
}

int fill(void* to, size_t pitch, int byte, size_t bytes, size_t rows, void* /*stream*/) {
  return attempt([&] {
    for (size_t row = 0; row < rows && bytes > 0; ++row) {
      if (to == nullptr) fail(ErrorKind::value, "cannot fill a null pointer");
      std::memset(static_cast<char*>(to) + (row * pitch), byte, bytes);
    }
  });
}

// Streams are numbers that are never read through, since torch's emulated ones are too.
constexpr int kFirstStreamShift = 32;

int create_stream(unsigned flags, int /*priority*/, void** stream) {
  static std::atomic<uint64_t> count = 0;
  *stream = cuda::memory_at((++count << kFirstStreamShift) | flags);
  return cuda::kSuccess;
}

int stream_settings(void* stream, unsigned* flags, int* priority) {
  *flags = cuda::address_of(stream) >> kFirstStreamShift != 0 ? static_cast<unsigned>(cuda::address_of(stream)) : 0;
  return answer(priority, 0);
}

template <class... Arguments>
int already_done(Arguments... /*arguments*/) {
  return cuda::kSuccess;
}

void add_event_calls(jitops_ext_gpu& table) {
  table.create_event = [](unsigned /*flags*/, void** event) {
    return attempt([&] { *event = new Clock::time_point; });
  };
  table.destroy_event = [](void* event) { return attempt([&] { delete static_cast<Clock::time_point*>(event); }); };
  table.record_event = [](void* event, void* /*stream*/, unsigned /*flags*/) {
    return answer(static_cast<Clock::time_point*>(event), Clock::now());
  };
  table.synchronize_event = table.query_event = already_done;
  table.elapsed_milliseconds = [](void* start, void* end, float* milliseconds) {
    const auto elapsed = *static_cast<Clock::time_point*>(end) - *static_cast<Clock::time_point*>(start);
    return answer(milliseconds, std::chrono::duration<float, std::milli>(elapsed).count());
  };
}

}  // namespace

void add_emulated_calls(jitops_ext_gpu& table) {
  table.driver_version = [](int* version) { return answer(version, 12000); };
  table.device_count = [](int* count) { return answer(count, emulated_gpus()); };
  table.device_name = [](int /*device*/, const char** name) { return answer(name, "jitops emulator"); };
  table.device_attribute = device_attribute;
  table.device_memory = [](int /*device*/, size_t* bytes) { return answer(bytes, kMemoryBytes); };
  table.free_memory = [](size_t* bytes) { return answer(bytes, kMemoryBytes); };
  table.synchronize = already_done;
  // A kernel's stack, heap and printf are the host's own, so the limits only have to be remembered.
  static std::array<std::atomic<size_t>, 8> limits{1024, 1 << 20, 8 << 20};
  table.limit = [](int limit, size_t* value) { return attempt([&] { *value = limits.at(limit); }); };
  table.set_limit = [](int limit, size_t value) { return attempt([&] { limits.at(limit) = value; }); };

  table.allocate = allocate;
  table.release = release;
  table.allocate_on_stream = [](size_t bytes, void* /*stream*/, void** memory) {
    return allocate(0, bytes, 0, memory);
  };
  table.release_on_stream = [](void* memory, void* /*stream*/) { return release(0, memory); };
  table.pin = already_done;
  table.unpin = already_done;
  table.locate = [](const void* /*memory*/, int* /*memory_type*/, int* /*device*/) {
    return attempt([] { fail(ErrorKind::value, "the emulator cannot tell device memory from the host's"); });
  };
  table.copy = copy;
  table.fill = fill;

  table.create_stream = create_stream;
  table.destroy_stream = table.synchronize_stream = table.query_stream = already_done;
  table.wait_for_event = already_done;
  table.capture_status = [](void* /*stream*/, int* status) { return answer(status, cuda::kCaptureStatusNone); };
  table.stream_settings = stream_settings;
  table.stream_priorities = [](int* least, int* greatest) { return answer(least, *greatest = 0); };
  table.call_on_stream = [](void* /*stream*/, void (*function)(void*), void* context) {
    function(context);
    return cuda::kSuccess;
  };
  add_event_calls(table);
}

}  // namespace jitops::extension
