/* Keys: what is compared, once a value is in the one form of its kind (docs/files.md).
 *
 * The time that this takes depends on the values. It is all spent before a run. */
#pragma once

#include "base/buffer.h"
#include "base/setting.h"
#include "items/phone.h"

typedef enum psi_kind {
    PSI_KIND_BYTES,
    PSI_KIND_TEXT,
    PSI_KIND_EMAIL,
    PSI_KIND_PHONE,
    PSI_KIND_HEX
} psi_kind;
extern const char *const psi_kind_names[]; /* up to a NULL */

/* What two sets must share to be compared. Zero is one column of bytes. */
typedef struct psi_key_form {
    psi_kind kind;
    unsigned more_columns; /* than one */
} psi_key_form;

/* As a hello and a database hold it: "email", or "text-2" for two columns. */
void psi_key_form_name(char out[PSI_NAME_SIZE], psi_key_form form);
bool psi_key_form_named(psi_key_form *out, const char *name);
typedef struct psi_key_form_text {
    char text[48];
} psi_key_form_text;
/* Such a name for people: "text in 2 columns". One that is unknown stays as it is. */
psi_key_form_text psi_key_form_describe(const char *name);

/* Fails, and names both, unless keys of this form suit a database that was built for `name`. */
PSI_MUST_USE psi_status psi_require_key_form(const char *folder, const char *name,
                                             psi_key_form form, psi_error *err);

typedef struct psi_key_rules {
    psi_kind kind;
    const psi_phone_plan *region; /* or NULL */
    bool skip_invalid;
    bool keeps_text; /* of each key, for an operation that sends it. That limits its length. */
} psi_key_rules;
PSI_MUST_USE psi_status psi_key_rules_check(const psi_key_rules *rules, psi_error *err);

typedef struct psi_key {
    psi_text text;    /* empty if it matches nothing */
    const char *flaw; /* NULL, or why the value is not of its kind, as the rest of a sentence */
} psi_key;

/* The key lies in the value or in `work`, where the value must not. */
PSI_MUST_USE psi_status psi_key_of(psi_key *out, psi_text value, const psi_key_rules *rules,
                                   psi_buffer *work, psi_error *err);

/* A key of several columns is each one's length in four bytes, and then its text. */
PSI_MUST_USE psi_status psi_put_column(psi_buffer *key, psi_text value, psi_error *err);
/* Whether text from a peer is a key with this form's columns. */
bool psi_is_key(psi_text text, psi_key_form form);
