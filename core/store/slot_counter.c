#include "store/slot_counter.h"

#include "base/hash.h"
#include "base/secret.h"

enum { ROUNDS = 4, PLACING = ROUNDS };

static psi_status keyed_hash(uint32_t *out, const psi_seed *seed, uint32_t purpose, uint32_t input,
                             psi_error *err) {
    struct {
        psi_seed seed;
        uint32_t purpose, input;
    } preimage = {*seed, purpose, input};
    const psi_status status =
        psi_hash(out, sizeof *out, "psilab/slots/counter/v1", &preimage, sizeof preimage, err);
    psi_wipe(&preimage, sizeof preimage);
    return status;
}

/* A Feistel network (Luby and Rackoff 1988), since no wider word is atomic on every target. */
static psi_status permute(uint64_t *word, const psi_seed *seed, bool inverse, psi_error *err) {
    uint32_t halves[2] = {(uint32_t)*word, (uint32_t)(*word >> 32)};
    for (uint32_t i = 0; i < ROUNDS; i++) {
        const uint32_t round = inverse ? ROUNDS - 1 - i : i;
        uint32_t mask;
        PSI_TRY(keyed_hash(&mask, seed, round, halves[round % 2], err));
        halves[1 - round % 2] ^= mask;
    }
    *word = (uint64_t)halves[1] << 32 | halves[0];
    return PSI_OK;
}

static psi_status row_of(psi_counter_row **out, const psi_seed *seed, psi_error *err) {
    size_t rows;
    uint32_t place;
    PSI_TRY(psi_counter_memory(out, &rows, err));
    PSI_TRY(keyed_hash(&place, seed, PLACING, 0, err));
    *out += place % rows;
    return PSI_OK;
}

psi_status psi_slot_counter_create(const psi_seed *seed, psi_error *err) {
    psi_counter_row *row;
    uint64_t word = 0;
    PSI_TRY(row_of(&row, seed, err));
    PSI_TRY(permute(&word, seed, false, err));
    for (size_t i = 0; i < PSI_COUNTERS_IN_ROW; i++)
        if (atomic_compare_exchange_strong(&row->words[i], &(unsigned long long){0}, word))
            return PSI_OK;
    atomic_store(&row->words[word % PSI_COUNTERS_IN_ROW], word);
    return PSI_OK;
}

psi_status psi_slot_counter_find(psi_slot_counter *out, const psi_seed *seed, uint64_t count,
                                 psi_error *err) {
    psi_counter_row *row;
    *out = (psi_slot_counter){0};
    PSI_TRY(row_of(&row, seed, err));
    for (size_t i = 0; i < PSI_COUNTERS_IN_ROW && !out->word; i++) {
        const unsigned long long seen = atomic_load(&row->words[i]);
        uint64_t spent = seen;
        if (seen == 0) continue;
        PSI_TRY(permute(&spent, seed, true, err));
        if (spent < count) *out = (psi_slot_counter){seed, &row->words[i], seen, spent};
    }
    return PSI_OK;
}

psi_status psi_slot_counter_advance(psi_slot_counter *counter, bool *done, uint64_t spent,
                                    psi_error *err) {
    PSI_TRY(permute(&spent, counter->seed, false, err));
    *done = atomic_compare_exchange_strong(counter->word, &counter->seen, spent);
    return PSI_OK;
}

bool psi_slot_counter_remove(psi_slot_counter *counter) {
    return atomic_compare_exchange_strong(counter->word, &counter->seen, 0);
}
