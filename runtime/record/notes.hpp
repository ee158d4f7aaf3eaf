// Adds the kernels of extensions and of loaded files to the JITOPS_RECORD file. With none, these do nothing.
//
// A kernel is noted when it is asked for, so the record also has those that this machine could not run.
#pragma once

#include <optional>
#include <span>

#include "extension/module_kernel.hpp"

namespace jitops::record {

// The arguments after the first are those of jitops_ext_gpu::find_kernel, which later releases still understand.
void note_kernel(const extension::ModuleKernel& kernel, const jitops_ext_unit& unit, std::string_view name,
                 std::string_view type, std::span<const uint32_t> parameter_bytes);

// On some GPUs a large block needs a variant with fewer registers, whether or not it does on this one.
void note_block(const extension::ModuleKernel& kernel, int threads);

void note_variable(const jitops_ext_unit& unit, std::string_view name);
void note_sort(const jitops_ext_sort& job);

// `followed` is the dtype of the template argument that has no text, if there is one.
void note_loaded_kernel(const frontend::DeviceSource& source, std::string_view name,
                        std::span<const std::optional<std::string>> template_arguments, std::optional<Dtype> followed);

}  // namespace jitops::record
