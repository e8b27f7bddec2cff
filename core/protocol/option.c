#include "protocol/option.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

bool psi_option_allows(const psi_option *option, double value) {
    if (option->power_of_two && frexp(value, &(int){0}) != 0.5) return false;
    if (!option->choices) return psi_in_range(value, option->range);
    for (size_t i = 0; option->choices[i]; i++)
        if (value == (double)i) return true;
    return false;
}

static psi_status parse_number(double *out, const psi_option *option, const char *text,
                               psi_error *err) {
    double value;
    PSI_TRY(psi_parse_number(&value, option->name, text, option->range, err));
    if (!psi_option_allows(option, value))
        return psi_fail(err, PSI_ERR_USAGE, "%s must be a power of two, not '%s'", option->name,
                        text);
    *out = value;
    return PSI_OK;
}

psi_status psi_option_parse(double *out, const psi_option *option, const char *text,
                            psi_error *err) {
    if (!option->choices) return parse_number(out, option, text, err);
    for (size_t i = 0; option->choices[i]; i++) {
        if (strcmp(text, option->choices[i]) != 0) continue;
        *out = (double)i;
        return PSI_OK;
    }
    return psi_fail(err, PSI_ERR_USAGE, "%s must be one of %s, not '%s'", option->name,
                    psi_option_choices(option, ", ").text, text);
}

psi_number_text psi_option_show(const psi_option *option, double value) {
    psi_number_text shown = psi_format_number(value);
    if (option->choices && psi_option_allows(option, value))
        (void)snprintf(shown.text, sizeof shown.text, "%s", option->choices[(size_t)value]);
    return shown;
}

psi_choice_list psi_option_choices(const psi_option *option, const char *between) {
    psi_choice_list list = {""};
    for (size_t i = 0; option->choices[i]; i++) {
        const size_t used = strlen(list.text);
        (void)snprintf(list.text + used, sizeof list.text - used, "%s%s", i ? between : "",
                       option->choices[i]);
    }
    return list;
}
