// For `jitops doctor`, which must read C++ names on machines that have no binutils.
#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "api/boundary.hpp"
#include "api/private.h"

using namespace jitops;

#if JITOPS_STATIC_LIBSTDCXX && defined(__GLIBCXX__)

// The function under abi::__cxa_demangle, which only the static libstdc++ offers. It hands over the name in pieces and
// allocates nothing, so it can be stopped: by referring back to itself, a short symbol can spell terabytes.
// NOLINTNEXTLINE(*-reserved-identifier, *-identifier-naming, cert-dcl*)
extern "C" int __gcclibcxx_demangle_callback(const char* symbol, void (*write)(const char*, size_t, void*), void* sink);

namespace {

constexpr size_t kLongestName = size_t{64} << 10;

void append(const char* piece, size_t size, void* sink) {
  std::string& name = *static_cast<std::string*>(sink);
  if (name.size() + size > kLongestName) throw std::length_error("the name is too long");
  name.append(piece, size);
}

std::string demangle(const char* symbol) {
  try {
    std::string name;
    return __gcclibcxx_demangle_callback(symbol, append, &name) == 0 ? name : "";
  } catch (const std::length_error&) {
    return {};
  }
}

}  // namespace

#else

namespace {

std::string demangle(const char* symbol) {
  const std::unique_ptr<char, void (*)(void*)> name(abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : "";
}

}  // namespace

#endif

jitops_status jitops_private_demangle(const char* symbol, const char** json) {
  // The demangler's stack grows with its input, and only recent ones stop at this length by themselves.
  constexpr size_t kLongestSymbol = 1024;
  return api::guarded({}, [&] {
    // Without the prefix, a C function named `f` would be read as the type float.
    const std::string_view text = symbol;
    *json = api::reply(text.starts_with("_Z") && text.size() <= kLongestSymbol ? demangle(symbol) : "");
  });
}
