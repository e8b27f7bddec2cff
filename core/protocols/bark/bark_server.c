/* The server's side of bark_tables.h. For each table it deals its items into piles by chunk of
 * bins, turns each pile into masks as that chunk's rows arrive, and deals those by their top bits.
 */
#include "protocols/bark/bark_tables.h"

_Static_assert((int)PSI_PAGE_BLOCKS <= (int)PSI_KEY_BATCH, "a page is evaluated in one call");

typedef struct server {
    psi_tables *t;
    psi_pages *pages;
    psi_paged_buckets items, masks;
    unsigned bucket_bits;
    psi_bark_key *keys; /* one for each bin of the wave */
    psi_page **work;    /* the pages of the wave's items */
} server;

static psi_status deal_items_vartime(void *context, psi_slice slice, psi_error *err) {
    const server *s = context;
    const psi_tables *t = s->t;
    const unsigned z = t->z;
    const uint32_t bins = t->bins;
    psi_write_cursor *tops = psi_write_cursors(&s->items, slice.worker);
    psi_block y[PSI_KEY_BATCH];
    for (size_t at = slice.begin; at < slice.end; at += PSI_KEY_BATCH) {
        const size_t n = (size_t)psi_min(slice.end - at, PSI_KEY_BATCH);
        const psi_block *x = t->run->set->items + at;
        PSI_TRY(psi_aes_encrypt(t->permutations[slice.worker], 0, y, x, n, err));
        for (size_t i = 0; i < n; i++) {
            psi_read_ahead(&x[i]);
            psi_scatter(s->pages, &tops[psi_bin(y[i], z, bins) >> PSI_CHUNK_LOG], y[i]);
        }
    }
    return PSI_OK;
}

static psi_status deal_items(server *s, psi_error *err) {
    const psi_run *run = s->t->run;
    return psi_parallel(run->party.pool, run->server_size, deal_items_vartime, s, err);
}

static psi_status absorb_chunks(void *context, psi_slice slice, psi_error *err) {
    const server *s = context;
    for (size_t i = slice.begin; i < slice.end; i++)
        PSI_TRY(psi_bark_absorb(s->t->oprf[slice.worker], s->keys + i * PSI_CHUNK,
                                psi_tables_chunk(s->t, i), err));
    return PSI_OK;
}

static psi_status mask_pages_vartime(void *context, psi_slice slice, psi_error *err) {
    const server s = *(server *)context;
    const unsigned z = s.t->z;
    const uint32_t bins = s.t->bins;
    const uint32_t first_bin = (uint32_t)s.t->wave * PSI_CHUNK;
    psi_write_cursor *tops = psi_write_cursors(&s.masks, slice.worker);
    for (size_t p = slice.begin; p < slice.end; p++) {
        psi_page *page = s.work[p];
        psi_block *values = page->blocks;
        const size_t n = page->count;
        uint32_t which[PSI_PAGE_BLOCKS];
        for (size_t i = 0; i < n; i++) {
            which[i] = psi_bin(values[i], z, bins) - first_bin;
            __builtin_prefetch(&s.keys[which[i]]);
        }
        if (p + 1 < slice.end) psi_page_read_ahead(s.work[p + 1]);
        PSI_TRY(psi_bark_evaluate_vartime(s.t->oprf[slice.worker], values, n, s.keys, which, err));
        for (size_t i = 0; i < n; i++)
            psi_scatter(s.pages, &tops[psi_bucket_of(values[i], s.bucket_bits)], values[i]);
        psi_page_free(s.pages, page);
    }
    return PSI_OK;
}

/* Steps 3 and 4, for the bins of one wave. */
static psi_status serve_wave(server *s, psi_error *err) {
    const psi_tables *t = s->t;
    const psi_party *party = &t->run->party;
    size_t pages = 0;
    for (size_t i = 0; i < psi_tables_wave(t); i++) {
        const psi_chunk chunk = psi_tables_chunk(t, i);
        PSI_TRY(psi_recv(party->ch, chunk.u, chunk.count * t->code_size, err));
        for (psi_page *page = psi_bucket_take(&s->items, t->wave + i); page; page = page->next)
            s->work[pages++] = page;
    }
    PSI_TRY(psi_parallel(party->pool, psi_tables_wave(t), absorb_chunks, s, err));
    return psi_parallel(party->pool, pages, mask_pages_vartime, s, err);
}

static psi_status send_masks(server *s, psi_error *err) {
    psi_tables *t = s->t;
    const psi_party *party = &t->run->party;
    psi_mask_list *list = &t->lists[t->z];
    if (psi_all_sent(party->ch))
        for (unsigned z = 0; z < t->z; z++) psi_arena_release(&t->list_arenas[z]);
    PSI_TRY(psi_tables_open_list(t, err));
    PSI_TRY(psi_mask_list_from_buckets_vartime(list, party->pool, &s->masks, s->bucket_bits, err));
    return psi_post(party->ch, list->words, list->size, err);
}

static psi_status make_room(server *s, psi_error *err) {
    const psi_tables *t = s->t;
    psi_arena *arena = t->run->party.arena;
    const size_t n = t->run->server_size;
    const size_t wave = psi_tables_wave(t);
    s->bucket_bits = psi_bucket_bits(n);
    const size_t piles = (size_t)1 << s->bucket_bits;
    PSI_TRY(psi_pages_new(&s->pages, arena, n, t->chunks + piles, t->threads, err));
    PSI_TRY(psi_paged_buckets_new(&s->items, arena, s->pages, t->chunks, t->threads, err));
    PSI_TRY(psi_paged_buckets_new(&s->masks, arena, s->pages, piles, t->threads, err));
    PSI_TRY(PSI_NEW(arena, s->work, n / PSI_PAGE_BLOCKS + wave * t->threads, err));
    return PSI_NEW(arena, s->keys, psi_min(wave * PSI_CHUNK, t->bins), err);
}

psi_status psi_tables_serve(psi_tables *t, psi_error *err) {
    psi_run *run = t->run;
    server s = {.t = t};
    PSI_TRY(psi_bark_senders_new(&t->oprf, &run->party, t->code_size, err));

    psi_enter(run, PSI_SETUP);
    PSI_TRY(make_room(&s, err));
    PSI_TRY(deal_items(&s, err));

    psi_enter(run, PSI_ONLINE);
    for (t->z = 0; t->z < PSI_TABLES; t->z++) {
        if (t->z > 0) PSI_TRY(deal_items(&s, err));
        for (t->wave = 0; t->wave < t->chunks; t->wave += t->threads) PSI_TRY(serve_wave(&s, err));
        PSI_TRY(send_masks(&s, err));
    }
    return psi_receive_ack(run, err);
}
