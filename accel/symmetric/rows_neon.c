/* The row kernels for 32-bit ARM, where NEON is optional. */
#define VEC_BLOCKS 1
#define ROW_KERNEL(name) psi_##name##_neon
#include "accel/symmetric/hash_rows.h"
#include "accel/symmetric/transpose.h"
