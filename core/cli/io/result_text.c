#include "cli/io/result_text.h"

#include "base/number.h"

typedef struct writer {
    psi_sink lines;
    const psi_file *file;
    psi_buffer *line;
} writer;

static psi_status put_line(const writer *w, psi_text line, psi_error *err) {
    return w->lines.put(w->lines.context, line.bytes, line.size, err);
}

static psi_status end_line(const writer *w, psi_error *err) {
    const psi_text line = {w->line->bytes, w->line->size};
    w->line->size = 0;
    return put_line(w, line, err);
}

/* With a label, a list becomes a table of two columns. */
static psi_status put_row(const writer *w, psi_text row, psi_item label, peer_text_form form,
                          psi_error *err) {
    const char delimiter = w->file->delimiter;
    if (!label.bytes) return put_line(w, row, err);
    PSI_TRY(delimiter ? psi_buffer_append(w->line, row.bytes, row.size, err)
                      : put_field(w->line, row, RAW_TEXT, err));
    PSI_TRY(psi_buffer_append(w->line, delimiter ? &delimiter : ",", 1, err));
    PSI_TRY(put_field(w->line, (psi_text){label.bytes, label.length}, form, err));
    return end_line(w, err);
}

static psi_status put_matches(const writer *w, const psi_result *result, peer_text_form form,
                              psi_error *err) {
    const psi_texts rows = w->file->kept[PSI_KEPT_ROW];
    const psi_text header = {w->file->header->bytes, w->file->header->size};
    const psi_item heading = {result->texts.bytes ? "label" : NULL, strlen("label")};
    if (header.size > 0) PSI_TRY(put_row(w, header, heading, RAW_TEXT, err));
    for (size_t i = 0; i < psi_texts_count(rows); i++)
        if (psi_result_has(result, i))
            PSI_TRY(put_row(w, psi_texts_at(rows, i), psi_result_label(result, i), form, err));
    return PSI_OK;
}

static psi_status put_column(const writer *w, size_t column, psi_text value, peer_text_form form,
                             psi_error *err) {
    if (column > 0) PSI_TRY(psi_buffer_append(w->line, &w->file->delimiter, 1, err));
    return (w->file->delimiter ? put_field : put_list_item)(w->line, value, form, err);
}

/* A phone number's + and digits are no formula. */
static bool is_phone_number(psi_text text) {
    if (!psi_take_prefix(&text, "+")) return false;
    for (size_t i = 0; i < text.size; i++)
        if (text.bytes[i] < '0' || text.bytes[i] > '9') return false;
    return true;
}

static psi_status put_keys(const writer *w, psi_texts keys, psi_key_form of, peer_text_form form,
                           psi_error *err) {
    for (size_t i = 0; i < psi_texts_count(keys); i++) {
        psi_text key = psi_texts_at(keys, i);
        for (size_t column = 0; column <= of.more_columns; column++) {
            const psi_text value = of.more_columns > 0 ? psi_take_column(&key) : key;
            const bool harmless =
                form == SAFE_TEXT && of.kind == PSI_KIND_PHONE && is_phone_number(value);
            PSI_TRY(put_column(w, column, value, harmless ? RAW_TEXT : form, err));
        }
        PSI_TRY(end_line(w, err));
    }
    return PSI_OK;
}

/* The client's own keys come first. All are written alike, so that the output is of one form. */
static psi_status put_union(const writer *w, outcome o, peer_text_form form, psi_error *err) {
    const psi_columns *columns = &w->file->columns;
    for (size_t i = 0; i < columns->count; i++)
        PSI_TRY(put_column(w, i, psi_text_of(columns->names[i]), RAW_TEXT, err));
    if (columns->count > 0) PSI_TRY(end_line(w, err));
    PSI_TRY(put_keys(w, o.set->keys, o.set->form, form, err));
    return put_keys(w, o.result->texts, o.set->form, form, err);
}

psi_status put_result(psi_sink lines, outcome o, peer_text_form form, psi_error *err) {
    PSI_SCRATCH(scratch);
    const psi_report *report = &o.result->report;
    writer w = {lines, o.file, NULL};
    if (report->op == PSI_COUNT_OP)
        return put_line(&w, psi_text_of(psi_format_number((double)report->matches).text), err);
    PSI_TRY(psi_buffer_new(&w.line, &scratch, err));
    return report->op == PSI_UNION_OP ? put_union(&w, o, form, err)
                                      : put_matches(&w, o.result, form, err);
}
