/* The row kernels with SSSE3, whose byte shuffle speeds up BLAKE3's rotations. */
#define VEC_BLOCKS 1
#define ROW_KERNEL(name) psi_##name##_ssse3
#include "accel/symmetric/hash_rows.h"
#include "accel/symmetric/transpose.h"
