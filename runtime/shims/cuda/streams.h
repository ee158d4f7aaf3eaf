// The CUDA runtime's calls about streams and events.
#pragma once

#include "shims/cuda/constants.h"
#include "shims/cuda/status.h"

// NOLINTBEGIN(*-identifier-naming): the names are CUDA's
using cudaHostFn_t = void (*)(void*);
using cudaStreamCallback_t = void (*)(cudaStream_t, cudaError_t, void*);

inline cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  void* created = nullptr;
  const int status = jitops::ext::gpu().create_stream(flags, priority, &created);
  *stream = static_cast<cudaStream_t>(created);
  return jitops::ext::report(status);
}
inline cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}
inline cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

inline cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  namespace ext = jitops::ext;
  const bool is_default = ext::table_stream(stream) == nullptr || stream == ext::torch_default_stream();
  return ext::report(is_default ? cudaErrorInvalidResourceHandle : ext::gpu().destroy_stream(stream));
}

inline cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return jitops::ext::perform(jitops::ext::gpu().synchronize_stream(jitops::ext::table_stream(stream)));
}
inline cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return jitops::ext::report(jitops::ext::gpu().query_stream(jitops::ext::table_stream(stream)));
}
inline cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags = 0) {
  return jitops::ext::perform(jitops::ext::gpu().wait_for_event(jitops::ext::table_stream(stream), event, flags));
}

inline cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  int priority = 0;
  return jitops::ext::report(jitops::ext::gpu().stream_settings(jitops::ext::table_stream(stream), flags, &priority));
}
inline cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  unsigned flags = 0;
  return jitops::ext::report(jitops::ext::gpu().stream_settings(jitops::ext::table_stream(stream), &flags, priority));
}
inline cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  int unwanted = 0;
  return jitops::ext::report(jitops::ext::gpu().stream_priorities(least != nullptr ? least : &unwanted,
                                                                  greatest != nullptr ? greatest : &unwanted));
}

inline cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* capture) {
  int number = 0;
  const int status = jitops::ext::gpu().capture_status(jitops::ext::table_stream(stream), &number);
  *capture = static_cast<cudaStreamCaptureStatus>(number);
  return jitops::ext::report(status);
}

inline cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* context) {
  return jitops::ext::perform(jitops::ext::gpu().call_on_stream(jitops::ext::table_stream(stream), function, context));
}

[[gnu::noinline]] inline cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback,
                                                           void* context, unsigned /*flags*/) {
  struct Pending {
    cudaStream_t stream;
    cudaStreamCallback_t callback;
    void* context;
  };
  // A graph would call it again after it has been freed. CUDA refuses this too.
  cudaStreamCaptureStatus capture{};
  jitops::ext::require(cudaStreamIsCapturing(stream, &capture));
  if (capture != cudaStreamCaptureStatusNone) throw c10::Error("cudaStreamAddCallback cannot be captured in a graph");
  const auto run = [](void* pointer) {
    const Pending pending = *static_cast<Pending*>(pointer);
    delete static_cast<Pending*>(pointer);
    pending.callback(pending.stream, cudaSuccess, pending.context);
  };
  auto* pending = new Pending{stream, callback, context};
  const int status = jitops::ext::gpu().call_on_stream(jitops::ext::table_stream(stream), run, pending);
  if (status != cudaSuccess) delete pending;
  return jitops::ext::perform(status);
}

inline cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  void* created = nullptr;
  const int status = jitops::ext::gpu().create_event(flags, &created);
  *event = static_cast<cudaEvent_t>(created);
  return jitops::ext::report(status);
}
inline cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned flags = cudaEventDefault) {
  return cudaEventCreateWithFlags(event, flags);
}
inline cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return jitops::ext::report(jitops::ext::gpu().destroy_event(event));
}

inline cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream = nullptr, unsigned flags = 0) {
  return jitops::ext::perform(jitops::ext::gpu().record_event(event, jitops::ext::table_stream(stream), flags));
}
inline cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream = nullptr) {
  return cudaEventRecordWithFlags(event, stream);
}
inline cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return jitops::ext::perform(jitops::ext::gpu().synchronize_event(event));
}
inline cudaError_t cudaEventQuery(cudaEvent_t event) {
  return jitops::ext::report(jitops::ext::gpu().query_event(event));
}
inline cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return jitops::ext::report(jitops::ext::gpu().elapsed_milliseconds(start, end, milliseconds));
}
// NOLINTEND(*-identifier-naming)
