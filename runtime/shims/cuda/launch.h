// What kernels, launches and device variables turn into in the host's half of a .cu file.
#pragma once

#include <initializer_list>
#include <typeinfo>

#include "shims/cuda/status.h"
#include "shims/vector_types.h"

namespace jitops::ext {

[[noreturn]] void refuse_device_function(const char* name);

void launch(jitops_ext_kernel* kernel, dim3 blocks, dim3 threads, size_t shared_bytes, cudaStream_t stream,
            const void* const* arguments);

// What stood between <<< and >>>. It lives until the call that follows it has returned.
class LaunchSettings {
 public:
  LaunchSettings(dim3 blocks, dim3 threads, size_t shared_bytes = 0, cudaStream_t stream = nullptr);
  ~LaunchSettings();
  LaunchSettings(const LaunchSettings&) = delete;
  LaunchSettings& operator=(const LaunchSettings&) = delete;

  static const jitops_ext_grid& current();

 private:
  jitops_ext_grid grid_;
  LaunchSettings* outer_;
};

// One instantiation of a kernel. Host code names far more than it launches, so the runtime hears of it only then.
class Kernel {
 public:
  struct Facts {
    const std::type_info* tag;  // a pointer to a type that is local to the kernel's stub
    const std::type_info* type;
    const jitops_ext_unit* unit;
    const uint32_t* parameter_bytes;
    size_t parameter_count;
  };

  constexpr explicit Kernel(Facts facts) : facts_(facts) {}

  void launch(std::initializer_list<const void*> arguments);
  jitops_ext_kernel* handle();

  // Makes it known by its stub's address, for cudaLaunchKernel and the like.
  bool enlist(const void* stub) noexcept;
  static Kernel& at(const void* stub);

  // Tells the runtime of every listed kernel.
  static void name_all(void (*refused)(const char* message));

 private:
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

// A file may have thousands of stubs, so each is one function and this constant, with no code of its own.
template <class Type>
struct Stub {
  constexpr Stub(Type function, const std::type_info& tag, const jitops_ext_unit& unit)
      : kernel({&tag, &typeid(Type), &unit, Parameters<Type>::kBytes, Parameters<Type>::kCount}), address(function) {}

  Kernel kernel;
  Type address;
};

// Naming this in a stub lists its kernel as the module loads.
template <auto* kStub>
inline const bool is_listed = kStub->kernel.enlist(reinterpret_cast<const void*>(kStub->address));

inline jitops_ext_kernel* kernel_at(const void* stub) { return Kernel::at(stub).handle(); }

struct DeviceMemory {
  void* address;
  size_t bytes;
};

// A __device__ or __constant__ variable, which host code knows by the address of a variable of its own.
class Variable {
 public:
  Variable(const jitops_ext_unit& unit, const char* name, const volatile void* shadow) noexcept;

  static DeviceMemory at(const void* shadow, int use);

 private:
  const jitops_ext_unit& unit_;
  const char* name_;
  const volatile void* shadow_;
  const Variable* next_;
};

inline DeviceMemory variable_at(const void* shadow, int use) { return Variable::at(shadow, use); }

}  // namespace jitops::ext
