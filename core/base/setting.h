/* An option's name and value, as a store holds them. */
#pragma once

#include <stdio.h>
#include <string.h>

enum { PSI_STORED_OPTIONS = 8, PSI_NAME_SIZE = 16 };

typedef struct psi_setting {
    char name[PSI_NAME_SIZE]; /* empty if unused */
    double value;             /* of a choice, its index in the list */
} psi_setting;

static inline void psi_write_name(char out[PSI_NAME_SIZE], const char *name) {
    (void)snprintf(out, PSI_NAME_SIZE, "%s", name);
}
