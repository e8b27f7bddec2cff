/* Lists of named values (psilab.h). */
#pragma once

#include "psilab.h"

psi_value psi_number_value(const char *name, double number);
psi_value psi_word_value(const char *name, const char *word);

/* A list that has no space for a value, or for all of its name, counts as overflowed. */
void psi_values_add(psi_values *list, psi_value value);
static inline void psi_add_number(psi_values *list, const char *name, double number) {
    psi_values_add(list, psi_number_value(name, number));
}
/* Fails if the list has overflowed. Call it before reading a list that was added to. */
PSI_MUST_USE psi_status psi_values_check(const psi_values *list, const char *what, psi_error *err);

/* NULL if there is none of that name. */
const psi_value *psi_value_named(const psi_values *list, const char *name);
