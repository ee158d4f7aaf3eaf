// What kernels, launches and device variables turn into in the host's half of a .cu file.
#pragma once

#include <cxxabi.h>

#include <cstdlib>
#include <initializer_list>
#include <memory>
#include <typeinfo>
#include <unordered_map>

#include "shims/cuda/status.h"
#include "shims/vector_types.h"

namespace jitops::ext {

[[noreturn]] inline void refuse_device_function(const char* name) {
  throw c10::Error(std::string(name) + " is a __device__ function, and host code has called it");
}

inline jitops_ext_grid make_grid(dim3 blocks, dim3 threads, size_t shared_bytes, cudaStream_t stream) {
  return {{blocks.x, blocks.y, blocks.z}, {threads.x, threads.y, threads.z}, shared_bytes, table_stream(stream)};
}

inline void launch(jitops_ext_kernel* kernel, dim3 blocks, dim3 threads, size_t shared_bytes, cudaStream_t stream,
                   const void* const* arguments) {
  const jitops_ext_grid grid = make_grid(blocks, threads, shared_bytes, stream);
  require(gpu().launch(kernel, &grid, arguments));
}

// What stood between <<< and >>>. It lives until the call that follows it has returned.
class LaunchSettings {
 public:
  [[gnu::noinline]] LaunchSettings(dim3 blocks, dim3 threads, size_t shared_bytes = 0, cudaStream_t stream = nullptr)
      : grid_(make_grid(blocks, threads, shared_bytes, stream)), outer_(std::exchange(innermost, this)) {}
  [[gnu::noinline]] ~LaunchSettings() { innermost = outer_; }
  LaunchSettings(const LaunchSettings&) = delete;
  LaunchSettings& operator=(const LaunchSettings&) = delete;

  static const jitops_ext_grid& current() {
    if (innermost == nullptr) throw c10::Error("a __global__ function was called without <<<blocks, threads>>>");
    return innermost->grid_;
  }

 private:
  static inline thread_local LaunchSettings* innermost = nullptr;

  jitops_ext_grid grid_;
  LaunchSettings* outer_;
};

// One instantiation of a kernel. Host code names far more than it launches, so the runtime hears of it only then.
class Kernel {
 public:
  struct Facts {
    const std::type_info* tag;  // a type that is local to the kernel's stub
    const std::type_info* type;
    const jitops_ext_unit* (*unit)();
    const uint32_t* parameter_bytes;
    size_t parameter_count;
  };

  constexpr explicit Kernel(Facts facts) : facts_(facts) {}

  [[gnu::noinline]] void launch(std::initializer_list<const void*> arguments) {
    require(gpu().launch(handle(), &LaunchSettings::current(), arguments.begin()));
  }

  jitops_ext_kernel* handle() {
    jitops_ext_kernel* kernel = handle_.load(std::memory_order_acquire);
    if (kernel == nullptr) {
      const std::string tag = spelling(*facts_.tag);
      require(gpu().find_kernel(facts_.unit(), tag.substr(0, tag.rfind("::")).c_str(), spelling(*facts_.type).c_str(),
                                facts_.parameter_bytes, facts_.parameter_count, &kernel));
      handle_ = kernel;
    }
    return kernel;
  }

  [[gnu::noinline]] bool enlist(const void* stub) noexcept {
    stub_ = stub;
    next_ = std::exchange(newest, this);
    return true;
  }

  static Kernel& at(const void* stub) {
    static const auto& by_stub = *[] {
      auto* all = new std::unordered_map<const void*, Kernel*>;
      for (Kernel* each = newest; each != nullptr; each = each->next_) all->emplace(each->stub_, each);
      return all;
    }();
    if (const auto found = by_stub.find(stub); found != by_stub.end()) return *found->second;
    // A static constructor may have asked before every kernel was listed.
    for (Kernel* each = newest; each != nullptr; each = each->next_) {
      if (each->stub_ == stub) return *each;
    }
    throw c10::Error("invalid device function: this address is not that of one of the module's kernels");
  }

 private:
  static std::string spelling(const std::type_info& type) {
    const std::unique_ptr<char, void (*)(void*)> text(abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr),
                                                      std::free);
    if (!text) throw c10::Error(std::string("jitops cannot spell the name of the kernel ") + type.name());
    return text.get();
  }

  static inline Kernel* newest = nullptr;

  Facts facts_;
  std::atomic<jitops_ext_kernel*> handle_{nullptr};
  const void* stub_ = nullptr;
  Kernel* next_ = nullptr;
};

// g++ would keep __restrict__ in a function's type that is put together from its parameters', and then find no match.
template <class T>
struct Unrestricted {
  using Type = T;
};
template <class T>
struct Unrestricted<T* __restrict__> : Unrestricted<T*> {};

template <class... Types>
using StubType = void (*)(typename Unrestricted<std::remove_cv_t<Types>>::Type...);

template <class Function>
struct Parameters;

template <class... Types>
struct Parameters<void (*)(Types...)> {
  static_assert((!std::is_reference_v<Types> && ...),
                "a kernel's parameter cannot be a reference to the host's memory");
  static constexpr uint32_t kBytes[]{sizeof(Types)..., 0};
  static constexpr size_t kCount = sizeof...(Types);
};

// `Tag` is declared in the stub, and has its address and its file's unit.
template <class Tag>
class Stub {
  using Type = decltype(Tag::stub());

  static inline Kernel instance{
      {&typeid(Tag), &typeid(Type), Tag::unit, Parameters<Type>::kBytes, Parameters<Type>::kCount}};
  static inline const bool is_listed = instance.enlist(reinterpret_cast<const void*>(Tag::stub()));

 public:
  static Kernel& kernel() {
    static_cast<void>(&is_listed);  // a template's variable exists only if it is used
    return instance;
  }
};

inline jitops_ext_kernel* kernel_at(const void* stub) { return Kernel::at(stub).handle(); }

struct DeviceMemory {
  void* address;
  size_t bytes;
};

// A __device__ or __constant__ variable, which host code knows by the address of a variable of its own.
class Variable {
 public:
  Variable(const jitops_ext_unit& unit, const char* name, const volatile void* shadow) noexcept
      : unit_(unit), name_(name), shadow_(shadow), next_(std::exchange(newest, this)) {}

  static DeviceMemory at(const void* shadow, int use) {
    const Variable* found = newest;
    while (found != nullptr && found->shadow_ != shadow) found = found->next_;
    if (found == nullptr)
      throw c10::Error("invalid device symbol: it must be a __device__ or __constant__ variable that is not const");
    DeviceMemory memory{};
    require(gpu().find_variable(&found->unit_, found->name_, use, &memory.address, &memory.bytes));
    return memory;
  }

 private:
  static inline const Variable* newest = nullptr;

  const jitops_ext_unit& unit_;
  const char* name_;
  const volatile void* shadow_;
  const Variable* next_;
};

inline DeviceMemory variable_at(const void* shadow, int use) { return Variable::at(shadow, use); }

}  // namespace jitops::ext
