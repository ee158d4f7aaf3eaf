/* What the Python package needs beyond the public C API. It ships with the library, so these may change
 * in any release. A returned string is JSON, valid until the thread's next call of one of these. */
#ifndef JITOPS_PRIVATE_H
#define JITOPS_PRIVATE_H

/* NOLINTBEGIN(modernize-*, *-identifier-naming, *-enum-size): this is C */
#include "jitops/jitops.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Further flags of jitops_host, for tests and the benchmark. */
enum {
  JITOPS_GENERIC_ONLY = 2, /* no tuned kernels: a second opinion */
  JITOPS_EMULATE = 4       /* run the GPU's kernels on CPU tensors, slowly; needs a C++ compiler */
};

JITOPS_API jitops_status jitops_private_add_search_root(const char* folder);

/* Long work on the CPU calls this a few times a second, on the caller's thread, and fails if it returns 1. */
JITOPS_API void jitops_private_set_interrupt_check(int (*is_interrupted)(void));

/* Has the emulator look for races in the kernels that it loads from now on, as JITOPS_DEBUG does. */
JITOPS_API void jitops_private_watch_accesses(void);

JITOPS_API jitops_status jitops_private_describe(const jitops_op* op, const char** json);
JITOPS_API jitops_status jitops_private_parse_signature(const char* text, const char** json);

/* Topics: "operators" (the built-in ones), "kernels" (how many are loaded), "machine", "cache",
 * "extension_launches", "specialiser", "host_compiler", "build_folder", "zig". */
JITOPS_API jitops_status jitops_private_report(const char* topic, const char** json);

/* Calls watch_choices of dispatch/candidates.hpp. NULL ends the watch. */
JITOPS_API jitops_status jitops_private_watch_choices(const char* preferred, const char** json);

/* Removes the first cache folder's entries. */
JITOPS_API jitops_status jitops_private_clear_cache(const char** json);

/* The C++ name of a mangled symbol, or an empty string. */
JITOPS_API jitops_status jitops_private_demangle(const char* symbol, const char** json);

/* A .cu file and its kernels, whose handles are valid for good. A NULL template argument follows a tensor. */
typedef struct jitops_private_file jitops_private_file;
typedef struct jitops_private_kernel jitops_private_kernel;
typedef struct jitops_private_texts {
  const char* const* items;
  size_t count;
} jitops_private_texts;
typedef struct jitops_private_grid {
  int64_t blocks[3];
  int64_t threads[3];
  int64_t shared_bytes;
} jitops_private_grid;
/* An argument of a launch, or one field of an argument that is a struct. They come in the order of the arguments. */
typedef struct jitops_private_argument {
  jitops_value value;
  size_t argument;
  const char* path; /* within the struct, as in ".size.0"; otherwise empty */
  int is_read_only;
} jitops_private_argument;
JITOPS_API jitops_status jitops_private_load(const char* path, jitops_private_texts include_folders,
                                             jitops_private_texts defines, jitops_private_file** file,
                                             const char** json);
JITOPS_API jitops_status jitops_private_take_kernel(jitops_private_file* file, const char* name,
                                                    jitops_private_texts template_arguments,
                                                    jitops_private_kernel** kernel);
JITOPS_API jitops_status jitops_private_launch(jitops_private_kernel* kernel, const jitops_private_grid* grid,
                                               const jitops_private_argument* values, size_t count,
                                               const jitops_host* host);

/* For the builder of extensions. `prologue` holds the command line's macros, and names are given relative to `root`. */
typedef struct jitops_private_source {
  const char* path;
  jitops_private_texts include_folders;
  const char* prologue;
  const char* root;
} jitops_private_source;
JITOPS_API jitops_status jitops_private_scan_source(const jitops_private_source* source, const char** json);

/* These three give plain text and not JSON. The shim is empty for a header that jitops does not replace. */
JITOPS_API jitops_status jitops_private_host_source(const jitops_private_source* source, const char* device_options,
                                                    const char** text);
JITOPS_API jitops_status jitops_private_shim_for(const char* header, const char** text);
JITOPS_API jitops_status jitops_private_hash(const char* bytes, size_t count, const char** text);

/* A source's tokens, for a GPU of that architecture, as the tests compare them with a compiler's. */
JITOPS_API jitops_status jitops_private_preprocess(const jitops_private_source* source, int arch, const char** json);

/* How built extensions learn torch's current device and stream. Each function returns NULL, or else an error's text. */
typedef struct jitops_private_framework {
  const char* (*current_device)(int* device);
  const char* (*set_device)(int device);
  const char* (*current_stream)(int device, void** stream);
  const char* (*is_deterministic)(int* answer);
  int emulated_gpus; /* 0 for the real driver */
} jitops_private_framework;
JITOPS_API const struct jitops_ext_gpu* jitops_private_extension_gpu(const jitops_private_framework* framework);

/* A list of kernels and targets, whose jobs any threads may run. `record` may be empty.
 * Operators and files that users have defined and loaded so far are always among them. */
typedef struct jitops_private_plan jitops_private_plan;
JITOPS_API jitops_status jitops_private_plan_prebuild(const char* arch_list, const char* record, int builtins,
                                                      jitops_private_plan** plan, const char** json);
JITOPS_API jitops_status jitops_private_run_job(const jitops_private_plan* plan, size_t job, int* compiled);
JITOPS_API void jitops_private_free_plan(jitops_private_plan* plan);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, *-identifier-naming, *-enum-size) */

#endif
