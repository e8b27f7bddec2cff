/* Each round cuts a piece of the text at line ends, into a stretch for each thread. A cut that fell
 * inside quotes shows when the stretch before it ends unclosed. Those after it are then dropped,
 * and the next round starts from the unclosed row. */
#include "cli/files/file.h"

#include <inttypes.h>

#include "base/pool.h"
#include "cli/files/unpack.h"
#include "items/set.h"

enum { STRETCH_SIZE = 1 << 19, MAX_STRETCHES = 32 };

typedef struct reader {
    psi_file *file;
    psi_sink sink;
    psi_source *source;
    psi_buffer *text;
    uint64_t line; /* of the text's start */
    psi_layout layout;
    psi_pool *pool;
    psi_stretch *stretches;
} reader;

psi_key_form psi_file_form(const psi_file *file) {
    return (psi_key_form){file->rules.kind,
                          (unsigned)psi_max(file->columns.count - file->columns.labeled, 1) - 1};
}

static psi_status pass_header(reader *r, psi_error *err) {
    psi_file *f = r->file;
    PSI_TRY(psi_source_fill(r->source, r->text, STRETCH_SIZE, 1, err));
    const psi_text start = {r->text->bytes, r->text->size};
    PSI_TRY(psi_find_layout(&r->layout, start, psi_source_name(r->source), &f->columns, err));
    const psi_text header = r->layout.header;
    f->delimiter = r->layout.delimiter;
    if (header.size > 0) {
        f->tally.header = 1 + psi_count_line_ends(psi_text_between(start.bytes, header.bytes));
        if (f->header) PSI_TRY(psi_buffer_append(f->header, header.bytes, header.size, err));
    }
    r->line = 1 + psi_count_line_ends((psi_text){start.bytes, r->layout.body});
    psi_buffer_drop(r->text, r->layout.body);
    return PSI_OK;
}

static psi_status read_stretch(void *stretches, psi_slice slice, psi_error *err) {
    return psi_stretch_read((psi_stretch *)stretches + slice.begin, err);
}

static psi_status refuse_row(const reader *r, const psi_stretch *s, psi_error *err) {
    const char *name = psi_source_name(r->source);
    if (s->column < r->file->columns.count)
        return psi_fail(err, PSI_ERR_INPUT, "%s, line %" PRIu64 ", column '%s' %s", name, r->line,
                        r->file->columns.names[s->column], s->flaw);
    return psi_fail(err, PSI_ERR_INPUT, "%s, line %" PRIu64 " %s", name, r->line, s->flaw);
}

static psi_status collect(reader *r, const psi_stretch *s, psi_error *err) {
    psi_tally *tally = &r->file->tally;
    if (tally->invalid == 0 && s->tally.invalid > 0)
        tally->first_invalid = r->line + s->tally.first_invalid;
    tally->rows += s->tally.rows;
    tally->empty += s->tally.empty;
    tally->invalid += s->tally.invalid;
    const psi_texts lines = s->kept[PSI_KEPT_LINE];
    for (size_t i = 0; lines.bytes && i < psi_texts_count(lines); i++)
        ((uint64_t *)(void *)lines.bytes->bytes)[i] += r->line;
    r->line += s->lines;
    if (s->flaw) return refuse_row(r, s, err);
    if (tally->rows > PSI_MAX_ITEMS)
        return psi_fail(err, PSI_ERR_INPUT, "%s has more rows than the limit of %" PRIu64,
                        psi_source_name(r->source), PSI_MAX_ITEMS);
    for (size_t i = 0; i < PSI_KEPT_SORTS; i++)
        if (s->kept[i].bytes) PSI_TRY(psi_texts_move(r->file->kept[i], s->kept[i], err));
    if (s->digests->size == 0) return PSI_OK;
    return r->sink.put(r->sink.context, s->digests->bytes, s->digests->size, err);
}

/* Reads `count` stretches of about this size, and gives how much of the text that used. */
static psi_status read_round(reader *r, size_t *used, size_t count, size_t size, psi_error *err) {
    PSI_TRY(psi_source_fill(r->source, r->text, count * size, r->line, err));
    psi_text rest = {r->text->bytes, r->text->size};
    for (size_t i = 0; i < count; i++) {
        const char *start = rest.bytes;
        rest = psi_text_after(rest, (size_t)psi_min(size - 1, rest.size));
        (void)psi_take_line(&rest);
        r->stretches[i].text = psi_text_between(start, rest.bytes);
    }
    PSI_TRY(psi_parallel(r->pool, count, read_stretch, r->stretches, err));
    for (const psi_stretch *s = r->stretches; s < r->stretches + count; s++) {
        PSI_TRY(collect(r, s, err));
        *used = (size_t)(s->text.bytes - r->text->bytes);
        if (s->unclosed) break;
    }
    return PSI_OK;
}

static psi_status read_rows(reader *r, psi_error *err) {
    for (size_t size = STRETCH_SIZE, used = 0; r->text->size > 0 || !psi_source_ended(r->source);
         size = used > 0 ? STRETCH_SIZE : 2 * size) {
        PSI_TRY(read_round(r, &used, size > STRETCH_SIZE ? 1 : psi_pool_size(r->pool), size, err));
        const bool saw_all = psi_source_ended(r->source) && size >= r->text->size;
        if (used == 0 && r->text->size > 0 && (saw_all || size >= PSI_MAX_ROW_BYTES))
            return psi_fail(
                err, PSI_ERR_INPUT, "%s, line %" PRIu64 " opens a quote that does not close%s",
                psi_source_name(r->source), r->line, saw_all ? "" : " within the limit of 16 MiB");
        psi_buffer_drop(r->text, used);
    }
    return PSI_OK;
}

psi_status psi_file_digest(psi_file *file, psi_sink digests, psi_error *err) {
    reader r = {.file = file, .sink = digests};
    PSI_SCRATCH(scratch);
    const unsigned threads = (unsigned)psi_min(psi_max(file->threads, 1), MAX_STRETCHES);
    file->tally = (psi_tally){0};
    PSI_TRY(psi_key_rules_check(&file->rules, err));
    PSI_TRY(psi_source_open(&r.source, &scratch, file->path, file->encoding,
                            file->rules.kind == PSI_KIND_BYTES, err));
    PSI_TRY(psi_buffer_new(&r.text, &scratch, err));
    PSI_TRY(pass_header(&r, err));
    PSI_TRY(psi_pool_new(&r.pool, &scratch, threads, err));
    PSI_TRY(PSI_NEW(&scratch, r.stretches, threads, err));
    for (psi_stretch *s = r.stretches; s < r.stretches + threads; s++) {
        *s = (psi_stretch){.layout = &r.layout, .rules = &file->rules};
        PSI_TRY(psi_stretch_open(s, &scratch, file->kept, err));
    }
    PSI_TRY(read_rows(&r, err));
    file->tally.encoding_overruled = psi_source_overruled(r.source);
    return PSI_OK;
}

static psi_status take_texts(psi_set *set, const psi_file *file, psi_error *err) {
    const psi_texts lines = file->kept[PSI_KEPT_LINE];
    size_t clash[2];
    if (file->rules.keeping)
        PSI_TRY(psi_set_take_texts(set, &set->keys, clash, file->kept[PSI_KEPT_KEY], err));
    if (!file->columns.labeled) return PSI_OK;
    const psi_status status =
        psi_set_take_texts(set, &set->labels, clash, file->kept[PSI_KEPT_LABEL], err);
    if (clash[0] == clash[1]) return status;
    return psi_fail(err, PSI_ERR_INPUT,
                    "%s, lines %" PRIu64 " and %" PRIu64 " have the same key, but different labels",
                    psi_file_name(file->path), psi_load64(psi_texts_at(lines, clash[0]).bytes),
                    psi_load64(psi_texts_at(lines, clash[1]).bytes));
}

psi_status psi_set_from_file(psi_set **out, psi_file *file, psi_error *err) {
    PSI_SCRATCH(scratch);
    psi_file ours = *file;
    psi_buffer *digests;
    psi_set *set;
    *out = NULL;
    PSI_TRY(psi_buffer_new(&digests, &scratch, err));
    if (file->rules.keeping) PSI_TRY(psi_texts_new(&ours.kept[PSI_KEPT_KEY], &scratch, err));
    if (file->columns.labeled) {
        PSI_TRY(psi_texts_new(&ours.kept[PSI_KEPT_LABEL], &scratch, err));
        PSI_TRY(psi_texts_new(&ours.kept[PSI_KEPT_LINE], &scratch, err));
    }
    PSI_TRY(psi_file_digest(&ours, psi_buffer_sink(digests), err));
    PSI_TRY(psi_set_of_digests(&set, digests, err));
    set->form = psi_file_form(file);
    set->tally = file->tally = ours.tally;
    file->delimiter = ours.delimiter;
    if (take_texts(set, &ours, err) != PSI_OK) {
        psi_set_free(set);
        return err->status;
    }
    *out = set;
    return PSI_OK;
}
