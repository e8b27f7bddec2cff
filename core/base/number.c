#include "base/number.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A program that links the library may have set a locale with a decimal comma. */
static locale_t enter_c_locale(void) { return uselocale(newlocale(LC_ALL_MASK, "C", NULL)); }

static void leave_c_locale(locale_t before) {
    locale_t ours = uselocale(before);
    if (ours != before) freelocale(ours);
}

const char *psi_scan_number(double *out, const char *text) {
    char *end = NULL;
    locale_t before = enter_c_locale();
    *out = strtod(text, &end);
    leave_c_locale(before);
    const bool decimal = end > text && strspn(text, "0123456789.eE+-") >= (size_t)(end - text);
    return decimal ? end : NULL;
}

bool psi_in_range(double value, psi_range range) {
    return value >= range.least && value <= range.most && (!range.whole || value == floor(value));
}

psi_status psi_parse_number(double *out, const char *name, const char *text, psi_range range,
                            psi_error *err) {
    double value = 0;
    const char *rest = psi_scan_number(&value, text);
    if (rest && *rest == '^') {
        double exponent = 0;
        rest = psi_scan_number(&exponent, rest + 1);
        value = pow(value, exponent);
    }
    if (!rest || *rest || !psi_in_range(value, range))
        return psi_fail(err, PSI_ERR_USAGE, "%s must be a %snumber from %s to %s, not '%s'", name,
                        range.whole ? "whole " : "", psi_format_number(range.least).text,
                        psi_format_number(range.most).text, text);
    *out = value;
    return PSI_OK;
}

psi_number_text psi_format_number(double value) {
    psi_number_text numeral;
    locale_t before = enter_c_locale();
    for (int digits = 15; digits <= 17; digits++) {
        (void)snprintf(numeral.text, sizeof numeral.text, "%.*g", digits, value);
        if (strtod(numeral.text, NULL) == value) break;
    }
    leave_c_locale(before);
    return numeral;
}
