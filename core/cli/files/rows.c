#include "cli/files/rows.h"

#include "cli/files/csv.h"
#include "text/unicode.h"

typedef struct row {
    psi_text text; /* without its line end */
    psi_text label;
    psi_field fields[PSI_MAX_COLUMNS];
    size_t count;
    uint64_t inner_lines;
    bool filled;
} row;

psi_status psi_stretch_open(psi_stretch *s, psi_arena *arena, const psi_texts like[PSI_KEPT_SORTS],
                            psi_error *err) {
    psi_buffer **buffers[] = {&s->digests, &s->value, &s->work, &s->key, &s->quoted_label};
    for (size_t i = 0; i < PSI_COUNT(buffers); i++) PSI_TRY(psi_buffer_new(buffers[i], arena, err));
    for (size_t i = 0; i < PSI_KEPT_SORTS; i++)
        if (like[i].bytes) PSI_TRY(psi_texts_new(&s->kept[i], arena, err));
    return psi_digester_open(&s->digester, arena, psi_buffer_sink(s->digests), err);
}

/* Moves *text past the row. Gives false if its quotes are amiss. */
static bool split(row *r, psi_text *text, psi_stretch *s) {
    const psi_layout *layout = s->layout;
    const char *start = text->bytes;
    psi_field field = {0};
    r->filled = false;
    for (r->count = 0; field.end == PSI_MORE_FIELDS; r->count++) {
        field = psi_take_field(text, layout->delimiter);
        for (size_t i = 0; i < layout->count; i++)
            if (layout->places[i] == r->count) r->fields[i] = field;
        if (field.quoted) r->inner_lines += psi_count_line_ends(field.text);
        r->filled = r->filled || psi_trim(field.text).size > 0;
    }
    s->unclosed = field.end == PSI_UNCLOSED_FIELD;
    if (field.end == PSI_BROKEN_FIELD)
        s->flaw = "has text after a closing quote: a quote inside a quoted field is written twice";
    r->text = psi_text_between(start, text->bytes);
    (void)psi_take_line(text);
    return field.end == PSI_LAST_FIELD;
}

static psi_status join_key(psi_key *out, psi_stretch *s, const row *r, psi_error *err) {
    const size_t count = s->layout->count - s->layout->labeled;
    s->key->size = 0;
    for (s->column = 0; s->column < count; s->column++) {
        psi_text value;
        PSI_TRY(psi_field_value(&value, r->fields[s->column], s->value, err));
        PSI_TRY(psi_key_of(out, value, s->rules, s->work, err));
        if (out->flaw || count == 1) return PSI_OK;
        PSI_TRY(psi_put_column(s->key, out->text, err));
    }
    out->text = (psi_text){s->key->bytes, s->key->size > 4 * count ? s->key->size : 0};
    return PSI_OK;
}

static psi_status read_label(psi_key *key, psi_stretch *s, row *r, psi_error *err) {
    s->column = s->layout->count - 1;
    PSI_TRY(psi_field_value(&r->label, r->fields[s->column], s->quoted_label, err));
    if (r->label.size > PSI_MAX_LABEL_BYTES)
        key->flaw = "is longer than a label's limit of 4096 bytes";
    return PSI_OK;
}

/* In a row of another length the key may have shifted, as by a comma that was not quoted. */
static psi_status key_of_row(psi_key *out, psi_stretch *s, row *r, psi_error *err) {
    *out = (psi_key){0};
    if (r->count == s->layout->fields) {
        PSI_TRY(join_key(out, s, r, err));
        return s->layout->labeled && !out->flaw ? read_label(out, s, r, err) : PSI_OK;
    }
    if (!r->filled) return PSI_OK;
    s->column = SIZE_MAX;
    if (s->layout->header.size == 0)
        out->flaw = "has several columns, so name the key with --column";
    else if (snprintf(s->words, sizeof s->words, "has %zu field%s, and the header has %zu",
                      r->count, r->count == 1 ? "" : "s", s->layout->fields) > 0)
        out->flaw = s->words;
    return PSI_OK;
}

static psi_status take(psi_stretch *s, const row *r, psi_key key, psi_error *err) {
    s->tally.rows++;
    if (key.flaw && s->tally.invalid++ == 0) s->tally.first_invalid = s->lines;
    if (key.flaw) return PSI_OK;
    s->tally.empty += key.text.size == 0;
    if (key.text.size == 0) return PSI_OK;
    const psi_text sorts[PSI_KEPT_SORTS] = {
        r->text, key.text, r->label, {(char *)&s->lines, sizeof s->lines}};
    for (size_t i = 0; i < PSI_KEPT_SORTS; i++)
        if (s->kept[i].bytes) PSI_TRY(psi_texts_add(s->kept[i], sorts[i], err));
    return psi_digester_add(&s->digester, (psi_item){key.text.bytes, key.text.size}, err);
}

psi_status psi_stretch_read(psi_stretch *s, psi_error *err) {
    s->tally = (psi_tally){0};
    s->lines = s->digests->size = s->digester.count = 0;
    s->unclosed = false;
    s->flaw = NULL;
    for (size_t i = 0; i < PSI_KEPT_SORTS; i++)
        if (s->kept[i].bytes) s->kept[i].bytes->size = s->kept[i].ends->size = 0;

    row r = {0};
    for (psi_text rest = s->text; rest.size > 0; s->text = rest, s->lines += 1 + r.inner_lines) {
        psi_key key;
        r.inner_lines = 0;
        s->column = SIZE_MAX;
        if (!s->layout->delimiter)
            r.text = psi_take_line(&rest);
        else if (!split(&r, &rest, s))
            break;
        PSI_TRY(s->layout->delimiter ? key_of_row(&key, s, &r, err)
                                     : psi_key_of(&key, r.text, s->rules, s->work, err));
        psi_limit_kept_key(&key, s->rules);
        s->flaw = s->rules->skip_invalid ? NULL : key.flaw;
        if (s->flaw) break;
        PSI_TRY(take(s, &r, key, err));
    }
    return psi_digester_flush(&s->digester, err);
}
