/* A built-in operator's derivative, as data, for front ends that have autograd.
 *
 * It is a list of rules. Each is a call of another operator, whose results are added to the gradients of some inputs.
 */
#ifndef JITOPS_DERIVATIVE_H
#define JITOPS_DERIVATIVE_H

/* NOLINTBEGIN(modernize-*, *-identifier-naming, *-enum-size): this is C */
#include "jitops/jitops.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Where an argument of a rule's call comes from. A later release may add kinds; refuse those that you do not know. */
enum {
  JITOPS_TERM_DEFAULT = 0,  /* JITOPS_VALUE_NONE */
  JITOPS_TERM_INPUT = 1,    /* input `index`; needed only if input `detail` wants a gradient */
  JITOPS_TERM_OUTPUT = 2,   /* output `index` */
  JITOPS_TERM_GRADIENT = 3, /* of output `index`; if bool input `detail` is false, there is none, so skip the rule */
  JITOPS_TERM_WANTED = 4,   /* whether input `index` wants a gradient */
  JITOPS_TERM_SIZE = 5,     /* of input `index`, or of its first item, along dimension `detail` */
  JITOPS_TERM_SIZES = 6,    /* the same, of each item */
  JITOPS_TERM_CHANNELS_LAST = 7, /* whether input `index`, or its first item, has several channels, with stride 1 */
  JITOPS_TERM_ZEROS = 8,         /* zeros like input `index` */
  JITOPS_TERM_GRADIENTS = 9      /* of each item of the output, which is a list */
};

/* An index of -1, here and below, names nothing: no condition applies, or no gradient is wanted. */
typedef struct jitops_term {
  int32_t kind;
  int32_t index;
  int32_t detail;
} jitops_term;

typedef struct jitops_rule {
  const jitops_op* op;
  const char* name;             /* of `op` */
  const jitops_term* arguments; /* one for each of its inputs */
  size_t argument_count;
  const int32_t* targets; /* for each of its outputs, the input to whose gradient it is added */
  size_t target_count;
  int32_t unless; /* an optional input with which the rule is wrong, so that the derivative must be refused */
} jitops_rule;

/* The rules are valid for good. There are none if the operator has no derivative, or came from jitops_define. */
JITOPS_API jitops_status jitops_derivative(const jitops_op* op, const jitops_rule** rules, size_t* count);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, *-identifier-naming, *-enum-size) */

#endif
