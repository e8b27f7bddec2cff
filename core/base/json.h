/* Writing JSON, on one line. Each key is NULL inside an array and at the top. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* Starts as {file}. The caller checks the file for errors at the end. */
typedef struct psi_json {
    FILE *file;
    bool after_value;
} psi_json;

/* A bracket is one of { } [ ]. */
void psi_json_open(psi_json *json, const char *key, char bracket);
void psi_json_close(psi_json *json, char bracket);

/* NULL text, and a number that is not finite, are written as null. */
void psi_json_text(psi_json *json, const char *key, const char *text);
void psi_json_number(psi_json *json, const char *key, double value);
void psi_json_bool(psi_json *json, const char *key, bool value);
void psi_json_null(psi_json *json, const char *key);
