/* What a party of oprf_filter.h holds at its peak. Stores are files, whose pages the kernel may
 * drop. */
#include <math.h>

#include "oprf/precomputation.h"
#include "protocols/oprf_filter/oprf_filter.h"

/* The bounds of sorter.c's buffer. */
enum { RUN_RECORDS = 1 << 21, RUN_SIZE = 64 << 20 };

/* A sorter has a buffer and a spare, and beside them every run once there are several. */
static uint64_t sorting(uint64_t count, uint64_t width) {
    const uint64_t run = psi_min(count, psi_min(RUN_RECORDS, RUN_SIZE / width));
    return (2 * run + (count > run ? count : 0)) * width;
}

/* A batch of fresh slots and of their OTs. A client with a state may need none. */
static uint64_t slot_memory(const psi_case *c, psi_role role, const psi_oprf_side *side) {
    const uint64_t slot_size = side->oprf->slot_size;
    if (slot_size == 0 || c->stateful) return 0;
    const uint64_t batch = psi_min(side->batch, c->client_size);
    const uint64_t rows = slot_size >= sizeof(psi_slot_ots) ? sizeof(psi_ot_rows) : 0;
    return batch * (role == PSI_SERVER ? rows : slot_size + 2 * rows);
}

uint64_t psi_oprf_filter_memory(const psi_case *c, psi_role role) {
    const psi_encoder e = psi_encoder_of_case(c);
    const psi_oprf *oprf = e.side.oprf;
    const uint64_t n = c->server_size;
    if (role == PSI_SERVER)
        return psi_max(c->stored ? 0 : sorting(n, oprf->value_size), slot_memory(c, role, &e.side));

    /* For each item: its tag, and its turn in the look-up. */
    const uint64_t online =
        c->client_size * (sizeof(psi_block) + sizeof(size_t)) + slot_memory(c, role, &e.side);
    if (c->stateful) return online;
    /* A perfect filter has log2(1 / rate) bits an item. Bloom's has 1.44 times as many cells, and a
     * counter is four bits. */
    const double bits = -log2(e.rate) * (e.kind == PSI_FILTER_CUCKOO ? 1 : M_LOG2E) *
                        (e.kind == PSI_FILTER_COUNTING ? 4 : 1);
    const uint64_t filter = (uint64_t)((double)n * bits / 8);
    return filter + psi_max(oprf->finish ? sorting(n, sizeof(psi_block)) : 0, online);
}
