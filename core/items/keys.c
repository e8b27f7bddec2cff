#include "items/keys.h"

#include "text/unicode.h"

const char *const psi_kind_names[] = {"bytes", "text", "email", "phone", "hex", NULL};

void psi_key_form_name(char out[PSI_NAME_SIZE], psi_key_form form) {
    psi_write_name(out, psi_kind_names[form.kind]);
    if (form.more_columns > 0)
        (void)snprintf(out + strlen(out), PSI_NAME_SIZE - strlen(out), "-%u",
                       form.more_columns + 1);
}

bool psi_key_form_named(psi_key_form *out, const char *name) {
    for (psi_kind kind = 0; psi_kind_names[kind]; kind++) {
        for (unsigned more = 0; more < PSI_MAX_KEY_COLUMNS; more++) {
            char candidate[PSI_NAME_SIZE];
            *out = (psi_key_form){kind, more};
            psi_key_form_name(candidate, *out);
            if (strncmp(candidate, name, PSI_NAME_SIZE) == 0) return true;
        }
    }
    return false;
}

psi_key_form_text psi_key_form_describe(const char *name) {
    psi_key_form_text out;
    psi_key_form form;
    if (psi_key_form_named(&form, name) && form.more_columns > 0)
        (void)snprintf(out.text, sizeof out.text, "%s in %u columns", psi_kind_names[form.kind],
                       form.more_columns + 1);
    else
        psi_write_name(out.text, name);
    return out;
}

psi_status psi_require_key_form(const char *folder, const char *name, psi_key_form form,
                                psi_error *err) {
    char given[PSI_NAME_SIZE];
    psi_key_form_name(given, form);
    if (strncmp(given, name, PSI_NAME_SIZE) == 0) return PSI_OK;
    return psi_fail(err, PSI_ERR_USAGE, "%s was built for the item kind %s, and cannot take %s",
                    folder, psi_key_form_describe(name).text, psi_key_form_describe(given).text);
}

psi_status psi_key_rules_check(const psi_key_rules *rules, psi_error *err) {
    if (!rules->region || rules->kind == PSI_KIND_PHONE) return PSI_OK;
    return psi_fail(err, PSI_ERR_USAGE, "region applies to the kind phone, not %s",
                    psi_kind_names[rules->kind]);
}

/* ASCII from the space up, which is its own NFC. */
static bool is_plain(psi_text text) {
    uint64_t seen = 0;
    if (text.size < 8) {
        for (size_t i = 0; i < text.size; i++)
            seen |= (uint8_t)text.bytes[i] | (uint8_t)(text.bytes[i] - ' ');
    } else {
        for (size_t i = 0; i < text.size; i += 8) {
            const uint64_t word = psi_load64(text.bytes + psi_min(i, text.size - 8));
            seen |= word | (word - PSI_EACH_BYTE(' '));
        }
    }
    return (seen & PSI_EACH_BYTE(0x80)) == 0;
}

static psi_status lower_ascii(psi_text *text, psi_buffer *work, psi_error *err) {
    const psi_text from = *text;
    work->size = 0;
    PSI_TRY(psi_buffer_reserve(work, from.size, err));
    char *to = work->bytes;
    for (size_t i = 0; i < from.size; i++)
        to[i] = (char)(from.bytes[i] | ((uint8_t)(from.bytes[i] - 'A') < 26) << 5);
    text->bytes = to;
    return PSI_OK;
}

static psi_status read_text(psi_key *key, bool fold, psi_buffer *work, psi_error *err) {
    if (is_plain(key->text)) return fold ? lower_ascii(&key->text, work, err) : PSI_OK;
    key->flaw = psi_unicode_flaw(key->text);
    return key->flaw ? PSI_OK : psi_normalise(&key->text, fold, work, err);
}

/* Without what would make it a list, a link or a name with an address. */
static bool is_address_part(psi_text part) {
    static const bool special[128] = {
        [' '] = 1, ['"'] = 1, ['('] = 1, [')'] = 1, [','] = 1, [':'] = 1,
        [';'] = 1, ['<'] = 1, ['>'] = 1, ['@'] = 1, ['\\'] = 1};
    if (part.size == 0) return false;
    while (part.size > 0) {
        int32_t c = (uint8_t)part.bytes[0];
        if (c < 0x80)
            part = psi_text_after(part, 1);
        else
            c = psi_take_character(&part);
        if (c < ' ' || (c < 0x80 ? special[c] : psi_is_space(c))) return false;
    }
    return true;
}

static bool is_address(psi_text text) {
    const char *at = memrchr(text.bytes, '@', text.size);
    if (!at) return false;
    const psi_text local = psi_text_between(text.bytes, at);
    const psi_text domain = psi_text_after(text, local.size + 1);
    const bool quoted = local.size > 2 && local.bytes[0] == '"' && at[-1] == '"';
    return (quoted || is_address_part(local)) && is_address_part(domain) && at[1] != '.' &&
           !strchr(".'|", psi_text_end(text)[-1]);
}

static psi_status read_email(psi_key *key, psi_buffer *work, psi_error *err) {
    if (is_address(key->text)) return read_text(key, true, work, err);
    key->flaw = "is not one email address, as name@example.com is";
    return PSI_OK;
}

static psi_status read_phone(psi_key *key, const psi_phone_plan *region, psi_buffer *work,
                             psi_error *err) {
    psi_phone phone;
    key->flaw = psi_read_phone(&phone, key->text, region);
    if (key->flaw) return PSI_OK;
    work->size = 0;
    PSI_TRY(psi_buffer_append(work, phone.text, strlen(phone.text), err));
    key->text = (psi_text){work->bytes, work->size};
    return PSI_OK;
}

static psi_status read_hex(psi_key *key, psi_buffer *work, psi_error *err) {
    PSI_TRY(lower_ascii(&key->text, work, err));
    if (!psi_take_prefix(&key->text, "0x")) (void)psi_take_prefix(&key->text, "\\x");
    const psi_text digits = key->text;
    uint8_t strays = digits.size == 0;
    for (size_t i = 0; i < digits.size; i++)
        strays |= ((uint8_t)(digits.bytes[i] - '0') > 9) & ((uint8_t)(digits.bytes[i] - 'a') > 5);
    if (strays) key->flaw = "is not hexadecimal";
    return PSI_OK;
}

static bool is_visible_ascii(char c) { return (uint8_t)(c - '!') <= '~' - '!'; }

psi_status psi_key_of(psi_key *out, psi_text value, const psi_key_rules *rules, psi_buffer *work,
                      psi_error *err) {
    *out = (psi_key){value, NULL};
    if (value.size > PSI_MAX_ITEM_BYTES) out->flaw = "is longer than the limit of 1 MiB";
    if (out->flaw || value.size == 0 || rules->kind == PSI_KIND_BYTES) return PSI_OK;
    if (!is_visible_ascii(value.bytes[0]) || !is_visible_ascii(value.bytes[value.size - 1]))
        out->text = psi_trim(value);
    if (out->text.size == 0) return PSI_OK;
    switch (rules->kind) {
    case PSI_KIND_EMAIL: return read_email(out, work, err);
    case PSI_KIND_PHONE: return read_phone(out, rules->region, work, err);
    case PSI_KIND_HEX: return read_hex(out, work, err);
    default: return read_text(out, false, work, err);
    }
}

psi_status psi_put_column(psi_buffer *key, psi_text value, psi_error *err) {
    PSI_TRY(psi_buffer_append(key, &(uint32_t){(uint32_t)value.size}, sizeof(uint32_t), err));
    return psi_buffer_append(key, value.bytes, value.size, err);
}

/* Moves such a key past its first column. */
static psi_text take_column(psi_text *key) {
    uint32_t size;
    if (key->size < sizeof size) return (psi_text){0};
    memcpy(&size, key->bytes, sizeof size);
    if (size > key->size - sizeof size) return (psi_text){0};
    const psi_text value = {key->bytes + sizeof size, size};
    *key = psi_text_after(*key, sizeof size + size);
    return value;
}

bool psi_is_key(psi_text text, psi_key_form form) {
    if (form.more_columns == 0) return text.size > 0;
    for (size_t i = 0; i <= form.more_columns; i++)
        if (!take_column(&text).bytes) return false;
    return text.size == 0;
}

psi_item psi_item_column(psi_item item, size_t columns, size_t i) {
    psi_text rest = {item.bytes, item.length};
    psi_text column = i < columns ? rest : (psi_text){0};
    for (size_t k = 0; columns > 1 && i < columns && k <= i; k++) column = take_column(&rest);
    return (psi_item){column.bytes, column.size};
}
