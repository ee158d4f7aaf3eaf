// The little of DLPack 1.3 that the binding uses. A jitops_tensor is its DLTensor.
#pragma once

#include <cstdint>

#include "framework.hpp"

namespace binding::dlpack {

// What a type offers as `__dlpack_c_exchange_api__`.
struct ExchangeApi {
  uint32_t major_version;
  uint32_t minor_version;
  void* older_api;
  void* allocate;
  void* export_owned;
  void* import_owned;
  int (*view)(void* object, jitops_tensor* tensor);  // may be null; sets Python's error and returns -1 on failure
};

// Null unless the type has the API.
inline const ExchangeApi* exchange_api_of(py::handle type) {
  constexpr const char* kName = "dlpack_exchange_api";
  const py::object capsule = py::getattr(type, "__dlpack_c_exchange_api__", py::none());
  if (PyCapsule_IsValid(capsule.ptr(), kName) == 0) return nullptr;
  const auto* api = static_cast<const ExchangeApi*>(PyCapsule_GetPointer(capsule.ptr(), kName));
  return api->major_version == 1 && api->view != nullptr ? api : nullptr;
}

// A capsule that lends the tensor's memory. It must be consumed, or else it leaks. Any `give_back` is called with
// `context` once the borrower is done.
inline py::object lend(const jitops_tensor& tensor, void (*give_back)(void*) = nullptr, void* context = nullptr) {
  struct ManagedTensor {
    jitops_tensor tensor;
    void* context;
    void (*deleter)(ManagedTensor*);
    void (*give_back)(void*);
  };
  const auto deleter = [](ManagedTensor* self) {
    if (self->give_back != nullptr) self->give_back(self->context);
    delete self;
  };
  return owned(PyCapsule_New(new ManagedTensor{tensor, context, deleter, give_back}, "dltensor", nullptr));
}

}  // namespace binding::dlpack
