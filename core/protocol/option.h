/* A protocol's option: a number, or one of a few words. */
#ifndef PSI_PROTOCOL_OPTION_H
#define PSI_PROTOCOL_OPTION_H

#include "base/number.h"

/* One name serves as flag, experiment key and record parameter. Protocols that share a name must
 * give it the same choices, or a range that holds the first one's. */
typedef struct psi_option {
    const char *name, *help;
    double preset;
    psi_range range;
    bool power_of_two; /* as well as in that range */
    /* Up to a NULL, in place of a range. The value is a place in this list, and the wire and
     * databases hold it, so the list may only grow at its end. */
    const char *const *choices;
    bool fixed; /* when a database is built */
} psi_option;

bool psi_option_allows(const psi_option *option, double value);
PSI_MUST_USE psi_status psi_option_parse(double *out, const psi_option *option, const char *text,
                                         psi_error *err);
/* A value that the option does not allow is shown as a number. */
psi_number_text psi_option_show(const psi_option *option, double value);

/* The choices, with this between them. */
typedef struct psi_choice_list {
    char text[280];
} psi_choice_list;
psi_choice_list psi_option_choices(const psi_option *option, const char *between);

#endif
