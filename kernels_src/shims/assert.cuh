// <assert.h> for device code. jitops' preprocessor reads this, and no compiler does, so the line is the user's own.

// NOLINTBEGIN
#undef assert
#ifdef NDEBUG
#define assert(...) void()
#else
#define assert(...) ((__VA_ARGS__) ? void() : ::jitops::kernels::fail_assertion(#__VA_ARGS__, __FILE__, __LINE__))
#endif
// NOLINTEND
