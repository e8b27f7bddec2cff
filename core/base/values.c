#include "base/values.h"

#include <math.h>
#include <string.h>

#include "base/number.h"

/* What does not fit leaves the name empty, which psi_values_add refuses. */
psi_value psi_word_value(const char *name, const char *word) {
    psi_value value = {.number = NAN};
    if (strlen(name) >= sizeof value.name || strlen(word) >= sizeof value.text) return value;
    memcpy(value.name, name, strlen(name));
    memcpy(value.text, word, strlen(word));
    return value;
}

psi_value psi_number_value(const char *name, double number) {
    psi_value value = psi_word_value(name, psi_format_number(number).text);
    value.number = number;
    return value;
}

void psi_values_add(psi_values *list, psi_value value) {
    if (list->count < PSI_MAX_VALUES && value.name[0])
        list->at[list->count++] = value;
    else
        list->count = SIZE_MAX;
}

psi_status psi_values_check(const psi_values *list, const char *what, psi_error *err) {
    if (list->count <= PSI_MAX_VALUES) return PSI_OK;
    return psi_fail(err, PSI_ERR_USAGE,
                    "%s do not fit: there may be %d, with names of %zu bytes and values of %zu",
                    what, PSI_MAX_VALUES, sizeof list->at->name - 1, sizeof list->at->text - 1);
}

const psi_value *psi_value_named(const psi_values *list, const char *name) {
    for (size_t i = 0; i < list->count && i < PSI_MAX_VALUES; i++)
        if (strcmp(list->at[i].name, name) == 0) return &list->at[i];
    return NULL;
}
