/* A back end that times another's kernels. A run that is not profiled never sees it. */
#pragma once

#include "accel/backend.h"

/* Gives the calling thread a new meter until the arena is released, which that thread must do.
 * Meanwhile *be is a back end that computes the same and charges the meter. Only that thread and
 * the workers of its loops may call its kernels. */
PSI_MUST_USE psi_status psi_profile_kernels(const psi_backend **be, psi_arena *arena,
                                            psi_error *err);
