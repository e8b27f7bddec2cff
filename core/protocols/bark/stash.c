#include "protocols/bark/stash.h"

#include "net/wire.h"

_Static_assert((int)PSI_MAX_LISTS <= (int)PSI_QUEUE_SIZE, "a client expects every list at once");

psi_status psi_stash_begin(psi_stash_state *f, psi_run *run, const psi_stash_plan *plan,
                           psi_error *err) {
    const psi_party *party = &run->party;
    const psi_binning *b = &plan->binning;
    const uint64_t stash_size = (uint64_t)b->stash * plan->oprf.stash_key_size;
    *f = (psi_stash_state){run, *plan, .stash = {.number = PSI_STASH_CHUNK, .count = b->stash}};
    PSI_TRY(psi_derive(party, &f->item_key, sizeof f->item_key, "psilab/stash/items/v1", err));
    PSI_TRY(psi_derive(party, &f->hash_key, sizeof f->hash_key, "psilab/stash/spots/v1", err));
    PSI_TRY(PSI_NEW(party->arena, f->stash.u, stash_size, err));
    PSI_TRY(psi_bin_batch_new(&f->batch, party, b->bins, plan->oprf.bin_size, PSI_STASH_CHUNK + 1,
                              err));
    for (size_t i = 0; i < PSI_FUNCTIONS + b->stash; i++)
        PSI_TRY(psi_mask_list_new(&f->lists[i], party->arena, run->server_size, plan->mask_bits,
                                  plan->form, err));

    psi_note(run, "hash_functions", PSI_FUNCTIONS);
    psi_note(run, "bins", b->bins);
    psi_note(run, "stash", b->stash);
    psi_note(run, "mask_bits", plan->mask_bits);
    run->expected_bytes = (uint64_t)b->bins * plan->oprf.bin_size + stash_size +
                          (PSI_FUNCTIONS + b->stash) * f->lists->size;
    return PSI_OK;
}

uint64_t psi_stash_memory(const psi_case *c, psi_role role, const psi_stash_plan *plan) {
    const psi_binning *b = &plan->binning;
    const uint64_t n = c->server_size;
    const uint64_t lists =
        (PSI_FUNCTIONS + b->stash) * psi_masks_memory(n, plan->mask_bits, plan->form);
    const uint64_t batch = psi_min(b->bins, (uint64_t)c->threads * PSI_CHUNK) * plan->oprf.bin_size;
    /* The server has each function's masks and two arrays to sort in, and a batch's keys. */
    if (role == PSI_SERVER) return lists + (PSI_FUNCTIONS + 2) * n * sizeof(psi_block) + 2 * batch;

    /* The client has its items, their hashes if they are split, and each bin's entry and value. */
    const uint64_t items = c->client_size * (b->item_bits == PSI_WHOLE ? 1 : 2);
    return lists + psi_masks_index_memory(n) + items * sizeof(psi_block) +
           (uint64_t)b->bins * (sizeof(uint32_t) + sizeof(psi_block)) + batch;
}
