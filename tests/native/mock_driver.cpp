// A libcuda.so.1 that runs nothing, but keeps contexts as the real one does and logs what it is asked.
//
//   MOCK_GPUS=90,61     each GPU's architecture
//   MOCK_CUDA=12040     the driver's version
//   MOCK_FAIL=cuInit=34 a function and its error; with MOCK_FAIL_ONCE set, only the first time
//   MOCK_CAPTURING=1    every stream is being captured
//   MOCK_SPILLS=1       each function needs more local memory than those loaded before it
//   MOCK_REFUSES=90,ptx images that give error 209: cubins by their architecture, and PTX
//   MOCK_NO_POOLS=1     the GPUs have no memory pools
//   MOCK_LOG=FILE
#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <string>
#include <vector>

#include "cuda/driver_api.hpp"

using namespace jitops::cuda;

// NOLINTBEGIN(*-identifier-naming): the names are CUDA's
struct CUctx_st {
  int device;
  bool is_green = false;
};
struct CUmod_st {
  Context owner;
};
struct CUfunc_st {
  Context owner;
  std::string name;
  int number;
};

namespace {

constexpr Result kInvalidContext = 201;
constexpr Result kInvalidHandle = 400;
constexpr Result kNotSupported = 801;

std::array<CUctx_st, 4> contexts{{{0}, {1}, {2}, {3}}};
thread_local std::vector<Context> context_stack;
thread_local int capture_mode = 0;

std::string setting(const char* name, const char* fallback = "") {
  const char* value = std::getenv(name);
  return value != nullptr ? value : fallback;
}

std::vector<int> architectures() {
  std::vector<int> found;
  std::istringstream list(setting("MOCK_GPUS", "90"));
  for (std::string word; std::getline(list, word, ',');) found.push_back(std::stoi(word));
  return found;
}

Context current() { return context_stack.empty() ? nullptr : context_stack.back(); }

Result note(const std::string& function, const std::string& details = "") {
  if (std::FILE* log = std::fopen(setting("MOCK_LOG").c_str(), "a")) {
    std::fprintf(log, "%s%s\n", function.c_str(), details.c_str());
    std::fclose(log);
  }
  static std::atomic<bool> has_failed = false;
  const std::string failure = setting("MOCK_FAIL");
  if (!failure.starts_with(function + "=")) return kSuccess;
  if (has_failed.exchange(true) && !setting("MOCK_FAIL_ONCE").empty()) return kSuccess;
  return std::stoi(failure.substr(function.size() + 1));
}

// It is among the ELF header's flags, at a place that depends on the header's ABI version.
std::string arch_of(const void* cubin) {
  const auto* bytes = static_cast<const unsigned char*>(cubin);
  return std::to_string(bytes[bytes[8] >= 8 ? 49 : 48]);
}

template <class T, class U>
Result answer(T* out, U value) {
  *out = value;
  return kSuccess;
}

}  // namespace

extern "C" {

Result cuInit(unsigned /*flags*/) { return note("cuInit"); }
Result cuDriverGetVersion(int* version) { return answer(version, std::stoi(setting("MOCK_CUDA", "13000"))); }
Result cuGetErrorName(Result /*error*/, const char** name) { return answer(name, "MOCK_ERROR"); }
Result cuDeviceGetCount(int* count) { return answer(count, static_cast<int>(architectures().size())); }
Result cuDeviceGet(int* device, int ordinal) { return answer(device, ordinal); }

Result cuDeviceGetName(char* name, int length, int device) {
  std::snprintf(name, length, "Mock GPU %d", device);
  return kSuccess;
}

Result cuDeviceGetAttribute(int* value, int attribute, int device) {
  if (attribute == kComputeCapabilityMajor) return answer(value, architectures()[device] / 10);
  if (attribute == kComputeCapabilityMinor) return answer(value, architectures()[device] % 10);
  if (attribute == kHasMemoryPools) return answer(value, setting("MOCK_NO_POOLS").empty());
  return answer(value, attribute == kMaxSharedBytesPerBlock ? 100'000 : 4);
}

Result cuDevicePrimaryCtxRetain(Context* context, int device) { return answer(context, &contexts.at(device)); }
Result cuCtxGetCurrent(Context* context) { return answer(context, current()); }

Result cuCtxGetDevice(int* device) {
  return current() == nullptr ? kInvalidContext : answer(device, current()->device);
}

// For tests, in place of cuCtxCreate and of the four calls that make a green context.
Result mock_create_context(Context* context, int device, int is_green) {
  return answer(context, new CUctx_st{device, is_green != 0});
}

Result cuStreamGetGreenCtx(Stream /*stream*/, void** green_context) {
  return answer(green_context, current()->is_green ? current() : nullptr);
}

Result cuCtxPushCurrent_v2(Context context) {
  context_stack.push_back(context);
  return kSuccess;
}

Result cuCtxPopCurrent_v2(Context* context) {
  *context = current();
  context_stack.pop_back();
  return kSuccess;
}

Result cuModuleLoadData(Module* module, const void* image) {
  if (current() == nullptr) return kInvalidContext;
  *module = new CUmod_st{current()};
  const bool is_cubin = *static_cast<const char*>(image) == '\x7f';
  if (("," + setting("MOCK_REFUSES") + ",").find("," + (is_cubin ? arch_of(image) : "ptx") + ",") !=
      std::string::npos) {
    return kNoBinaryForGpu;
  }
  return note("cuModuleLoadData",
              std::string(is_cubin ? " cubin" : " ptx") + (capture_mode == kCaptureModeRelaxed ? " relaxed" : ""));
}

Result cuModuleGetFunction(Function* function, Module module, const char* name) {
  static std::atomic<int> count = 0;
  return answer(function, new CUfunc_st{module->owner, name, ++count});
}

Result cuModuleGetGlobal_v2(DevicePointer* memory, size_t* bytes, Module module, const char* /*name*/) {
  *memory = address_of(module);
  return answer(bytes, 4096);
}

Result cuFuncGetAttribute(int* value, int attribute, Function function) {
  if (attribute == kLocalBytes && !setting("MOCK_SPILLS").empty()) return answer(value, function->number);
  return answer(value, attribute == kMaxThreadsPerBlock ? 1024 : 0);
}
Result cuFuncSetAttribute(Function /*function*/, int /*attribute*/, int /*value*/) {
  return note("cuFuncSetAttribute");
}

Result cuLaunchKernel(Function function, unsigned /*x*/, unsigned /*y*/, unsigned /*z*/, unsigned /*block_x*/,
                      unsigned /*block_y*/, unsigned /*block_z*/, unsigned /*shared_bytes*/, Stream stream,
                      void** /*arguments*/, void** /*extra*/) {
  if (current() == nullptr) return kInvalidContext;
  if (function->owner != (current()->is_green ? &contexts.at(current()->device) : current())) return kInvalidHandle;
  return note("cuLaunchKernel", " " + function->name + " device=" + std::to_string(function->owner->device) +
                                    " stream=" + std::to_string(reinterpret_cast<size_t>(stream)) +
                                    (current()->is_green ? " green" : ""));
}

Result cuMemAllocAsync(DevicePointer* memory, size_t /*bytes*/, Stream /*stream*/) {
  *memory = 1 << 20;
  return setting("MOCK_NO_POOLS").empty() ? note("cuMemAllocAsync") : kNotSupported;
}

Result cuMemAlloc_v2(DevicePointer* memory, size_t /*bytes*/) {
  *memory = 1 << 20;
  return note("cuMemAlloc_v2");
}

Result cuMemFree_v2(DevicePointer /*memory*/) { return note("cuMemFree_v2"); }

Result cuMemFreeAsync(DevicePointer /*memory*/, Stream /*stream*/) { return note("cuMemFreeAsync"); }

Result cuMemsetD8Async(DevicePointer /*memory*/, unsigned char /*value*/, size_t /*bytes*/, Stream /*stream*/) {
  return note("cuMemsetD8Async");
}

Result cuMemcpyDtoHAsync_v2(void* /*to*/, DevicePointer /*from*/, size_t /*bytes*/, Stream /*stream*/) {
  return note("cuMemcpyDtoHAsync_v2");
}

Result cuMemcpyAsync(DevicePointer /*to*/, DevicePointer /*from*/, size_t /*bytes*/, Stream /*stream*/) {
  return note("cuMemcpyAsync");
}

Result cuStreamSynchronize(Stream /*stream*/) { return note("cuStreamSynchronize"); }
Result cuStreamIsCapturing(Stream /*stream*/, int* status) {
  return answer(status, std::stoi(setting("MOCK_CAPTURING", "0")));
}

Result cuThreadExchangeStreamCaptureMode(int* mode) {
  std::swap(*mode, capture_mode);
  return kSuccess;
}
}
// NOLINTEND(*-identifier-naming)
