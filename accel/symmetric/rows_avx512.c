/* The row kernels on 512-bit vectors. */
#define VEC_BLOCKS 4
#define ROW_KERNEL(name) psi_##name##_avx512
#include "accel/symmetric/hash_rows.h"
#include "accel/symmetric/transpose.h"
