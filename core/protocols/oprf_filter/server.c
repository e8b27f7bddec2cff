/* The server's side of flow.h. */
#include "oprf/precomputation.h"
#include "protocols/oprf_filter/oprf_filter.h"

typedef struct server {
    psi_oprf_filter *flow;
    psi_snapshot offer; /* without a database, only its key and `whole` are set */
    psi_seed seeds[PSI_MAX_PRECOMPUTATIONS];
    psi_precomputation_record supply; /* of the fresh slots */
    psi_block supply_id;
} server;

static psi_status consult_database(server *s, psi_error *err) {
    psi_oprf_filter *f = s->flow;
    const psi_run *run = f->run;
    psi_setup_header *g = &f->setup;
    const psi_snapshot *offer = &s->offer;
    PSI_TRY(psi_db_check_budget(run->db, &g->budget_left, run->budget, run->client,
                                psi_items_asked(run), err));
    if ((double)run->client_size > run->budget.items)
        return psi_fail(err, PSI_ERR_PEER,
                        "cannot prepare for more than the query budget of %.0f items",
                        run->budget.items);
    PSI_TRY(psi_db_snapshot(&s->offer, &f->encoder, err));
    f->run->measures.storage = psi_db_size(&offer->header);
    g->version = offer->header.version;
    g->items = offer->header.size;
    g->whole = offer->whole;
    g->added = offer->whole ? 0 : offer->changes.added.count;
    g->removed = offer->whole ? 0 : offer->changes.removed.count;
    if (psi_slots_left(run->sync.precomputations) == 0) return PSI_OK;
    return psi_db_reserve(run->db,
                          &(psi_reservation){run->sync.precomputations, g->version.key_id,
                                             f->encoder.side.malicious, psi_items_asked(run),
                                             f->ranges, s->seeds},
                          err);
}

static psi_status setup(server *s, psi_error *err) {
    psi_oprf_filter *f = s->flow;
    const psi_run *run = f->run;
    psi_oprf_side *side = &f->encoder.side;
    psi_key_pair *key = &s->offer.header.key;
    side->key = key;
    if (run->db) {
        PSI_TRY(consult_database(s, err));
    } else {
        f->setup =
            (psi_setup_header){.items = run->server_size, .whole = 1, .budget_left = UINT64_MAX};
        PSI_TRY(side->oprf->make_key(side, key, err));
    }
    psi_flow_plan(f);
    PSI_TRY(psi_post(run->party.ch, &f->setup, sizeof f->setup, err));
    PSI_TRY(psi_post(run->party.ch, f->ranges, run->stateful ? sizeof f->ranges : 0, err));
    return psi_post(run->party.ch, key->public, f->setup.whole ? side->oprf->public_size : 0, err);
}

static psi_status send_piece(void *ch, const void *bytes, size_t size, psi_error *err) {
    return psi_send(ch, bytes, size, err);
}

static psi_status publish_set(psi_oprf_filter *f, psi_sink pieces, psi_error *err) {
    PSI_SCRATCH(scratch);
    const psi_set *set = f->run->set;
    psi_reader items;
    psi_reader values;
    const psi_records all = {(uint8_t *)set->items, set->size, sizeof *set->items};
    PSI_TRY(psi_reader_of_records(&items, &scratch, f->run->party.pool, all, err));
    PSI_TRY(psi_encode(&f->encoder, &values, &scratch, NULL, items, set->size, err));
    return psi_publish(&f->encoder, &f->publication, values, pieces, err);
}

/* From the offer, or without one from the run's set. */
static psi_status send_whole(psi_oprf_filter *f, const psi_snapshot *offer, psi_error *err) {
    psi_timed_sink timed = {f->run, PSI_TRANSFER, {send_piece, f->run->party.ch}};
    psi_enter(f->run, PSI_SETUP);
    PSI_TRY(offer ? psi_snapshot_publish(offer, &f->encoder, psi_timed(&timed), err)
                  : publish_set(f, psi_timed(&timed), err));
    psi_end_steps(f->run);
    return PSI_OK;
}

psi_status psi_flow_send_set(psi_oprf_filter *f, psi_error *err) {
    return send_whole(f, NULL, err);
}

static psi_status send_changes(psi_run *run, const psi_changes *c, psi_error *err) {
    if (c->added.count + c->removed.count == 0) return PSI_OK;
    psi_enter(run, PSI_UPDATE);
    PSI_TRY(psi_post(run->party.ch, c->added.bytes, c->added.count * c->added.width, err));
    return psi_send(run->party.ch, c->removed.bytes, c->removed.count * c->removed.width, err);
}

static psi_status expect_requests(void *side, uint64_t done, size_t n, psi_error *err) {
    (void)done;
    return psi_expect_corrections(side, n, err);
}

static psi_lookahead expecting(psi_oprf_side *side) {
    return (psi_lookahead){psi_precompute_expect, expect_requests, side};
}

static psi_status answer_from_stocks(server *s, psi_error *err) {
    psi_oprf_filter *f = s->flow;
    psi_oprf_side *side = &f->encoder.side;
    for (size_t i = 0; i < PSI_MAX_PRECOMPUTATIONS; i++) {
        const psi_slot_range range = f->ranges[i];
        for (uint64_t done = 0; done < range.count; done += side->batch) {
            psi_enter(f->run, PSI_ONLINE);
            PSI_TRY(psi_look_ahead_in_leg(f, expecting(side), done, range.count, err));
            PSI_TRY(side->oprf->answer(side, &s->seeds[i], range.first + done,
                                       psi_next_batch(f, done, range.count), err));
        }
    }
    return PSI_OK;
}

static psi_status supply_batch(psi_oprf_filter *f, uint64_t done, size_t n, psi_error *err) {
    psi_oprf_side *side = &f->encoder.side;
    psi_enter(f->run, PSI_BASE);
    if (psi_slots_are_ots(side->oprf)) {
        PSI_TRY(psi_precompute_verify(side, n, err));
        PSI_TRY(psi_look_ahead(f, expecting(side), done, err));
    }
    return side->oprf->precompute_send(side, n, err);
}

static psi_status supply_fresh(server *s, psi_error *err) {
    psi_oprf_filter *f = s->flow;
    psi_run *run = f->run;
    psi_oprf_side *side = &f->encoder.side;
    const psi_oprf *oprf = side->oprf;
    psi_seed *seed = &s->supply.seed;
    if (f->fresh > 0 && oprf->slot_size) {
        psi_enter(run, PSI_BASE);
        PSI_TRY(psi_random(run->party.rng, seed, sizeof *seed, err));
        PSI_TRY(oprf->precompute_open_sender(side, seed, err));
    }
    for (uint64_t done = 0; done < f->fresh; done += side->batch) {
        const size_t n = psi_next_batch(f, done, f->fresh);
        if (oprf->slot_size) PSI_TRY(supply_batch(f, done, n, err));
        if (run->preparing) continue;
        psi_enter(run, PSI_ONLINE);
        PSI_TRY(psi_query_ahead(f, NULL, done, err));
        PSI_TRY(oprf->answer(side, seed, done, n, err));
    }
    return PSI_OK;
}

/* The client keeps a stock only once it has its id, so it keeps none that we do not know. */
static psi_status keep_supply(server *s, psi_error *err) {
    const psi_oprf_filter *f = s->flow;
    const psi_run *run = f->run;
    s->supply.key_id = f->setup.version.key_id;
    s->supply.count = f->fresh;
    s->supply.checked = f->encoder.side.malicious;
    PSI_TRY(psi_random(run->party.rng, &s->supply_id, sizeof s->supply_id, err));
    PSI_TRY(psi_db_add_precomputation(run->db, s->supply_id, &s->supply, err));
    return psi_send(run->party.ch, &s->supply_id, sizeof s->supply_id, err);
}

psi_status psi_flow_serve(psi_run *run, psi_error *err) {
    server *s;
    PSI_TRY(PSI_NEW(run->party.arena, s, 1, err));
    PSI_TRY(psi_flow_new(&s->flow, run, err));
    PSI_TRY(psi_query_at_once(s->flow, NULL, err));
    PSI_TRY(setup(s, err));
    PSI_TRY(s->flow->setup.whole ? send_whole(s->flow, run->db ? &s->offer : NULL, err)
                                 : send_changes(run, &s->offer.changes, err));

    /* Only now, so that a long download that breaks off costs no budget. */
    if (run->db)
        PSI_TRY(psi_db_charge(run->db, run->budget, run->client, psi_items_asked(run), err));
    PSI_TRY(answer_from_stocks(s, err));
    PSI_TRY(supply_fresh(s, err));
    if (run->preparing && s->flow->fresh > 0) PSI_TRY(keep_supply(s, err));
    return psi_receive_ack(run, err);
}
