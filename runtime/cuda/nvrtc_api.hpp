// The part of NVRTC that jitops uses. tests/native/declarations.cpp compares it with nvrtc.h.
#pragma once

#include <cstddef>

struct _nvrtcProgram;  // NOLINT(*-reserved-identifier): NVRTC's own tag

namespace jitops::cuda {

using NvrtcProgram = _nvrtcProgram*;

struct NvrtcApi {
  int (*nvrtcVersion)(int* major, int* minor);
  const char* (*nvrtcGetErrorString)(int result);
  int (*nvrtcGetNumSupportedArchs)(int* count);
  int (*nvrtcGetSupportedArchs)(int* archs);
  int (*nvrtcCreateProgram)(NvrtcProgram* program, const char* source, const char* name, int header_count,
                            const char* const* headers, const char* const* header_names);
  int (*nvrtcDestroyProgram)(NvrtcProgram* program);
  int (*nvrtcAddNameExpression)(NvrtcProgram program, const char* expression);
  int (*nvrtcGetLoweredName)(NvrtcProgram program, const char* expression, const char** name);
  int (*nvrtcCompileProgram)(NvrtcProgram program, int option_count, const char* const* options);
  int (*nvrtcGetProgramLogSize)(NvrtcProgram program, size_t* size);
  int (*nvrtcGetProgramLog)(NvrtcProgram program, char* log);
  int (*nvrtcGetPTXSize)(NvrtcProgram program, size_t* size);
  int (*nvrtcGetPTX)(NvrtcProgram program, char* ptx);
  int (*nvrtcGetCUBINSize)(NvrtcProgram program, size_t* size);
  int (*nvrtcGetCUBIN)(NvrtcProgram program, char* cubin);

  // Calls visit(member, name) for every function.
  template <class Visit>
  void for_each(const Visit& visit) {
    visit(nvrtcVersion, "nvrtcVersion");
    visit(nvrtcGetErrorString, "nvrtcGetErrorString");
    visit(nvrtcGetNumSupportedArchs, "nvrtcGetNumSupportedArchs");
    visit(nvrtcGetSupportedArchs, "nvrtcGetSupportedArchs");
    visit(nvrtcCreateProgram, "nvrtcCreateProgram");
    visit(nvrtcDestroyProgram, "nvrtcDestroyProgram");
    visit(nvrtcAddNameExpression, "nvrtcAddNameExpression");
    visit(nvrtcGetLoweredName, "nvrtcGetLoweredName");
    visit(nvrtcCompileProgram, "nvrtcCompileProgram");
    visit(nvrtcGetProgramLogSize, "nvrtcGetProgramLogSize");
    visit(nvrtcGetProgramLog, "nvrtcGetProgramLog");
    visit(nvrtcGetPTXSize, "nvrtcGetPTXSize");
    visit(nvrtcGetPTX, "nvrtcGetPTX");
    visit(nvrtcGetCUBINSize, "nvrtcGetCUBINSize");
    visit(nvrtcGetCUBIN, "nvrtcGetCUBIN");
  }
};

}  // namespace jitops::cuda
