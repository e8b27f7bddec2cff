/* The row kernels on 256-bit vectors. */
#define VEC_BLOCKS 2
#define ROW_KERNEL(name) psi_##name##_avx2
#include "accel/symmetric/hash_rows.h"
#include "accel/symmetric/transpose.h"
