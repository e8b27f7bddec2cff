/* An option's name and value, as the handshake sends them and a database stores them. */
#ifndef PSI_BASE_SETTING_H
#define PSI_BASE_SETTING_H

#include <stdio.h>
#include <string.h>

enum { PSI_MAX_OPTIONS = 8, PSI_NAME_SIZE = 16 };

typedef struct psi_setting {
    char name[PSI_NAME_SIZE]; /* empty if unused */
    double value;             /* of a choice, its index in the list */
} psi_setting;

static inline void psi_write_name(char out[PSI_NAME_SIZE], const char *name) {
    (void)snprintf(out, PSI_NAME_SIZE, "%s", name);
}

/* NULL if there is none of that name. */
static inline const psi_setting *psi_setting_named(const psi_setting settings[PSI_MAX_OPTIONS],
                                                   const char *name) {
    for (size_t i = 0; i < PSI_MAX_OPTIONS; i++)
        if (strcmp(settings[i].name, name) == 0) return &settings[i];
    return NULL;
}

#endif
