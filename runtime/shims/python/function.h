// A C++ function as Python calls it. The runtime matches and converts the arguments; this only unpacks them.
#pragma once

#include "shims/python/instances.h"

// NOLINTBEGIN(*-identifier-naming): the names are pybind11's
namespace pybind11 {

struct arg {
  constexpr explicit arg(const char* given = nullptr) : name(given) {}

  template <class T>
  arg_v operator=(const T& value) const;  // NOLINT(*-unconventional-assign-operator)

  const char* name;
};

struct arg_v : arg {
  template <class T>
  arg_v(const char* given, const T& default_value, const char* /*description*/ = nullptr)
      : arg(given), value(object::from(default_value)) {}

  object value;
};

template <class T>
arg_v arg::operator=(const T& value) const {  // NOLINT(*-unconventional-assign-operator)
  return {name, value};
}

struct kw_only {};
struct pos_only {};
struct is_operator {};

template <class... Guards>
struct call_guard {};

inline namespace literals {
constexpr arg operator""_a(const char* name, size_t /*length*/) { return arg(name); }
}  // namespace literals

namespace detail {
template <class... Parameters>
struct OverloadCast {
  template <class Result>
  constexpr auto operator()(Result (*function)(Parameters...)) const {
    return function;
  }
  template <class Result, class Class>
  constexpr auto operator()(Result (Class::*member)(Parameters...)) const {
    return member;
  }
  template <class Result, class Class>
  constexpr auto operator()(Result (Class::*member)(Parameters...) const, std::true_type /*is_const*/) const {
    return member;
  }
};
}  // namespace detail

inline constexpr std::true_type const_;

template <class... Parameters>
inline constexpr detail::OverloadCast<Parameters...> overload_cast{};

}  // namespace pybind11
// NOLINTEND(*-identifier-naming)

namespace jitops::ext {

// A module's own threads need the GIL for every torch operator, so its functions must not hold that while they wait.
inline bool uses_threads = false;
#define JITOPS_USES_THREADS static const bool jitops_uses_threads = (::jitops::ext::uses_threads = true);

using Body = void (*)(void* closure, const Value* arguments, jitops_ext_call* call);

// Ends the call with the Python error that torch and pybind11 give for whatever the body throws.
void run_guarded(jitops_ext_call* call, Body body, void* closure, const Value* arguments);

template <class Result>
[[gnu::noinline]] void finish(jitops_ext_call* call, const Result& result) {
  Items items;
  const Value value = to_value(result, items);
  table().finish(call, &value);
}

// Lets a temporary serve a parameter such as `Tensor&`.
template <class Parameter, class Held>
std::conditional_t<std::is_lvalue_reference_v<Parameter>, Held&, Held&&> as_parameter(Held&& held) {
  return static_cast<std::conditional_t<std::is_lvalue_reference_v<Parameter>, Held&, Held&&>>(held);
}

// All that is said of a function, apart from its C++ types. It is no template, since modules have hundreds of them.
class Definition {
 public:
  Definition();
  ~Definition();
  Definition(const Definition&) = delete;
  Definition& operator=(const Definition&) = delete;

  void add(const char* doc) { doc_ = doc; }
  void add(const pybind11::arg& named);
  void add(const pybind11::arg_v& named);
  void add(pybind11::kw_only mark);
  void add(pybind11::pos_only mark);
  void add(pybind11::return_value_policy given) { policy = given; }
  void add(pybind11::is_operator /*mark*/) {}
  template <class... Guards>
  void add(const pybind11::call_guard<Guards...>& /*guard*/) {}

  // `types` are the result's and then the parameters'.
  void define(const Object& scope, const char* name, std::initializer_list<TypeName> types, Body body, void* function);

  pybind11::return_value_policy policy = pybind11::return_value_policy::automatic;

 private:
  const char* doc_ = nullptr;
  std::vector<jitops_ext_parameter> parameters_;
  size_t positional_count_ = SIZE_MAX;
};

template <class Function>
struct Callee {
  Function function;
  pybind11::return_value_policy policy;
};

template <class Result, class... Parameters>
struct Signature {
  using Shown = std::conditional_t<std::is_void_v<Result>, std::nullptr_t, Result>;

  static std::vector<std::string> types() { return {ConvertOf<Shown>::type(), ConvertOf<Parameters>::type()...}; }

  template <class Function, class Guard, size_t... kIndices>
  static void call(void* function, [[maybe_unused]] const Value* arguments, jitops_ext_call* call) {
    [[maybe_unused]] Guard guard;
    auto& [callee, policy] = *static_cast<Callee<Function>*>(function);
    if constexpr (std::is_void_v<Result>) {
      callee(ext::as_parameter<Parameters>(ConvertOf<Parameters>::from(arguments[kIndices]))...);
      ext::finish(call, nullptr);
    } else if constexpr (kRefersToInstance<Result>) {
      Result result = callee(ext::as_parameter<Parameters>(ConvertOf<Parameters>::from(arguments[kIndices]))...);
      ext::finish(call, ext::refer_to_instance(result, policy, arguments));
    } else {
      ext::finish(call, callee(ext::as_parameter<Parameters>(ConvertOf<Parameters>::from(arguments[kIndices]))...));
    }
  }

  template <class Guard, class Function, size_t... kIndices>
  static void define(Definition& definition, const Object& scope, const char* name, Function function,
                     std::index_sequence<kIndices...> /*indices*/) {
    definition.define(scope, name, {ConvertOf<Shown>::type, ConvertOf<Parameters>::type...},
                      call<Function, Guard, kIndices...>, new Callee<Function>{std::move(function), definition.policy});
  }

  using Indices = std::index_sequence_for<Parameters...>;
};

// These are never called. They give types to decltype.
template <class Result, class... Parameters>
Signature<Result, Parameters...> signature_of(Result (*)(Parameters...));
template <class Result, class Class, class... Parameters>
Signature<Result, Parameters...> signature_of(Result (Class::*)(Parameters...));
template <class Result, class Class, class... Parameters>
Signature<Result, Parameters...> signature_of(Result (Class::*)(Parameters...) const);
template <class Functor>
auto signature_of(Functor) -> decltype(signature_of(&Functor::operator()));

}  // namespace jitops::ext
