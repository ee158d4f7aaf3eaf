// TORCH_LIBRARY and RegisterOperators. The runtime makes real operators of torch's dispatcher, through torch.library.
#pragma once

#include "shims/python/module.h"
#include "shims/torch/tensor.h"

// NOLINTBEGIN(*-identifier-naming): the names are torch's
namespace c10 {

// Its name is all that the runtime needs of a key.
struct DispatchKey {
  const char* name;

  // clang-format off
#define JITOPS_DISPATCH_KEYS(X)                                                                                     \
  X(CatchAll) X(CPU) X(CUDA) X(HIP) X(XPU) X(MPS) X(Meta) X(PrivateUse1) X(SparseCPU) X(SparseCUDA) X(QuantizedCPU) \
  X(QuantizedCUDA) X(BackendSelect) X(ADInplaceOrView) X(Autograd) X(AutogradCPU) X(AutogradCUDA) X(Autocast)       \
  X(AutocastCPU) X(AutocastCUDA) X(CompositeImplicitAutograd) X(CompositeExplicitAutograd)
// clang-format on
#define JITOPS_DECLARE_KEY(key) static const DispatchKey key;
  JITOPS_DISPATCH_KEYS(JITOPS_DECLARE_KEY)
#undef JITOPS_DECLARE_KEY
};

#define JITOPS_DEFINE_KEY(key) inline constexpr DispatchKey DispatchKey::key{#key};
JITOPS_DISPATCH_KEYS(JITOPS_DEFINE_KEY)
#undef JITOPS_DEFINE_KEY
#undef JITOPS_DISPATCH_KEYS

}  // namespace c10

namespace torch {

// A kernel, and the key that it is meant for if it has one.
class CppFunction {
 public:
  template <class Function, class Signature = decltype(jitops::ext::signature_of(std::declval<Function>()))>
  CppFunction(Function function) : function_(pybind11::cpp_function(std::move(function))), types_(Signature::types()) {}
  CppFunction(const CppFunction& other);
  ~CppFunction();

  static CppFunction makeFallthrough();

 private:
  friend class Library;
  friend CppFunction dispatch(DispatchKey key, CppFunction kernel);

  CppFunction();

  pybind11::object function_;
  std::vector<std::string> types_;  // the result's and then the parameters'
  const char* key_ = nullptr;
};

CppFunction dispatch(DispatchKey key, CppFunction kernel);
CppFunction dispatch(DeviceType device, const CppFunction& kernel);

enum class Tag : uint8_t { pt2_compliant_tag, needs_fixed_stride_order, nondeterministic_seeded, dynamic_output_shape };

class Library {
 public:
  enum Kind : uint8_t { DEF, IMPL, FRAGMENT };

  Library(Kind kind, const std::string& space, std::optional<DispatchKey> key, const char* file, uint32_t line);

  Library& def(const std::string& schema, const std::vector<Tag>& tags = {});
  // With a name in place of a schema, the schema comes from the kernel's signature.
  Library& def(const std::string& name_or_schema, const CppFunction& kernel, const std::vector<Tag>& tags = {});
  Library& impl(const std::string& name, const CppFunction& kernel);
  template <class Key>
  Library& impl(const std::string& name, Key key, const CppFunction& kernel) {
    return impl(name, dispatch(key, kernel));
  }

  // Every operator here is known to Python already, so nothing needs to be imported for its fake kernel.
  Library& set_python_module(const char* /*module*/, const char* /*context*/ = "") { return *this; }
  Library& impl_abstract_pystub(const char* /*module*/, const char* /*context*/ = "") { return *this; }

 private:
  void define(const std::string& name_or_schema, const std::vector<std::string>& types, const std::vector<Tag>& tags);

  jitops::ext::Object library_;
};

}  // namespace torch

namespace jitops::ext {

// For static constructors, where an exception would end the process. The runtime is told of it instead.
bool register_guarded(void (*body)(const void* context), const void* context) noexcept;

bool fill_library(torch::Library::Kind kind, const char* space, std::optional<c10::DispatchKey> key,
                  void (*fill)(torch::Library&)) noexcept;

}  // namespace jitops::ext

namespace c10 {

class RegisterOperators {
 public:
  RegisterOperators() = default;
  template <class Function>
  RegisterOperators(const std::string& name_or_schema, Function function) {
    op(name_or_schema, std::move(function));
  }

  template <class Function>
  RegisterOperators& op(const std::string& name_or_schema, Function function) {
    const auto body = [&] { add(name_or_schema, std::move(function)); };
    jitops::ext::register_guarded([](const void* same) { (*static_cast<const decltype(body)*>(same))(); }, &body);
    return *this;
  }

 private:
  static void add(const std::string& name_or_schema, const torch::CppFunction& kernel);
};

template <class Signature>
class TypedOperatorHandle;

template <class Result, class... Parameters>
class TypedOperatorHandle<Result(Parameters...)> {
 public:
  explicit TypedOperatorHandle(std::string name) : name_(std::move(name)) {}

  Result call(Parameters... arguments) const {
    static jitops::ext::Function callee("library.call");
    const auto result = callee.call<jitops::ext::Object>(name_, arguments...);
    if constexpr (!std::is_void_v<Result>) return pybind11::object(result).template cast<Result>();
  }

 private:
  std::string name_;
};

class OperatorHandle {
 public:
  explicit OperatorHandle(std::string name) : name_(std::move(name)) {}

  template <class Signature>
  [[nodiscard]] TypedOperatorHandle<Signature> typed() const {
    return TypedOperatorHandle<Signature>(name_);
  }

 private:
  std::string name_;
};

class Dispatcher {
 public:
  static Dispatcher& singleton();
  OperatorHandle findSchemaOrThrow(const char* name, const char* overload);
};

}  // namespace c10

namespace at {
using torch::Tag;
}
namespace torch::jit {
using c10::RegisterOperators;
}
// NOLINTEND(*-identifier-naming)

#define TORCH_FN(function) function
#define TORCH_SELECTIVE_NAME(name) name
#define TORCH_SELECTIVE_SCHEMA(schema) schema

// NOLINTBEGIN(*-macro-parentheses)
#define TORCH_LIBRARY(space, m) JITOPS_LIBRARY(DEF, space, ::std::nullopt, m, __COUNTER__)
#define TORCH_LIBRARY_FRAGMENT(space, m) JITOPS_LIBRARY(FRAGMENT, space, ::std::nullopt, m, __COUNTER__)
#define TORCH_LIBRARY_IMPL(space, key, m) JITOPS_LIBRARY(IMPL, space, ::c10::DispatchKey::key, m, __COUNTER__)
#define JITOPS_LIBRARY(kind, space, key, m, number) JITOPS_NUMBERED_LIBRARY(kind, space, key, m, number)
#define JITOPS_NUMBERED_LIBRARY(kind, space, key, m, number)                                          \
  static void jitops_fill_library_##number(::torch::Library&);                                        \
  static const bool jitops_library_##number =                                                         \
      ::jitops::ext::fill_library(::torch::Library::kind, #space, key, jitops_fill_library_##number); \
  static void jitops_fill_library_##number([[maybe_unused]] ::torch::Library& m)
// NOLINTEND(*-macro-parentheses)
