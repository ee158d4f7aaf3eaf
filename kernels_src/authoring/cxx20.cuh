// What jitops' preprocessor knows of the language in jitops.op and jitops.load. No compiler reads this.

// NOLINTBEGIN
#undef __cplusplus
#define __cplusplus 202002L
#define __cpp_concepts 201907L
#define __cpp_consteval 201811L
#define __cpp_constexpr 201907L
#define __cpp_deduction_guides 201703L
#define __cpp_designated_initializers 201707L
#define __cpp_fold_expressions 201603L
#define __cpp_generic_lambdas 201707L
#define __cpp_if_constexpr 201606L
#define __cpp_inline_variables 201606L
#define __cpp_structured_bindings 201606L
#define __cpp_variable_templates 201304L
// NOLINTEND
