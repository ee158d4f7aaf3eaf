// The out-of-line parts of shims/torch/library.h.

#include "shims/torch/library.h"

#include <cstdio>

// NOLINTBEGIN(*-identifier-naming): the names are torch's
namespace torch {

using jitops::ext::Function;

CppFunction::CppFunction() = default;
CppFunction::CppFunction(const CppFunction& other) = default;
CppFunction::~CppFunction() = default;
CppFunction CppFunction::makeFallthrough() { return {}; }

CppFunction dispatch(DispatchKey key, CppFunction kernel) {
  kernel.key_ = key.name;
  return kernel;
}

CppFunction dispatch(DeviceType device, const CppFunction& kernel) {
  TORCH_CHECK(device == kCPU || device == kCUDA || device == kMeta, "jitops has no dispatch key for ", device);
  return dispatch(device == kCPU ? DispatchKey::CPU : device == kCUDA ? DispatchKey::CUDA : DispatchKey::Meta, kernel);
}

Library::Library(Kind kind, const std::string& space, std::optional<DispatchKey> key, const char* /*file*/,
                 uint32_t /*line*/) {
  static Function open("library.open");
  constexpr std::array kKinds{"DEF", "IMPL", "FRAGMENT"};
  library_ = open.call<jitops::ext::Object>(space, kKinds.at(kind), key ? key->name : "CatchAll");
}

void Library::define(const std::string& name_or_schema, const std::vector<std::string>& types,
                     const std::vector<Tag>& tags) {
  static Function define("library.define");
  constexpr std::array kTags{"pt2_compliant_tag", "needs_fixed_stride_order", "nondeterministic_seeded",
                             "dynamic_output_shape"};
  std::vector<std::string> names(tags.size());
  std::transform(tags.begin(), tags.end(), names.begin(), [&](Tag tag) { return kTags.at(static_cast<size_t>(tag)); });
  define.call<void>(library_, name_or_schema, types, names);
}

Library& Library::def(const std::string& schema, const std::vector<Tag>& tags) {
  define(schema, {}, tags);
  return *this;
}

Library& Library::def(const std::string& name_or_schema, const CppFunction& kernel, const std::vector<Tag>& tags) {
  define(name_or_schema, kernel.types_, tags);
  return impl(name_or_schema.substr(0, name_or_schema.find('(')), kernel);
}

Library& Library::impl(const std::string& name, const CppFunction& kernel) {
  static Function implement("library.implement");
  implement.call<void>(library_, name, kernel.key_, kernel.function_, kernel.types_);
  return *this;
}

}  // namespace torch

void c10::RegisterOperators::add(const std::string& name_or_schema, const torch::CppFunction& kernel) {
  const size_t colons = name_or_schema.find("::");
  TORCH_CHECK(colons != std::string::npos, "the operator ", name_or_schema, " needs a namespace");
  torch::Library(torch::Library::FRAGMENT, name_or_schema.substr(0, colons), {}, "", 0).def(name_or_schema, kernel);
}

c10::Dispatcher& c10::Dispatcher::singleton() {
  static Dispatcher dispatcher;
  return dispatcher;
}

// NOLINTNEXTLINE(*-to-static): it is a member in torch
c10::OperatorHandle c10::Dispatcher::findSchemaOrThrow(const char* name, const char* overload) {
  static jitops::ext::Function find("library.find");
  const std::string whole = std::string(name) + "." + overload;
  find.call<void>(whole);
  return OperatorHandle(whole);
}
// NOLINTEND(*-identifier-naming)

namespace jitops::ext {

bool register_guarded(void (*body)(const void* context), const void* context) noexcept {
  static Function report("library.report_failure");
  try {
    body(context);
    return true;
  } catch (const std::exception& error) {
    try {
      report.call<void>(error.what());
    } catch (const std::exception&) {
      (void)std::fprintf(stderr, "jitops: cannot register an operator: %s\n", error.what());
    }
    return false;
  }
}

bool fill_library(torch::Library::Kind kind, const char* space, std::optional<c10::DispatchKey> key,
                  void (*fill)(torch::Library&)) noexcept {
  const auto body = [&] {
    torch::Library library(kind, space, key, "", 0);
    fill(library);
  };
  return register_guarded([](const void* same) { (*static_cast<const decltype(body)*>(same))(); }, &body);
}

}  // namespace jitops::ext
