/* Opening a client's state, and keeping count of its precomputations. */
#include "store/state.h"

static const psi_ledger_format format = {
    .name = "client state",
    .application_id = 0x50534943, /* PSIC */
    .version = 2,
    .tables = {"header"},
};
_Static_assert(sizeof(psi_state_header) == 2336, "a header has the same layout on every target");

/* Damage that only a lookup finds has cost slots and budget by then. But reading all of a large
 * filter would cost more than the query. */
enum { CHECKED_AHEAD = 1 << 20 }; /* bytes of the filter, and of each side of the backlog */

enum { HEADER_ROW, PLACE_ROW };
typedef struct psi_state_entry entry;
static const entry nothing;

static psi_status get_entries(psi_ledger *ledger, void *context, psi_error *err) {
    psi_state *state = context;
    for (size_t i = 0; i < PSI_STATE_PLACES; i++) {
        entry *e = &state->stored[i];
        PSI_TRY(psi_ledger_get(ledger, &e->header, sizeof e->header, 0, (psi_block){i, HEADER_ROW},
                               err));
        PSI_TRY(
            psi_ledger_get(ledger, &e->place, sizeof e->place, 0, (psi_block){i, PLACE_ROW}, err));
    }
    return PSI_OK;
}

static psi_status put_entry(psi_ledger *ledger, void *context, psi_error *err) {
    const psi_state *s = context;
    /* A program that knew only version 1 would delete the files of all headers but the first. */
    PSI_TRY(psi_ledger_raise_version(ledger, err));
    PSI_TRY(psi_ledger_put(ledger, 0, (psi_block){s->at, HEADER_ROW}, &s->header, sizeof s->header,
                           err));
    return psi_ledger_put(ledger, 0, (psi_block){s->at, PLACE_ROW}, &s->place, sizeof s->place,
                          err);
}

psi_status psi_state_open(psi_state **out, const char *path, psi_error *err) {
    PSI_SCRATCH(arena);
    psi_state *state;
    *out = NULL;
    PSI_TRY(PSI_NEW(&arena, state, 1, err));
    PSI_TRY(psi_folder_open(&state->folder, &arena, path, true, err));
    PSI_TRY(psi_folder_lock(&state->lock, &arena, state->folder, err));
    PSI_TRY(psi_ledger_open(&state->ledger, &arena, state->folder, &format, true, err));
    PSI_TRY(psi_ledger_check(state->ledger, err));
    psi_arena_adopt(&state->arena, &arena);
    *out = state;
    return PSI_OK;
}

void psi_state_free(psi_state *state) {
    if (state) psi_arena_release(&state->arena);
}

psi_status psi_state_view(const psi_state *state, psi_view *out, psi_arena *arena, size_t file,
                          psi_error *err) {
    return psi_bulk_open(out, arena, state->folder, &state->header.files[file], err);
}

static void delete_unnamed_files(const psi_state *state) {
    psi_bulk named[PSI_STATE_PLACES * (PSI_STATE_FILES + 1)];
    psi_bulk *next = named;
    for (const entry *e = state->stored; e < state->stored + PSI_STATE_PLACES; e++) {
        for (size_t i = 0; i < PSI_STATE_FILES; i++) *next++ = e->header.files[i];
        *next++ = e->place.download;
    }
    psi_bulk_sweep(state->folder, named, PSI_COUNT(named));
}

/* Whether the run succeeded or not, the ledger knows which files count. */
static void sweep(void *object) {
    psi_state *state = object;
    psi_error err;
    if (psi_ledger_read(state->ledger, get_entries, state, &err) == PSI_OK)
        delete_unnamed_files(state);
}

/* 0 for a place that is free. */
static uint64_t rank_of(const entry *e) {
    return e->place.used + (e->place.used > 0 || e->header.files[PSI_STATE_FILTER].kind[0]);
}

/* A header without a place goes to the first server whose database it fits. */
static bool belongs_to(const entry *e, const psi_server_name *server) {
    if (e->place.used > 0) return memcmp(&e->place.server, server, sizeof *server) == 0;
    return rank_of(e) > 0 && psi_same_block(e->header.sync.version.key_id, server->database);
}

static void choose_place(psi_state *state, psi_server_name server) {
    const entry *own = NULL;
    const entry *oldest = state->stored;
    const entry *newest = state->stored;
    for (const entry *e = state->stored; e < state->stored + PSI_STATE_PLACES; e++) {
        if (belongs_to(e, &server)) own = e;
        if (rank_of(e) < rank_of(oldest)) oldest = e;
        if (rank_of(e) > rank_of(newest)) newest = e;
    }
    const uint64_t used = newest->place.used;
    const bool same = own == newest && memcmp(&own->place.server, &server, sizeof server) == 0;
    const entry *from = own ? own : &nothing;
    state->at = (size_t)((own ? own : oldest) - state->stored);
    state->header = from->header;
    state->place = from->place;
    state->place.server = server;
    state->place.used = used + !same;
}

psi_status psi_state_begin(psi_state *state, psi_view views[PSI_STATE_FILES], psi_arena *arena,
                           psi_server_name server, uint64_t items, psi_error *err) {
    const psi_state_header *h = &state->header;
    if (psi_lock_is_parents(state->lock))
        return psi_fail(err, PSI_ERR_USAGE, "a forked process must open %s for itself",
                        state->folder->path);
    PSI_TRY(psi_ledger_read(state->ledger, get_entries, state, err));
    choose_place(state, server);
    for (size_t i = 0; i < PSI_STATE_FILES; i++)
        PSI_TRY(psi_state_view(state, &views[i], arena, i, err));
    for (size_t i = 0; i < PSI_STATE_SLOTS; i++)
        PSI_TRY(psi_bulk_check(views[i], 0, psi_min(h->files[i].size, CHECKED_AHEAD), err));
    for (size_t i = 0; i < PSI_MAX_PRECOMPUTATIONS && h->sync.precomputations[i].count > 0; i++) {
        const psi_slot_usage *usage = &h->sync.precomputations[i];
        const uint64_t slot_size = h->files[PSI_STATE_SLOTS + i].size / usage->count;
        const uint64_t n = psi_min(usage->count - usage->spent, items);
        PSI_TRY(psi_bulk_check(views[PSI_STATE_SLOTS + i], usage->spent * slot_size, n * slot_size,
                               err));
        items -= n;
    }
    delete_unnamed_files(state);
    return psi_defer(arena, sweep, state, err);
}

psi_status psi_state_commit(psi_state *state, psi_error *err) {
    entry *e = &state->stored[state->at];
    if (memcmp(&e->header, &state->header, sizeof e->header) == 0 &&
        memcmp(&e->place, &state->place, sizeof e->place) == 0)
        return PSI_OK;
    PSI_TRY(psi_ledger_write(state->ledger, put_entry, state, err));
    e->header = state->header;
    e->place = state->place;
    return PSI_OK;
}

void psi_state_revert(psi_state *state) {
    const entry *e = &state->stored[state->at];
    state->header = (belongs_to(e, &state->place.server) ? e : &nothing)->header;
}

uint64_t psi_state_size(const psi_state *state) {
    uint64_t size = 0;
    for (size_t i = 0; i < PSI_STATE_FILES; i++) size += state->header.files[i].size;
    return size;
}

static uint64_t left_in(const psi_slot_usage *usage) {
    return usage->count - psi_min(usage->spent, usage->count);
}

uint64_t psi_slots_left(const psi_slot_usage precomputations[PSI_MAX_PRECOMPUTATIONS]) {
    uint64_t left = 0;
    for (size_t i = 0; i < PSI_MAX_PRECOMPUTATIONS; i++) left += left_in(&precomputations[i]);
    return left;
}

void psi_state_drop_spent(psi_state *state) {
    psi_slot_usage *precomputations = state->header.sync.precomputations;
    psi_bulk *files = state->header.files + PSI_STATE_SLOTS;
    size_t kept = 0;
    for (size_t i = 0; i < PSI_MAX_PRECOMPUTATIONS; i++) {
        if (left_in(&precomputations[i]) == 0) continue;
        precomputations[kept] = precomputations[i];
        files[kept++] = files[i];
    }
    memset(precomputations + kept, 0, (PSI_MAX_PRECOMPUTATIONS - kept) * sizeof *precomputations);
    memset(files + kept, 0, (PSI_MAX_PRECOMPUTATIONS - kept) * sizeof *files);
}

void psi_state_free_a_place(psi_state *state) {
    psi_slot_usage *precomputations = state->header.sync.precomputations;
    psi_slot_usage *smallest = precomputations;
    for (psi_slot_usage *s = precomputations; s < precomputations + PSI_MAX_PRECOMPUTATIONS; s++)
        if (left_in(s) < left_in(smallest)) smallest = s;
    smallest->spent = smallest->count;
    psi_state_drop_spent(state);
}

void psi_state_add_precomputation(psi_state *state, psi_slot_usage usage, const psi_bulk *file) {
    state->header.sync.precomputations[PSI_MAX_PRECOMPUTATIONS - 1] = usage;
    state->header.files[PSI_STATE_FILES - 1] = *file;
    psi_state_drop_spent(state);
}
