/* The row kernels in what every CPU of the architecture has: SSE2, NEON or plain integers. */
#define VEC_BLOCKS 1
#define ROW_KERNEL(name) psi_##name##_baseline
#include "accel/shared/hash_rows.h"
#include "accel/shared/transpose.h"
