/* Phone numbers, from the ways that people write them to the international form of E.164. */
#ifndef PSI_ITEMS_PHONE_H
#define PSI_ITEMS_PHONE_H

#include "items/phone_plans.h"
#include "text/text.h"

typedef struct psi_phone {
    char text[17]; /* + and up to 15 digits */
} psi_phone;

/* `home` reads national numbers, and may be NULL. Gives NULL, or else what is wrong as the rest of
 * a sentence. A number that could be read in two ways is wrong. */
const char *psi_read_phone(psi_phone *out, psi_text text, const psi_phone_plan *home);

#endif
