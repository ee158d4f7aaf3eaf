/* All that a built extension module knows of jitops. docs/contributing/module-format.md describes it.
 *
 * Modules outlive releases, so nothing here may change. Enumerations may gain values, and structs that start with
 * their size may gain members at the end. */
#ifndef JITOPS_SHIMS_TABLE_H
#define JITOPS_SHIMS_TABLE_H

/* NOLINTBEGIN(modernize-*, *-identifier-naming, *-enum-size): this is C */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The Python module and its attribute, a capsule of the same dotted name, that hold a jitops_ext_table. */
#define JITOPS_EXT_TABLE_MODULE "jitops._extension.bridge"
#define JITOPS_EXT_TABLE_ATTRIBUTE "table_1"

/* ---- Values ---- */

/* A Python object. A function that returns one as its status gives NULL for success, or else an exception, which the
 * caller must release. */
typedef struct jitops_ext_object jitops_ext_object;

/* A counted reference to a torch tensor. The members after `epoch` are valid while it equals the table's. */
typedef struct jitops_ext_tensor {
  int64_t references; /* changed atomically; whoever takes the last one calls destroy_tensor */
  jitops_ext_object* object;
  uint64_t epoch;
  void* data; /* NULL if it has no memory, as sparse and meta tensors do */
  const int64_t* sizes;
  const int64_t* strides;
  int64_t elements;
  int32_t rank;
  int32_t dtype;        /* as c10::ScalarType numbers them */
  int32_t device_type;  /* as c10::DeviceType does */
  int32_t device_index; /* -1 for the CPU */
  int32_t layout;       /* as c10::Layout does */
  int32_t is_contiguous;
} jitops_ext_tensor;

enum {
  JITOPS_EXT_NONE = 0,
  JITOPS_EXT_BOOL = 1,           /* integer */
  JITOPS_EXT_INT = 2,            /* integer; `count` is 1 if the bits are those of a uint64_t */
  JITOPS_EXT_FLOAT = 3,          /* real */
  JITOPS_EXT_COMPLEX = 4,        /* real, and the bits of the imaginary part in `count` */
  JITOPS_EXT_TEXT = 5,           /* text: `count` bytes of UTF-8; from the runtime, a NUL follows */
  JITOPS_EXT_BYTES = 6,          /* text: `count` bytes */
  JITOPS_EXT_TENSOR = 7,         /* tensor; NULL is None */
  JITOPS_EXT_DTYPE = 8,          /* integer */
  JITOPS_EXT_DEVICE = 9,         /* the type in integer, and the index, or -1, in `count` */
  JITOPS_EXT_LAYOUT = 10,        /* integer */
  JITOPS_EXT_MEMORY_FORMAT = 11, /* integer, as c10::MemoryFormat numbers them */
  JITOPS_EXT_LIST = 12,          /* `count` items */
  JITOPS_EXT_TUPLE = 13,         /* `count` items */
  JITOPS_EXT_DICT = 14,          /* `count` items, keys and values by turns */
  JITOPS_EXT_SLICE = 15,         /* three items */
  JITOPS_EXT_ELLIPSIS = 16,
  JITOPS_EXT_OBJECT = 17, /* object */
  /* Lists that need no items. Only modules write these. */
  JITOPS_EXT_INTS = 18,    /* `count` integers */
  JITOPS_EXT_FLOATS = 19,  /* `count` reals */
  JITOPS_EXT_BOOLS = 20,   /* text: `count` bytes, each 0 or 1 */
  JITOPS_EXT_TENSORS = 21, /* `count` tensors */
};

/* It borrows what it points to, for the length of the call that it is passed to. */
typedef struct jitops_ext_value {
  int32_t kind;
  int64_t count;
  union {
    int64_t integer;
    double real;
    const char* text;
    jitops_ext_tensor* tensor;
    jitops_ext_object* object;
    const struct jitops_ext_value* items;
    const int64_t* integers;
    const double* reals;
    jitops_ext_tensor* const* tensors;
  } as;
} jitops_ext_value;

/* Takes a result, and retains what it wants to keep. It must not throw. */
typedef void (*jitops_ext_receiver)(void* context, const jitops_ext_value* result);

/* ---- Functions that a module offers to Python ---- */

typedef struct jitops_ext_parameter {
  const char* name; /* NULL if it is passed only by position */
  /* Tensor, bool, int8 to uint64, float, complex, Scalar, str, dtype, device, layout, memory_format, object, any,
   * optional[T], list[T], tuple[T,...] or dict[K,V]. `any` is whichever kind suits the Python value. `class NAME`
   * is a bound class or enumeration: it comes as an object, with the address or the value in `count`. */
  const char* type;
  jitops_ext_object* default_value; /* NULL if it is required */
} jitops_ext_parameter;

/* One call of such a function, which ends with `finish` or `fail`. */
typedef struct jitops_ext_call jitops_ext_call;

typedef struct jitops_ext_binding {
  size_t size;
  const char* name;
  const char* doc; /* may be NULL */
  const jitops_ext_parameter* parameters;
  size_t parameter_count;
  size_t positional_count; /* the rest are passed only by name */
  const char* result_type; /* for the docstring */
  void (*run)(void* closure, const jitops_ext_value* arguments, jitops_ext_call* call); /* must not throw */
  void* closure;
} jitops_ext_binding;

/* ---- Device code ---- */

typedef struct jitops_ext_file {
  const char* name; /* for messages */
  const char* text;
  size_t bytes;
} jitops_ext_file;

/* In the file numbered `from`, #include followed by `spelling`, with its quotes or brackets, reads file `to`. */
typedef struct jitops_ext_include {
  uint32_t from;
  uint32_t to;
  const char* spelling;
} jitops_ext_include;

/* One .cu file, not preprocessed. File 0 holds the macros of the command line, and file 1 is the .cu file. */
typedef struct jitops_ext_unit {
  size_t size;
  const jitops_ext_file* files;
  size_t file_count;
  const jitops_ext_include* includes;
  size_t include_count;
  const char* options; /* those of nvcc's that change results, between spaces */
} jitops_ext_unit;

typedef struct jitops_ext_kernel jitops_ext_kernel;

typedef struct jitops_ext_grid {
  uint32_t blocks[3];
  uint32_t threads[3];
  size_t shared_bytes;
  void* stream;
} jitops_ext_grid;

enum { JITOPS_EXT_DEVICE_MEMORY = 0, JITOPS_EXT_PINNED_MEMORY = 1, JITOPS_EXT_MANAGED_MEMORY = 2 };
enum { JITOPS_EXT_READ = 0, JITOPS_EXT_WRITE = 1, JITOPS_EXT_KEEP_ADDRESS = 2 };

enum { JITOPS_EXT_UNSIGNED_KEYS = 0, JITOPS_EXT_SIGNED_KEYS = 1, JITOPS_EXT_REAL_KEYS = 2 };

/* A stable sort by some of the keys' bits, in CUB's order. Its arrays are aligned and do not overlap. */
typedef struct jitops_ext_sort {
  size_t size;
  int64_t count;
  const void* keys;
  const void* values; /* if NULL, each key's value is its index */
  void* sorted_keys;
  void* sorted_values;
  int32_t key_bytes;   /* 1, 2, 4 or 8 */
  int32_t value_bytes; /* likewise, or 0 */
  int32_t key_kind;
  int32_t begin_bit;
  int32_t end_bit;
  int32_t is_descending;
} jitops_ext_sort;

/* The CUDA runtime, or the emulator. Each function acts on the current device, and takes a NULL stream for torch's
 * current one. It returns a cudaError_t. Flags and attributes have CUDA's numbers. */
typedef struct jitops_ext_gpu {
  size_t size;
  const char* (*last_message)(void); /* of this thread's last failure */

  /* `name` is as C++ spells it, such as "ops::sum<float, 4>"; a parameter list after it is ignored. `type`, such as
   * "void (*)(float*, int)", chooses among overloads. The result is valid for good. */
  int (*find_kernel)(const jitops_ext_unit* unit, const char* name, const char* type, const uint32_t* parameter_bytes,
                     size_t parameter_count, jitops_ext_kernel** kernel);
  int (*launch)(jitops_ext_kernel* kernel, const jitops_ext_grid* grid, const void* const* arguments);
  int (*kernel_attribute)(jitops_ext_kernel* kernel, int attribute, int* value);
  int (*set_kernel_attribute)(jitops_ext_kernel* kernel, int attribute, int value);
  int (*resident_blocks)(jitops_ext_kernel* kernel, int threads, size_t shared_bytes, int* blocks_per_sm);
  /* A __device__ or __constant__ variable, by its qualified name. `use` says what the caller will do with it. */
  int (*find_variable)(const jitops_ext_unit* unit, const char* name, int use, void** address, size_t* bytes);

  int (*driver_version)(int* version);
  int (*device_count)(int* count);
  int (*current_device)(int* device);
  int (*set_device)(int device);
  int (*device_name)(int device, const char** name);
  int (*device_attribute)(int device, int attribute, int* value);
  int (*device_memory)(int device, size_t* total_bytes);
  int (*free_memory)(size_t* free_bytes);
  int (*synchronize)(void);
  int (*limit)(int limit, size_t* value);
  int (*set_limit)(int limit, size_t value);

  int (*allocate)(int kind, size_t bytes, unsigned flags, void** memory);
  int (*release)(int kind, void* memory);
  int (*allocate_on_stream)(size_t bytes, void* stream, void** memory);
  int (*release_on_stream)(void* memory, void* stream);
  int (*pin)(void* memory, size_t bytes, unsigned flags);
  int (*unpin)(void* memory);
  int (*locate)(const void* memory, int* memory_type, int* device); /* a cudaMemoryType */
  /* Both are queued on the stream, and treat `rows` rows of `bytes` bytes. Pitches matter only for several rows. */
  int (*copy)(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t bytes, size_t rows, void* stream);
  int (*fill)(void* to, size_t pitch, int byte, size_t bytes, size_t rows, void* stream);

  int (*current_stream)(int device, void** stream); /* a device of -1 is the current one */
  int (*create_stream)(unsigned flags, int priority, void** stream);
  int (*destroy_stream)(void* stream);
  int (*synchronize_stream)(void* stream);
  int (*query_stream)(void* stream);
  int (*wait_for_event)(void* stream, void* event, unsigned flags);
  int (*capture_status)(void* stream, int* status);
  int (*stream_settings)(void* stream, unsigned* flags, int* priority);
  int (*stream_priorities)(int* least, int* greatest);
  int (*call_on_stream)(void* stream, void (*function)(void*), void* context);

  int (*create_event)(unsigned flags, void** event);
  int (*destroy_event)(void* event);
  int (*record_event)(void* event, void* stream, unsigned flags);
  int (*synchronize_event)(void* event);
  int (*query_event)(void* event);
  int (*elapsed_milliseconds)(void* start, void* end, float* milliseconds);

  size_t (*sort_scratch_bytes)(const jitops_ext_sort* job);
  int (*sort)(const jitops_ext_sort* job, void* scratch, void* stream);
} jitops_ext_gpu;

/* ---- The table ---- */

typedef struct jitops_ext_function jitops_ext_function;

/* Any thread may call any of these, with or without the GIL. */
typedef struct jitops_ext_table {
  size_t size;
  const jitops_ext_gpu* gpu;

  /* It rises whenever a tensor's memory or shape may have changed. Read it atomically. */
  const uint64_t* epoch;
  jitops_ext_object* (*refresh_tensor)(jitops_ext_tensor* tensor);
  void (*destroy_tensor)(jitops_ext_tensor* tensor);

  /* `name` is an ATen operator followed by the names of the arguments that will be passed, such as
   * "aten::add.Tensor self other alpha", or one of the runtime's services, such as "is_grad_enabled". */
  jitops_ext_object* (*find_function)(const char* name, jitops_ext_function** function);
  jitops_ext_object* (*call_function)(jitops_ext_function* function, const jitops_ext_value* arguments, size_t count,
                                      jitops_ext_receiver receive, void* context);

  void (*retain)(jitops_ext_object* object);
  void (*release)(jitops_ext_object* object);
  jitops_ext_object* (*to_object)(const jitops_ext_value* value, jitops_ext_object** object);
  jitops_ext_object* (*from_object)(jitops_ext_object* object, const char* type, jitops_ext_receiver receive,
                                    void* context);

  /* For PyInit_NAME: returns the module, or NULL with Python's error set. `fill` ends with `finish` or `fail`. */
  jitops_ext_object* (*create_module)(const char* name, void (*fill)(jitops_ext_object* module, jitops_ext_call* call));
  /* A second function of the same name is an overload. */
  jitops_ext_object* (*define)(jitops_ext_object* scope, const jitops_ext_binding* binding);
  void (*finish)(jitops_ext_call* call, const jitops_ext_value* result);
  /* Raises `exception` if it is not NULL, or else the exception of Python's or torch's that is named `type`. */
  void (*fail)(jitops_ext_call* call, const char* type, const char* message, jitops_ext_object* exception);
} jitops_ext_table;

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, *-identifier-naming, *-enum-size) */

#endif
