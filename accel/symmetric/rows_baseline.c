/* The row kernels in what every CPU of the architecture has: SSE2, NEON or plain integers. */
#define VEC_BLOCKS 1
#define ROW_KERNEL(name) psi_##name##_baseline
#include "accel/symmetric/hash_rows.h"
#include "accel/symmetric/transpose.h"
