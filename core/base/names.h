/* Names in a row, for a message. */
#pragma once

#include <stdio.h>
#include <string.h>

/* Starts as {""}. */
typedef struct psi_names {
    char text[320];
} psi_names;

static inline void psi_names_add(psi_names *list, const char *between, const char *name) {
    if (list->text[0]) strncat(list->text, between, sizeof list->text - 1 - strlen(list->text));
    strncat(list->text, name, sizeof list->text - 1 - strlen(list->text));
}

/* Of an array that ends in NULL. */
static inline psi_names psi_names_of(const char *const *names, const char *between) {
    psi_names list = {""};
    while (*names) psi_names_add(&list, between, *names++);
    return list;
}
