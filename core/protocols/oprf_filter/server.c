/* The server's side of oprf_filter.h. */
#include "protocols/oprf_filter/oprf_filter.h"

typedef struct server {
    psi_oprf_filter *f;
    psi_snapshot snapshot;
    psi_seed seeds[PSI_MAX_PRECOMPUTATIONS]; /* of the stored slots */
    psi_precomputation_record fresh;
} server;

static psi_status reserve_slots(server *s, psi_error *err) {
    psi_oprf_filter *f = s->f;
    const psi_run *run = f->run;
    psi_reservation r = {.claims = run->sync.precomputations,
                         .proofs = f->request.proofs,
                         .run_id = run->party.run_id,
                         .client = run->client,
                         .key_id = f->setup.version.key_id,
                         .checked = f->side->malicious,
                         .wanted = psi_items_asked(run),
                         .ranges = f->reply.ranges,
                         .seeds = s->seeds};
    return psi_db_reserve(run->db, &r, err);
}

/* Plans the run, and reserves the stored slots that it will spend. */
static psi_status consult_database(server *s, psi_error *err) {
    psi_oprf_filter *f = s->f;
    psi_run *run = f->run;
    psi_setup_header *h = &f->setup;
    const psi_snapshot *snapshot = &s->snapshot;
    h->budget_left = run->budget_left;
    f->side->key = &snapshot->header.key;
    PSI_TRY(psi_db_snapshot(&s->snapshot, &f->encoder, err));
    run->measures.storage = psi_db_size(&snapshot->header);
    h->version = snapshot->header.version;
    h->items = snapshot->header.size;
    h->whole = snapshot->whole;
    h->added = h->whole ? 0 : snapshot->changes.added.count;
    h->removed = h->whole ? 0 : snapshot->changes.removed.count;
    if (h->whole && f->request.download.size > 0) PSI_TRY(psi_find_resumption(f, snapshot, err));
    if (psi_slots_left(run->sync.precomputations) > 0) PSI_TRY(reserve_slots(s, err));
    psi_oprf_filter_plan(f);
    return PSI_OK;
}

static psi_status send_setup_header(const psi_oprf_filter *f, psi_error *err) {
    psi_channel *ch = f->run->party.ch;
    PSI_TRY(psi_post(ch, &f->setup, sizeof f->setup, err));
    PSI_TRY(psi_post(ch, &f->reply, f->run->stateful ? sizeof f->reply : 0, err));
    return psi_post(ch, f->side->key->public, f->setup.whole ? f->side->oprf->public_size : 0, err);
}

/* The record comes before the slots, so that those that arrive can serve even if the rest never
 * do. An answer for a slot that was not sent is masked by pads that the client has never seen. The
 * client keeps slots only once it has our share, and so none that we do not know. */
static psi_status store_precomputation(server *s, psi_error *err) {
    psi_oprf_filter *f = s->f;
    const psi_run *run = f->run;
    s->fresh.key_id = f->setup.version.key_id;
    s->fresh.count = f->fresh;
    s->fresh.checked = f->side->malicious;
    PSI_TRY(psi_agree_on_secret(f, &s->fresh.secret, err));
    PSI_TRY(psi_db_add_precomputation(run->db, run->client, &s->fresh, err));
    return psi_post(run->party.ch, &f->shares[PSI_SERVER], sizeof f->shares[0], err);
}

static psi_status precompute(server *s, psi_error *err) {
    psi_oprf_filter *f = s->f;
    psi_enter(f->run, PSI_BASE);
    if (f->batch.done == 0) {
        PSI_TRY(psi_random(f->run->party.rng, &s->fresh.seed, sizeof s->fresh.seed, err));
        if (f->run->preparing) PSI_TRY(store_precomputation(s, err));
        PSI_TRY(f->side->oprf->precompute_open_sender(f->side, &s->fresh.seed, err));
    }
    PSI_TRY(psi_pipeline_base(f, err));
    return f->side->oprf->precompute_send(f->side, f->batch.n, err);
}

static psi_status answer(const server *s, psi_error *err) {
    psi_oprf_filter *f = s->f;
    const psi_batch b = f->batch;
    const psi_seed *seed = b.source == PSI_FRESH ? &s->fresh.seed : &s->seeds[b.source];
    psi_enter(f->run, PSI_ONLINE);
    PSI_TRY(psi_pipeline_online(f, err));
    return f->side->oprf->answer(f->side, seed, b.slot, b.n, err);
}

psi_status psi_oprf_filter_serve(psi_run *run, psi_error *err) {
    server *s;
    run->refundable = run->stored; /* so that a long download that breaks off costs no budget */
    PSI_TRY(PSI_NEW(run->party.arena, s, 1, err));
    PSI_TRY(psi_oprf_filter_new(&s->f, run, PSI_SERVER, err));
    psi_oprf_filter *f = s->f;
    if (run->stateful) PSI_TRY(psi_receive_sync_request(f, err));
    PSI_TRY(psi_pipeline_start(f, err));
    PSI_TRY(run->db ? consult_database(s, err) : psi_oprf_filter_plan_unstored(f, err));
    PSI_TRY(send_setup_header(f, err));

    /* Setup: send a filter of F(k, x) for each item x. Update: send its changes alone. */
    PSI_TRY(f->setup.whole ? psi_send_setup(f, run->db ? &s->snapshot : NULL, err)
                           : psi_send_update(run, &s->snapshot.changes, err));
    run->refundable = false;

    while (psi_next_batch(f)) {
        /* Base: make a slot for each of the client's items y that has none. */
        if (psi_batch_lacks_slots(f)) PSI_TRY(precompute(s, err));
        /* Online: give the client F(k, y), without seeing y. */
        if (!run->preparing) PSI_TRY(answer(s, err));
    }
    if (!run->preparing) psi_enter(run, PSI_ONLINE); /* even if there was no batch */
    return psi_receive_ack(run, err);
}
