/* Calls a built-in operator on plain arrays, then defines an operator and calls that.
 *
 * For a GPU, only the pointers and `device` differ. On the CPU, an operator of one's own needs a C++ compiler. */
#include <jitops/jitops.h>
#include <stdio.h>
#include <stdlib.h>

static const jitops_device device = {JITOPS_CPU, 0};
static const jitops_dtype float32 = {JITOPS_FLOAT, 32, 1};
static const jitops_dtype int64 = {JITOPS_INT, 64, 1};

static void check(jitops_status status) {
  if (status == JITOPS_OK) return;
  fprintf(stderr, "%s\n", jitops_last_error());
  exit(EXIT_FAILURE);
}

static jitops_tensor contiguous(void* data, jitops_dtype dtype, int32_t ndim, int64_t* shape) {
  return (jitops_tensor){.data = data, .device = device, .ndim = ndim, .dtype = dtype, .shape = shape};
}

static jitops_value tensor(jitops_tensor* value) {
  return (jitops_value){.kind = JITOPS_VALUE_TENSOR, .as.tensor = value};
}

static jitops_value real(double value) { return (jitops_value){.kind = JITOPS_VALUE_FLOAT, .as.real = value}; }

static void suppress(void) {
  float box_data[3][4] = {{0, 0, 4, 4}, {0, 0, 4, 5}, {9, 9, 12, 12}};
  float score_data[3] = {0.1F, 0.9F, 0.5F};
  int64_t kept[3];
  int64_t box_shape[] = {3, 4}, score_shape[] = {3}, keep_shape[] = {3};
  jitops_tensor boxes = contiguous(box_data, float32, 2, box_shape);
  jitops_tensor scores = contiguous(score_data, float32, 1, score_shape);
  jitops_tensor keep = contiguous(kept, int64, 1, keep_shape);

  const jitops_op* nms = NULL;
  check(jitops_find("nms", &nms));
  const jitops_value inputs[] = {tensor(&boxes), tensor(&scores), real(0.5)};
  jitops_tensor* outputs[] = {&keep};
  check(jitops_call(nms, inputs, 3, outputs, NULL));

  printf("nms keeps");
  for (int64_t row = 0; row < keep.shape[0]; ++row) printf(" %d", (int)kept[row]);
  printf("\n");

  const jitops_value swapped[] = {tensor(&scores), tensor(&boxes), real(0.5)};
  if (jitops_call(nms, swapped, 3, outputs, NULL) == JITOPS_VALUE_ERROR) printf("refused: %s\n", jitops_last_error());
}

static void define_and_call(void) {
  const jitops_pass forward = {.size = sizeof forward, .body.text = "y(i) = gain * x(i) * x(i);", .over = "i"};
  const jitops_pass backward = {.size = sizeof backward, .body.text = "grad_x(i) = 2 * gain * x(i) * grad_y(i);"};
  const jitops_definition definition = {
      .size = sizeof definition,
      .signature = "square(x: T[N], gain: float = 1) -> (y: T[N])",
      .forward = &forward,
      .backward = &backward,
  };
  const jitops_op *square = NULL, *square_backward = NULL;
  check(jitops_define(&definition, &square, &square_backward));

  float x_data[3] = {1, 2, 3}, y_data[3];
  int64_t shape[] = {3};
  jitops_tensor x = contiguous(x_data, float32, 1, shape), y = contiguous(y_data, float32, 1, shape);
  const jitops_value inputs[] = {tensor(&x), real(0.5)};
  jitops_tensor* outputs[] = {&y};
  check(jitops_call(square, inputs, 2, outputs, NULL));
  printf("square gives %g %g %g\n", y_data[0], y_data[1], y_data[2]);

  const char* signature = NULL;
  check(jitops_signature(square_backward, &signature));
  printf("%s\n", signature);
}

int main(void) {
  printf("jitops %s\n", jitops_version());
  suppress();
  define_and_call();
  return EXIT_SUCCESS;
}
