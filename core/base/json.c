#include "base/json.h"

#include <math.h>

#include "base/number.h"

/* Bytes beyond ASCII are escaped one by one, so that the output is valid whatever the text was. */
static void quote(FILE *file, const char *text) {
    (void)fputc('"', file);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c == '"' || *c == '\\')
            (void)fprintf(file, "\\%c", *c);
        else if (*c < 0x20 || *c >= 0x7f)
            (void)fprintf(file, "\\u%04x", *c);
        else
            (void)fputc(*c, file);
    }
    (void)fputc('"', file);
}

static void put(psi_json *json, const char *key, const char *literal) {
    if (json->after_value) (void)fputs(", ", json->file);
    if (key) {
        quote(json->file, key);
        (void)fputs(": ", json->file);
    }
    (void)fputs(literal, json->file);
    json->after_value = true;
}

void psi_json_open(psi_json *json, const char *key, char bracket) {
    put(json, key, (char[]){bracket, 0});
    json->after_value = false;
}

void psi_json_close(psi_json *json, char bracket) {
    (void)fputc(bracket, json->file);
    json->after_value = true;
}

void psi_json_text(psi_json *json, const char *key, const char *text) {
    put(json, key, text ? "" : "null");
    if (text) quote(json->file, text);
}

void psi_json_number(psi_json *json, const char *key, double value) {
    const psi_number_text numeral = psi_format_number(value);
    put(json, key, isfinite(value) ? numeral.text : "null");
}

void psi_json_bool(psi_json *json, const char *key, bool value) {
    put(json, key, value ? "true" : "false");
}

void psi_json_null(psi_json *json, const char *key) { put(json, key, "null"); }
