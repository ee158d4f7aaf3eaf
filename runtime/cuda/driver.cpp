#include "cuda/driver.hpp"

#include <array>
#include <mutex>

#include "core/error.hpp"
#include "core/os/process.hpp"
#include "core/os/uninterrupted.hpp"

namespace jitops::cuda {
namespace {

constexpr std::string_view kForkAdvice =
    "a process forked after CUDA was initialised cannot use it; start workers with the 'spawn' method";

std::atomic<const Driver*> instance = nullptr;
bool forked_after_initialising = false;

os::Library open_driver() {
  try {
    return os::Library("libcuda.so.1");
  } catch (const Error& error) {
    fail(ErrorKind::unavailable, "no NVIDIA driver was found (", error.what(),
         "); install driver 525 or newer, or start the container with --gpus all");
  }
}

// These errors ruin the context for good, and any earlier kernel may have caused them.
bool is_sticky(Result result) {
  return result == kIllegalAddress || result == kLaunchTimeout || result == kAssert ||
         (result >= kHardwareStackError && result <= kLaunchFailed);
}

}  // namespace

const Driver& Driver::get() {
  if (const Driver* driver = instance.load(std::memory_order_acquire)) return *driver;
  if (forked_after_initialising) fail(ErrorKind::unavailable, kForkAdvice);

  static std::mutex opening;
  const os::Uninterrupted uninterrupted;
  const std::scoped_lock lock(opening);
  if (instance == nullptr) {
    instance = new Driver;
    os::call_in_forked_children([] {
      forked_after_initialising = true;
      instance = nullptr;
    });
  }
  return *instance;
}

Driver::Driver() : DriverApi{}, library_(open_driver()), path_(library_.path()) {
  for_each([&](auto& function, const char* name) { library_.bind(function, name); });
  initialise();

  int number = 0;
  check(cuDriverGetVersion(&number), "asking for the driver's version");
  version_ = {number / 1000, number % 1000 / 10};
  if (version_.major < 12) {
    fail(ErrorKind::unavailable, "the driver supports CUDA ", version_,
         ", and jitops needs 12; install driver 525 or newer");
  }
  if (version_ >= Version{12, 4}) library_.bind(green_context_of_, "cuStreamGetGreenCtx");
  int count = 0;
  check(cuDeviceGetCount(&count), "counting the GPUs");
  for (int index = 0; index < count; ++index) gpus_.push_back(query_gpu(index));
  contexts_ = std::vector<std::atomic<Context>>(gpus_.size());
}

void Driver::initialise() {
  const Result result = cuInit(0);
  if (result == kStubLibrary) {
    fail(ErrorKind::unavailable, path_, " is the toolkit's stub, not a driver; take its folder out of LD_LIBRARY_PATH");
  }
  if (result == kNoDevice) {
    fail(ErrorKind::unavailable, "the driver sees no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES");
  }
  if (result == kNotInitialized) fail(ErrorKind::unavailable, "the driver would not start; ", kForkAdvice);
  check(result, "starting the driver");
}

int Driver::handle(int index) const {
  int device = 0;
  check(cuDeviceGet(&device, index), "opening the GPU");
  return device;
}

Gpu Driver::query_gpu(int index) const {
  const int device = handle(index);
  const auto attribute = [&](int which) {
    int value = 0;
    check(cuDeviceGetAttribute(&value, which, device), "asking for the GPU's properties");
    return value;
  };
  std::array<char, 256> name{};
  check(cuDeviceGetName(name.data(), name.size() - 1, device), "asking for the GPU's name");
  return {
      .name = name.data(),
      .arch = (attribute(kComputeCapabilityMajor) * 10) + attribute(kComputeCapabilityMinor),
      .multiprocessors = attribute(kMultiprocessorCount),
      .cache_bytes = attribute(kL2CacheBytes),
      .shared_bytes = attribute(kMaxSharedBytesPerBlock),
      .driver = version_,
  };
}

const Gpu& Driver::gpu(int index) const {
  if (index < 0 || static_cast<size_t>(index) >= gpus_.size()) {
    fail(ErrorKind::value, "there is no cuda:", index, "; the driver sees ", gpus_.size(), " GPU(s)");
  }
  return gpus_[index];
}

Context Driver::primary_context(int index) const {
  Context context = contexts_[index].load(std::memory_order_acquire);
  if (context == nullptr) {
    // Threads that race here get the same context, and it is never released.
    check(cuDevicePrimaryCtxRetain(&context, handle(index)), "creating the GPU's context");
    contexts_[index] = context;
  }
  return context;
}

bool Driver::is_in_green_context(int index) const {
  int device = 0;
  void* green_context = nullptr;
  return green_context_of_ != nullptr && cuCtxGetDevice(&device) == kSuccess && device == handle(index) &&
         green_context_of_(nullptr, &green_context) == kSuccess && green_context != nullptr;
}

bool Driver::has_memory_pools(int index) const {
  int answer = 0;
  check(cuDeviceGetAttribute(&answer, kHasMemoryPools, handle(index)), "asking for the GPU's properties");
  return answer != 0;
}

void Driver::refuse(Result result, std::string_view action) const {
  const char* name = nullptr;
  cuGetErrorName(result, &name);
  fail(result == kOutOfMemory ? ErrorKind::memory : ErrorKind::device, action, " failed with ",
       name != nullptr ? name : "an unknown error", " (", result, ")",
       is_sticky(result) ? "; an earlier kernel may be the cause, and the process must restart to use this GPU "
                           "again; run with CUDA_LAUNCH_BLOCKING=1 to find it"
                         : "");
}

ContextScope::ContextScope(const Driver& driver, int device, Green green) : driver_(driver) {
  Context wanted = driver.primary_context(device);
  Context current = nullptr;
  driver.check(driver.cuCtxGetCurrent(&current), "asking for the current context");
  if (current == wanted) return;
  if (current != nullptr && green == Green::keep && driver.is_in_green_context(device)) return;
  driver.check(driver.cuCtxPushCurrent_v2(wanted), "switching to the tensors' device");
  pushed_ = true;
}

ContextScope::~ContextScope() {
  Context popped = nullptr;
  if (pushed_) driver_.cuCtxPopCurrent_v2(&popped);
}

}  // namespace jitops::cuda
