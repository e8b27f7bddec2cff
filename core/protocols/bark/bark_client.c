/* The client's side of bark_tables.h. It deals each bin's mask into piles, and later merges those
 * with the table's list. */
#include "protocols/bark/bark_tables.h"

enum { AHEAD = 24 };

typedef struct client {
    psi_tables *t;
    uint32_t *occupants; /* the item in each bin */
    psi_block *y;        /* the permuted items, until they are placed */
    psi_block *values;   /* one for each bin of the wave */
    psi_pages *pages;
    psi_paged_buckets queries[PSI_TABLES];
    unsigned bucket_bits;
    unsigned matched; /* tables */
} client;

static psi_status permute(void *context, psi_slice slice, psi_error *err) {
    const client *c = context;
    return psi_aes_encrypt(c->t->permutations[slice.worker], 0, c->y + slice.begin,
                           c->t->run->set->items + slice.begin, slice.end - slice.begin, err);
}

static psi_status place_items(client *c, psi_error *err) {
    const psi_tables *t = c->t;
    const psi_party *party = &t->run->party;
    const size_t m = t->run->client_size;
    c->bucket_bits = psi_bucket_bits(psi_max(t->run->server_size, m / 2));
    const size_t piles = (size_t)1 << c->bucket_bits;
    PSI_TRY(psi_pages_new(&c->pages, party->arena, m, PSI_TABLES * piles, t->threads, err));
    for (unsigned z = 0; z < PSI_TABLES; z++)
        PSI_TRY(
            psi_paged_buckets_new(&c->queries[z], party->arena, c->pages, piles, t->threads, err));
    PSI_TRY(
        PSI_NEW(party->arena, c->values, psi_min(psi_tables_wave(t) * PSI_CHUNK, t->bins), err));
    PSI_TRY(PSI_NEW(party->arena, c->occupants, (uint64_t)PSI_TABLES * t->bins, err));

    c->y = psi_pages_lend(c->pages);
    PSI_TRY(psi_parallel(party->pool, m, permute, c, err));
    return psi_cuckoo_place_vartime(party->pool, c->occupants, t->bins, c->y, m, err);
}

/* Leaves out the empty bins, whose dummy is the block after the last item, without a branch. */
static void deal_queries_vartime(const client *c, unsigned worker, psi_block *values,
                                 const uint32_t *occupants, size_t count) {
    const psi_query_form form = psi_query_form_of(c->t->mask_bits);
    const unsigned bucket_bits = c->bucket_bits;
    const uint32_t empty = (uint32_t)c->t->run->client_size;
    psi_write_cursor *tops = psi_write_cursors(&c->queries[c->t->z], worker);
    uint16_t piles[PSI_CHUNK] = {0};
    size_t n = 0;
    for (size_t j = 0; j < count; j++) {
        piles[n] = (uint16_t)psi_bucket_of(values[j], bucket_bits);
        values[n] = psi_query_of(form, values[j], occupants[j]);
        n += occupants[j] != empty;
    }
    for (size_t j = 0; j < n; j++) psi_scatter(c->pages, &tops[piles[j]], values[j]);
}

static psi_status query_chunks_vartime(void *context, psi_slice slice, psi_error *err) {
    const client *c = context;
    const psi_tables *t = c->t;
    const psi_block *x = t->run->set->items;
    for (size_t i = slice.begin; i < slice.end; i++) {
        const psi_chunk chunk = psi_tables_chunk(t, i);
        const uint32_t *occupants =
            c->occupants + (size_t)t->z * t->bins + (t->wave + i) * PSI_CHUNK;
        psi_block *values = c->values + i * PSI_CHUNK;
        for (size_t j = 0; j < chunk.count; j++) {
            if (j + AHEAD < chunk.count) __builtin_prefetch(&x[occupants[j + AHEAD]]);
            values[j] = x[occupants[j]];
        }
        PSI_TRY(
            psi_aes_encrypt(t->permutations[slice.worker], 0, values, values, chunk.count, err));
        PSI_TRY(psi_bark_query(t->oprf[slice.worker], values, chunk, err));
        deal_queries_vartime(c, slice.worker, values, occupants, chunk.count);
    }
    return PSI_OK;
}

/* Step 3, for the bins of one wave. */
static psi_status query_wave(client *c, psi_error *err) {
    const psi_tables *t = c->t;
    const psi_party *party = &t->run->party;
    PSI_TRY(psi_parallel(party->pool, psi_tables_wave(t), query_chunks_vartime, c, err));
    for (size_t i = 0; i < psi_tables_wave(t); i++) {
        const psi_chunk chunk = psi_tables_chunk(t, i);
        PSI_TRY(psi_send(party->ch, chunk.u, chunk.count * t->code_size, err));
    }
    return PSI_OK;
}

/* Step 5: an item is shared if its bin's value is in its table's list. */
static psi_status match_next_table(client *c, psi_error *err) {
    psi_tables *t = c->t;
    const unsigned z = c->matched++;
    PSI_TRY(psi_mask_list_match_vartime(&t->lists[z], t->run->party.pool, t->run->matched,
                                        &c->queries[z], c->bucket_bits, err));
    psi_arena_release(&t->list_arenas[z]);
    return PSI_OK;
}

psi_status psi_tables_query(psi_tables *t, psi_error *err) {
    psi_run *run = t->run;
    psi_channel *ch = run->party.ch;
    client c = {.t = t};
    PSI_TRY(psi_bark_receivers_new(&t->oprf, &run->party, t->code_size, err));

    psi_enter(run, PSI_ONLINE);
    PSI_TRY(place_items(&c, err));
    for (t->z = 0; t->z < PSI_TABLES; t->z++) {
        PSI_TRY(psi_tables_open_list(t, err));
        PSI_TRY(psi_expect(ch, t->lists[t->z].words, t->lists[t->z].size, err));
        for (t->wave = 0; t->wave < t->chunks; t->wave += t->threads) PSI_TRY(query_wave(&c, err));
        /* To wait for a list here would cost a round trip. */
        while (c.matched < psi_min(t->z, psi_arrivals(ch))) PSI_TRY(match_next_table(&c, err));
    }
    for (unsigned z = 0; z < PSI_TABLES; z++) {
        if (c.matched < z) PSI_TRY(match_next_table(&c, err));
        PSI_TRY(psi_await(ch, err));
    }
    PSI_TRY(psi_send_ack(run, err));
    return match_next_table(&c, err);
}
