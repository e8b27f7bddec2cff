/* A folder for a benchmark's stores, which may take gigabytes. */
#pragma once

#include "base/memory.h"

/* Makes one inside parent, or if that is NULL, where temporary files go. It is deleted when the
 * arena is released, or when this process ends in any other way. Call it before any thread starts.
 */
PSI_MUST_USE psi_status make_scratch_folder(const char **out, psi_arena *arena, const char *parent,
                                            psi_error *err);
