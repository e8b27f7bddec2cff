#include "store/precomputations.h"

#include <openssl/crypto.h>

#include "base/secret.h"
#include "store/slot_counter.h"

/* Clients abandon precomputations without a word. One whose precomputation was forgotten prepares
 * another. */
enum { MAX_RECORDS = 1 << 20 };

static psi_status hash_secret(psi_block *out, const psi_block *secret, psi_error *err) {
    return psi_hash(out, sizeof *out, "psilab/slots/name/v1", secret, sizeof *secret, err);
}

static psi_status row_key(psi_block *out, psi_block name, psi_block client, psi_error *err) {
    const psi_block both[] = {name, client};
    return psi_hash(out, sizeof *out, "psilab/slots/row/v1", both, sizeof both, err);
}

static psi_status prove(psi_block *out, const psi_block *secret, const psi_slot_usage *usage,
                        const uint8_t *run_id, psi_error *err) {
    struct {
        psi_slot_usage usage;
        uint8_t run_id[PSI_HASH_SIZE];
    } preimage = {.usage = {*secret, usage->spent, usage->count}};
    memcpy(preimage.run_id, run_id, sizeof preimage.run_id);
    const psi_status status =
        psi_hash(out, sizeof *out, "psilab/slots/proof/v1", &preimage, sizeof preimage, err);
    psi_wipe(&preimage, sizeof preimage);
    return status;
}

psi_status psi_claim_slots(psi_slot_usage *usage, psi_block *proof,
                           const uint8_t run_id[PSI_HASH_SIZE], psi_error *err) {
    psi_block name;
    PSI_TRY(prove(proof, &usage->id, usage, run_id, err));
    PSI_TRY(hash_secret(&name, &usage->id, err));
    usage->id = name;
    return PSI_OK;
}

typedef struct entry {
    psi_block key;
    const psi_precomputation_record *record;
} entry;

static psi_status put_record(psi_ledger *ledger, entry e, psi_error *err) {
    return psi_ledger_put(ledger, PSI_DB_PRECOMPUTATIONS, e.key, e.record, sizeof *e.record, err);
}

/* Counting the precomputations takes a pass over them, so only one new precomputation in a thousand
 * does it. */
static psi_status add_record(psi_ledger *ledger, void *context, psi_error *err) {
    const entry *e = context;
    PSI_TRY(put_record(ledger, *e, err));
    return e->key.lo % 1024 ? PSI_OK
                            : psi_ledger_forget(ledger, PSI_DB_PRECOMPUTATIONS, MAX_RECORDS, err);
}

psi_status psi_db_add_precomputation(psi_db *db, psi_block client,
                                     const psi_precomputation_record *record, psi_error *err) {
    entry e = {.record = record};
    psi_block name;
    PSI_TRY(hash_secret(&name, &record->secret, err));
    PSI_TRY(row_key(&e.key, name, client, err));
    PSI_TRY(psi_ledger_write(db->ledger, add_record, &e, err));
    return psi_slot_counter_create(&record->seed, err);
}

/* The ledger's lock keeps out other servers of this folder, but not those of a copy. If one of them
 * advances the counter first, this starts again. */
static psi_status spend(psi_ledger *ledger, psi_slot_range *out, psi_block key,
                        psi_precomputation_record *record, const psi_slot_usage *claim,
                        uint64_t wanted, psi_error *err) {
    const uint64_t counted = psi_max(record->spent, claim->spent);
    for (bool done = false; !done;) {
        psi_slot_counter counter;
        PSI_TRY(psi_slot_counter_find(&counter, &record->seed, record->count, err));
        const uint64_t first =
            counter.word ? psi_min(psi_max(counted, counter.spent), claim->count) : claim->count;
        *out = (psi_slot_range){first, psi_min(claim->count - first, wanted)};
        record->spent = first + out->count;
        if (record->spent == claim->count) {
            PSI_TRY(psi_ledger_delete(ledger, PSI_DB_PRECOMPUTATIONS, key, err));
            done = !counter.word || psi_slot_counter_remove(&counter);
        } else if (out->count > 0) {
            PSI_TRY(put_record(ledger, (entry){key, record}, err));
            PSI_TRY(psi_slot_counter_advance(&counter, &done, record->spent, err));
        } else {
            done = true;
        }
    }
    return PSI_OK;
}

static psi_status reserve(psi_ledger *ledger, void *context, psi_error *err) {
    const psi_reservation *r = context;
    PSI_SCRATCH(scratch);
    psi_precomputation_record *record;
    uint64_t wanted = r->wanted;
    PSI_TRY(PSI_NEW(&scratch, record, 1, err));
    for (size_t i = 0; i < PSI_MAX_PRECOMPUTATIONS; i++) {
        const psi_slot_usage *claim = &r->claims[i];
        psi_block key, proof;
        r->ranges[i] = (psi_slot_range){claim->count, 0};
        if (claim->count == 0) continue;
        PSI_TRY(row_key(&key, claim->id, r->client, err));
        PSI_TRY(psi_ledger_get(ledger, record, sizeof *record, PSI_DB_PRECOMPUTATIONS, key, err));
        PSI_TRY(prove(&proof, &record->secret, claim, r->run_id, err));
        /* A client whose preparation was cut has fewer slots than the record. */
        if (CRYPTO_memcmp(&proof, &r->proofs[i], sizeof proof) != 0 ||
            record->count < claim->count || !psi_same_block(record->key_id, r->key_id) ||
            (r->checked && !record->checked))
            continue;
        PSI_TRY(spend(ledger, &r->ranges[i], key, record, claim, wanted, err));
        r->seeds[i] = record->seed;
        wanted -= r->ranges[i].count;
    }
    return PSI_OK;
}

psi_status psi_db_reserve(psi_db *db, psi_reservation *r, psi_error *err) {
    return psi_ledger_write(db->ledger, reserve, r, err);
}
