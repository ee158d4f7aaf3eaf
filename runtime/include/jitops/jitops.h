/* The C API of jitops. It is C99, and the only thing that libjitops.so exports.
 *
 * Every function may be called from any thread. One that fails returns a status other than JITOPS_OK,
 * and jitops_last_error() then says why. */
#ifndef JITOPS_JITOPS_H
#define JITOPS_JITOPS_H

/* NOLINTBEGIN(modernize-*, *-identifier-naming, *-enum-size): this is C */
#include <stddef.h>
#include <stdint.h>

#define JITOPS_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef enum jitops_status {
  JITOPS_OK = 0,
  JITOPS_VALUE_ERROR = 1,       /* a wrong shape, device, size or setting */
  JITOPS_TYPE_ERROR = 2,        /* a wrong dtype, or a wrong kind of argument */
  JITOPS_COMPILE_ERROR = 3,     /* the message holds the compiler's log */
  JITOPS_UNAVAILABLE_ERROR = 4, /* no driver, GPU or compiler can serve the call */
  JITOPS_DEVICE_ERROR = 5,
  JITOPS_MEMORY_ERROR = 6,
  JITOPS_INTERNAL_ERROR = 7,
  JITOPS_INDEX_ERROR = 8,           /* a checked accessor went out of bounds */
  JITOPS_NONDETERMINISTIC_ERROR = 9 /* JITOPS_DETERMINISTIC is set, and the call cannot honour it */
} jitops_status;

/* These numbers, and the three structs below, are DLPack's: a DLTensor is a jitops_tensor. */
enum { JITOPS_CPU = 1, JITOPS_CUDA = 2 };
enum { JITOPS_INT = 0, JITOPS_UINT = 1, JITOPS_FLOAT = 2, JITOPS_BFLOAT = 4, JITOPS_BOOL = 6 };

typedef struct jitops_device {
  int32_t type;
  int32_t index;
} jitops_device;

typedef struct jitops_dtype {
  uint8_t code;
  uint8_t bits;
  uint16_t lanes; /* always 1 */
} jitops_dtype;

typedef struct jitops_tensor {
  void* data;
  jitops_device device;
  int32_t ndim;
  jitops_dtype dtype;
  int64_t* shape;
  int64_t* strides; /* in elements; NULL means contiguous */
  uint64_t byte_offset;
} jitops_tensor;

enum {
  JITOPS_VALUE_NONE = 0, /* an absent tensor, or a scalar that takes its default */
  JITOPS_VALUE_TENSOR = 1,
  JITOPS_VALUE_INT = 2,
  JITOPS_VALUE_FLOAT = 3,
  JITOPS_VALUE_BOOL = 4, /* in `integer` */
  JITOPS_VALUE_LIST = 5  /* `count` items, all of the kind that the signature names */
};

typedef struct jitops_value {
  int32_t kind;
  int32_t count;
  union {
    const struct jitops_value* items;
    jitops_tensor* tensor;
    int64_t integer;
    double real;
  } as;
} jitops_value;

/* Flags. All other bits are reserved, and must be 0. */
enum { JITOPS_DETERMINISTIC = 1 /* the same inputs give the same bits */ };

/* What the caller lends to a call. Zero it, then set `size`; any callback may stay NULL if unneeded. */
typedef struct jitops_host {
  size_t size;     /* sizeof(jitops_host), by which a later library knows what an earlier caller has */
  void* context;   /* passed to the callbacks */
  void* stream;    /* a CUstream of the tensors' device; NULL is the default stream */
  int32_t threads; /* for CPU tensors; 0 means all processors */
  uint32_t flags;

  /* Returns memory for an output of the given dtype, device, shape and strides, or NULL on failure.
   * NULL is also fine for an output with no elements. */
  void* (*allocate_output)(void* context, size_t index, const jitops_tensor* wanted);

  /* Says that only the first rows of an allocated output were filled, as with the indices of nms. */
  void (*shrink_output)(void* context, size_t index, int64_t rows);

  /* Returns memory aligned to 16 bytes, or NULL on failure. After the call, free it in stream order.
   * If this is NULL, workspaces come from the heap or from the driver's stream-ordered pool. */
  void* (*allocate_workspace)(void* context, size_t bytes, jitops_device device);

  /* Queues a batch of matrix products on the stream: product = a b, or with `accumulate`, product += a b. The shapes
   * are [B, M, K], [B, K, N] and [B, M, N]. If this is NULL or returns JITOPS_UNAVAILABLE_ERROR, a slower kernel
   * serves. */
  jitops_status (*multiply)(void* context, const jitops_tensor* a, const jitops_tensor* b, const jitops_tensor* product,
                            int accumulate);
} jitops_host;

typedef struct jitops_op jitops_op;

JITOPS_API const char* jitops_version(void);

/* The message of this thread's last failure, valid until its next one. */
JITOPS_API const char* jitops_last_error(void);

/* Finds a built-in operator. The handle is valid for good. */
JITOPS_API jitops_status jitops_find(const char* name, const jitops_op** op);

/* An operator's inputs and outputs, as in "nms(boxes: T[N, 4], ...) -> (keep: int64[<=N])". The text is valid until
 * this thread's next call of this function. */
JITOPS_API jitops_status jitops_signature(const jitops_op* op, const char** text);

/* Source code for jitops_define. Set `text`, or else `path`. */
typedef struct jitops_source {
  const char* text;
  const char* path;   /* the file to read; with `text`, only where errors say that it came from */
  int32_t first_line; /* of `text` within `path`; 0 means 1 */
} jitops_source;

/* One pass of an operator. Sizes are lists of the signature's size expressions, such as "(N + 255) // 256, C". */
typedef struct jitops_pass {
  size_t size; /* sizeof(jitops_pass) */
  jitops_source body;
  const char* over; /* one thread for each combination of these indices... */
  const char* grid; /* ...or a launch of the caller's own choosing */
  const char* block;
  const char* shared_memory;
} jitops_pass;

/* An operator of the caller's own. Zero it, then set `size`, `signature` and `forward`. */
typedef struct jitops_definition {
  size_t size; /* sizeof(jitops_definition) */
  const char* signature;
  const jitops_pass* forward;
  const jitops_pass* backward; /* launched as `forward` is, unless it says otherwise */
  const jitops_source* helpers;
  size_t helper_count;
} jitops_definition;

/* Makes an operator, which compiles at its first call. The handles are valid for good.
 *
 * `backward`, if not NULL, gets the operator of the backward pass or NULL. It takes the inputs; then grad_NAME for each
 * float output; the outputs that its body reads; and a bool for each gradient that its body writes, saying whether to
 * compute it. It returns those gradients. */
JITOPS_API jitops_status jitops_define(const jitops_definition* definition, const jitops_op** forward,
                                       const jitops_op** backward);

/* Checks the values against the operator's signature, and queues its work on the stream.
 *
 * `values` are the inputs in the signature's order; those left off the end are JITOPS_VALUE_NONE.
 * `outputs` is NULL, or has an entry for each output or each item of a list of them: a tensor of the caller's, of any
 * strides that do not overlap, or NULL to have it allocated. Where an operator fills only some rows of the caller's
 * tensor, it lowers shape[0]. */
JITOPS_API jitops_status jitops_call(const jitops_op* op, const jitops_value* values, size_t value_count,
                                     jitops_tensor* const* outputs, const jitops_host* host);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, *-identifier-naming, *-enum-size) */

#endif
