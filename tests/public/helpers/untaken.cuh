#define SHIFT 100
#define FROM_THE_OUTPUT(n) y(n)
