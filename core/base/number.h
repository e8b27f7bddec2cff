/* Numbers as people type and read them, whatever the locale. */
#pragma once

#include "psilab.h"

typedef struct psi_range {
    double least, most;
    bool whole;
} psi_range;

/* Reads a decimal number from the start of text. Returns what follows it, or NULL. */
const char *psi_scan_number(double *out, const char *text);

/* Reads all of text as a decimal number or a power such as 2^20. The error names the option. */
PSI_MUST_USE psi_status psi_parse_number(double *out, const char *name, const char *text,
                                         psi_range range, psi_error *err);
bool psi_in_range(double value, psi_range range);

/* The shortest text that reads back as the same value. */
typedef struct psi_number_text {
    char text[32];
} psi_number_text;
psi_number_text psi_format_number(double value);
