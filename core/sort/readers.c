/* The readers of records.h. */
#include "sort/records.h"
#include "sort/sort.h"

enum { VIEWED_SIZE = 256 << 10, BUFFER_SIZE = 32 << 10 };

typedef struct viewing {
    psi_view view;
    uint64_t offset, left;
    size_t width;
} viewing;

static psi_status read_view(void *context, void *out, size_t most, size_t *got, psi_error *err) {
    viewing *v = context;
    const size_t n = (size_t)psi_min(most, v->left);
    const size_t size = n * v->width;
    *got = 0;
    for (size_t done = 0; done < size; done += VIEWED_SIZE) {
        const size_t stretch = (size_t)psi_min(VIEWED_SIZE, size - done);
        const uint8_t *bytes;
        PSI_TRY(psi_view_at(v->view, &bytes, v->offset + done, stretch, err));
        memcpy((uint8_t *)out + done, bytes, stretch);
    }
    v->offset += size;
    v->left -= n;
    *got = n;
    return PSI_OK;
}

psi_status psi_reader_of_view(psi_reader *out, psi_arena *arena, psi_view sorted, uint64_t count,
                              size_t width, psi_error *err) {
    viewing *v;
    PSI_TRY(PSI_NEW(arena, v, 1, err));
    *v = (viewing){.view = sorted, .left = count, .width = width};
    *out = (psi_reader){width, read_view, v};
    return PSI_OK;
}

static void skip(psi_records *records, size_t n) {
    records->bytes = psi_record_at(*records, n);
    records->count -= n;
}

typedef struct in_memory {
    psi_pool *pool;
    psi_records left;
} in_memory;

static psi_status read_memory(void *context, void *out, size_t most, size_t *got, psi_error *err) {
    in_memory *m = context;
    *got = (size_t)psi_min(most, m->left.count);
    if (*got == 0) return PSI_OK;
    PSI_TRY(psi_copy_in_parallel(m->pool, out, m->left.bytes, *got * m->left.width, err));
    skip(&m->left, *got);
    return PSI_OK;
}

psi_status psi_reader_of_records(psi_reader *out, psi_arena *arena, psi_pool *pool,
                                 psi_records sorted, psi_error *err) {
    in_memory *m;
    PSI_TRY(PSI_NEW(arena, m, 1, err));
    *m = (in_memory){pool, sorted};
    *out = (psi_reader){sorted.width, read_memory, m};
    return PSI_OK;
}

typedef struct changing {
    psi_reader base;
    psi_records added, removed, buffered; /* of each, what is still to come */
    uint8_t *buffer;
    size_t capacity;
    bool base_ended;
} changing;

static psi_status misfit(const char *problem, psi_error *err) {
    return psi_fail(err, PSI_ERR_INPUT, "the stored set is damaged: %s", problem);
}

static void take(psi_records *out, psi_records *from, size_t n) {
    memcpy(out->bytes, from->bytes, n * out->width);
    skip(out, n);
    skip(from, n);
}

/* How many records at the front of a, up to `most`, come before all of b. */
static size_t lead(psi_records a, psi_records b, size_t most) {
    a.count = (size_t)psi_min(a.count, most);
    return b.count > 0 ? psi_records_seek_vartime(a, 0, psi_record_key(b, 0)) : a.count;
}

/* Passes on one stretch of the base or of the additions, or makes one removal. */
static psi_status merge_step(changing *c, psi_records *out, psi_error *err) {
    if (lead(c->removed, c->buffered, 1))
        return misfit("it lacks a record that an update removes", err);
    const size_t fresh = lead(c->added, c->buffered, out->count);
    const size_t unchanged =
        fresh ? 0 : lead(c->buffered, c->removed, lead(c->buffered, c->added, out->count));
    if (fresh > 0) {
        take(out, &c->added, fresh);
    } else if (unchanged > 0) {
        take(out, &c->buffered, unchanged);
    } else if (lead(c->buffered, c->added, 1)) {
        skip(&c->buffered, 1);
        skip(&c->removed, 1);
    } else {
        return misfit("it already has a record that an update adds", err);
    }
    return PSI_OK;
}

static psi_status read_changed(void *context, void *bytes, size_t most, size_t *got,
                               psi_error *err) {
    changing *c = context;
    psi_records out = {bytes, most, c->base.width};
    *got = 0;
    while (out.count > 0) {
        if (c->buffered.count == 0 && !c->base_ended) {
            c->buffered.bytes = c->buffer;
            PSI_TRY(c->base.read(c->base.context, c->buffer, c->capacity, &c->buffered.count, err));
            c->base_ended = c->buffered.count < c->capacity;
        }
        if (c->buffered.count + c->added.count + c->removed.count == 0) break;
        PSI_TRY(merge_step(c, &out, err));
    }
    *got = most - out.count;
    return PSI_OK;
}

static bool ascends(psi_records records) {
    for (size_t i = 1; i < records.count; i++)
        if (!psi_precedes(psi_record_key(records, i - 1), psi_record_key(records, i))) return false;
    return true;
}

psi_status psi_reader_changed(psi_reader *out, psi_arena *arena, psi_reader base, psi_records added,
                              psi_records removed, psi_error *err) {
    if (!ascends(added) || !ascends(removed))
        return misfit("its updates are repeated or out of order", err);
    *out = base;
    if (added.count + removed.count == 0) return PSI_OK;
    changing *c;
    PSI_TRY(PSI_NEW(arena, c, 1, err));
    *c = (changing){.base = base, .added = added, .removed = removed};
    c->buffered.width = base.width;
    c->capacity = (size_t)psi_ceil_div(BUFFER_SIZE, base.width);
    PSI_TRY(PSI_NEW(arena, c->buffer, (uint64_t)c->capacity * base.width, err));
    *out = (psi_reader){base.width, read_changed, c};
    return PSI_OK;
}

typedef struct copying {
    psi_reader base;
    psi_sink copy;
} copying;

static psi_status read_copying(void *context, void *out, size_t most, size_t *got, psi_error *err) {
    const copying *c = context;
    PSI_TRY(c->base.read(c->base.context, out, most, got, err));
    return *got > 0 ? psi_put(c->copy, out, *got * c->base.width, err) : PSI_OK;
}

psi_status psi_reader_copying(psi_reader *out, psi_arena *arena, psi_reader base, psi_sink copy,
                              psi_error *err) {
    copying *c;
    PSI_TRY(PSI_NEW(arena, c, 1, err));
    *c = (copying){base, copy};
    *out = (psi_reader){base.width, read_copying, c};
    return PSI_OK;
}
