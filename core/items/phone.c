#include "items/phone.h"

#include "text/unicode.h"

static const char impossible[] =
    "is not a possible phone number, by its length or its first digits";
static const char ambiguous[] = "could be either of two phone numbers: write it with + and its "
                                "calling code";

typedef struct dialled {
    bool plus;
    char digits[24];
} dialled;

static bool is_digit(int32_t c) { return c >= '0' && c <= '9'; }

static size_t take_digits(psi_text *text) {
    size_t n = 0;
    while (n < text->size && is_digit(text->bytes[n])) n++;
    *text = psi_text_after(*text, n);
    return n;
}

/* 4.47E+11 has lost digits, and 447700900123.0 has gained one. */
static bool is_floating_point(psi_text text) {
    if (take_digits(&text) == 0) return false;
    if (psi_same_text(text, psi_text_of(".0")) || psi_same_text(text, psi_text_of(".00")))
        return true;
    if (psi_take_prefix(&text, ".") || psi_take_prefix(&text, ",")) (void)take_digits(&text);
    if (!psi_take_prefix(&text, "E") && !psi_take_prefix(&text, "e")) return false;
    (void)psi_take_prefix(&text, "+");
    return take_digits(&text) > 0 && text.size == 0;
}

static const char *strip_punctuation(dialled *out, psi_text text) {
    size_t count = 0;
    *out = (dialled){0};
    /* A spreadsheet's guard against formulas, or a link's scheme. */
    if (!psi_take_prefix(&text, "'")) (void)psi_take_prefix(&text, "tel:");
    if (is_floating_point(text))
        return "is a phone number that a spreadsheet has turned into a quantity: export the "
               "column as text";
    while (text.size > 0) {
        const int32_t c = psi_take_character(&text);
        if (is_digit(c) && count + 1 == sizeof out->digits) return impossible;
        if (is_digit(c))
            out->digits[count++] = (char)c;
        else if (c == '+' && count == 0 && !out->plus)
            out->plus = true;
        else if (c != '(' && c != ')' && c != '.' && c != '/' && !psi_is_space(c) &&
                 !psi_is_dash(c))
            return "is not a phone number: it holds more than digits and punctuation";
    }
    return count > 0 ? NULL : "is not a phone number: it has no digits";
}

/* What follows the prefix, or NULL. */
static const char *after(const char *digits, const char *prefix) {
    for (; *prefix; prefix++, digits++)
        if (!*digits || (*prefix != 'x' && *prefix != *digits)) return NULL;
    return digits;
}

/* Writes the number only if the plan has such a one, of one of these lengths. */
static bool join(psi_phone *out, const psi_phone_plan *plan, const char *national,
                 const char *lengths) {
    const size_t length = national ? strlen(national) : 0;
    const size_t code = strlen(plan->code);
    if (length == 0 || code + length > 15 || !strchr(lengths, "0123456789abcdef"[length]) ||
        !strchr(plan->first_digits, national[0]))
        return false;
    out->text[0] = '+';
    memcpy(out->text + 1, plan->code, code);
    memcpy(out->text + 1 + code, national, length + 1);
    return true;
}

/* The trunk prefix goes, as in +44 (0)20. Italy's 0 is none, and stays. */
static bool read_international(psi_phone *out, const char *digits) {
    const psi_phone_plan *plan = digits ? psi_plan_of_number(digits) : NULL;
    if (!plan) return false;
    const char *national = digits + strlen(plan->code);
    return join(out, plan, national, plan->lengths) ||
           join(out, plan, after(national, plan->trunk), plan->lengths);
}

/* Bare digits may have lost a + or a trunk prefix, or be a local number without its area code. So
 * they must be as long as a mobile's, which is always whole. */
static const char *read_national(psi_phone *out, const char *digits, const psi_phone_plan *home) {
    if (home->trunk[0] && join(out, home, after(digits, home->trunk), home->lengths)) return NULL;
    const bool with_code = join(out, home, after(digits, home->code), home->mobile_lengths);
    if (join(out, home, digits, home->mobile_lengths)) return with_code ? ambiguous : NULL;
    if (with_code) return NULL;
    psi_phone unused;
    if (!join(out, home, digits, home->lengths)) return impossible;
    const bool may_hold_code = join(&unused, home, after(digits, home->code), home->lengths);
    return home->trunk[0] || may_hold_code ? ambiguous : NULL;
}

const char *psi_read_phone(psi_phone *out, psi_text text, const psi_phone_plan *home) {
    dialled d;
    const char *flaw = strip_punctuation(&d, text);
    if (flaw) return flaw;
    if (d.plus) return read_international(out, d.digits) ? NULL : impossible;

    /* People write 00 for + even where they dial something else. */
    psi_phone by_zeros;
    const bool zeros = read_international(&by_zeros, after(d.digits, "00"));
    if (home && read_international(out, after(d.digits, home->abroad)))
        return zeros && strcmp(by_zeros.text, out->text) != 0 ? ambiguous : NULL;
    if (zeros) {
        *out = by_zeros;
        return NULL;
    }
    return home ? read_national(out, d.digits, home)
                : "has no + and calling code: give --region for national numbers";
}
