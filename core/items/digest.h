/* Turning items into their 128-bit digests, a batch at a time. */
#pragma once

#include "accel/backend.h"
#include "base/bytes.h"

typedef struct psi_digester {
    uint64_t count; /* of the items added */
    size_t waiting;
    psi_block *planes, *digests;
    psi_backend be;
    psi_sink sink;
} psi_digester;

/* The sink gets whole blocks, in the order of the items, and the last of them at a flush. */
PSI_MUST_USE psi_status psi_digester_open(psi_digester *out, psi_arena *arena, psi_sink sink,
                                          psi_error *err);
PSI_MUST_USE psi_status psi_digester_add(psi_digester *digester, psi_item item, psi_error *err);
PSI_MUST_USE psi_status psi_digester_flush(psi_digester *digester, psi_error *err);
