/* A result, as lines in the form of the party's own file. */
#include "base/number.h"
#include "cli/files/peer_text.h"
#include "cli/files/rows.h"

typedef struct writer {
    psi_sink lines;
    const psi_file *file;
    psi_buffer *line;
} writer;

static psi_status put_line(const writer *w, psi_text line, psi_error *err) {
    return psi_put(w->lines, line.bytes, line.size, err);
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
    const psi_texts rows = w->file->rows.texts;
    const psi_text header = {w->file->header->bytes, w->file->header->size};
    const psi_item heading = {psi_result_outputs(result) & PSI_OUTPUT_LABELS ? "label" : NULL,
                              strlen("label")};
    if (header.size > 0) PSI_TRY(put_row(w, header, heading, RAW_TEXT, err));
    size_t count;
    const uint8_t *flags = psi_result_flags(result, &count);
    for (size_t i = 0; i < count; i++)
        if (flags[i])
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

static psi_status put_key(const writer *w, psi_item key, bool of_phones, peer_text_form form,
                          psi_error *err) {
    for (size_t i = 0; i < psi_key_columns(w->file); i++) {
        const psi_item column = psi_item_column(key, psi_key_columns(w->file), i);
        const psi_text value = {column.bytes, column.length};
        const bool harmless = form == SAFE_TEXT && of_phones && is_phone_number(value);
        PSI_TRY(put_column(w, i, value, harmless ? RAW_TEXT : form, err));
    }
    return end_line(w, err);
}

/* The party's own keys come first. All are written alike, so that the output is of one form. */
static psi_status put_items(const writer *w, const psi_set *set, const psi_result *result,
                            peer_text_form form, psi_error *err) {
    const psi_columns *columns = &w->file->columns;
    const bool of_phones = strcmp(psi_config_get(w->file->cfg, "kind").text, "phone") == 0;
    for (size_t i = 0; i < columns->count - columns->labeled; i++)
        PSI_TRY(put_column(w, i, psi_text_of(columns->names[i]), RAW_TEXT, err));
    if (columns->count > 0) PSI_TRY(end_line(w, err));
    for (size_t i = 0; i < psi_set_size(set); i++)
        PSI_TRY(put_key(w, psi_set_item(set, i), of_phones, form, err));
    for (size_t i = 0; i < psi_result_item_count(result); i++)
        PSI_TRY(put_key(w, psi_result_item(result, i), of_phones, form, err));
    return PSI_OK;
}

psi_status psi_write_result(psi_line_fn *put, void *context, const psi_file *file,
                            const psi_set *set, const psi_result *result, peer_text_form form,
                            psi_error *err) {
    PSI_SCRATCH(scratch);
    const unsigned outputs = psi_result_outputs(result);
    writer w = {{put, context}, file, NULL};
    PSI_TRY(psi_buffer_new(&w.line, &scratch, err));
    if (outputs & PSI_OUTPUT_ITEMS) return put_items(&w, set, result, form, err);
    if (outputs & PSI_OUTPUT_FLAGS) return put_matches(&w, result, form, err);
    if (!(outputs & PSI_OUTPUT_COUNT)) return PSI_OK;
    return put_line(&w, psi_text_of(psi_format_number((double)psi_result_matches(result)).text),
                    err);
}
