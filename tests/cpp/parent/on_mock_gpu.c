/* The call that support.c_api.pool() makes, from a process with no Python. The mock driver reads no memory. */
#include <jitops/jitops.h>
#include <stdio.h>

static jitops_tensor imaginary(int32_t ndim, int64_t* shape) {
  static float memory;
  return (jitops_tensor){&memory, {JITOPS_CUDA, 0}, ndim, {JITOPS_FLOAT, 32, 1}, shape, NULL, 0};
}

int main(void) {
  jitops_tensor input = imaginary(4, (int64_t[]){1, 8, 16, 16});
  jitops_tensor boxes = imaginary(2, (int64_t[]){3, 5});
  jitops_tensor output = imaginary(4, (int64_t[]){3, 8, 7, 7});
  const jitops_value values[] = {{JITOPS_VALUE_TENSOR, 0, {.tensor = &input}},
                                 {JITOPS_VALUE_TENSOR, 0, {.tensor = &boxes}},
                                 {JITOPS_VALUE_INT, 0, {.integer = 7}},
                                 {JITOPS_VALUE_INT, 0, {.integer = 7}}};
  jitops_tensor* outputs[] = {&output};
  enum { kGenericOnly = 2 }; /* of api/private.h */
  const jitops_host host = {.size = sizeof host, .flags = kGenericOnly};
  const jitops_op* op = NULL;
  if (jitops_find("roi_align", &op) == JITOPS_OK && jitops_call(op, values, 4, outputs, &host) == JITOPS_OK) return 0;
  fprintf(stderr, "%s\n", jitops_last_error());
  return 1;
}
