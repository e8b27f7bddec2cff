#include "psilab.h"

#include <stdarg.h>
#include <string.h>
#include <utf8proc.h>

/* Controls, the breaks of lines and paragraphs, and the marks that hide or reorder text. The two
 * joiners stay, as some scripts spell with them. */
static bool is_unsafe(int32_t character) {
    const utf8proc_category_t category = utf8proc_category(character);
    return category >= UTF8PROC_CATEGORY_ZL && category <= UTF8PROC_CATEGORY_CF &&
           character != 0x200c && character != 0x200d;
}

void psi_describe(psi_error *err, psi_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    err->status = status;

    uint8_t *end = (uint8_t *)err->message + strlen(err->message);
    for (uint8_t *at = (uint8_t *)err->message; at < end;) {
        int32_t character;
        const utf8proc_ssize_t valid = utf8proc_iterate(at, end - at, &character);
        const size_t length = valid > 0 ? (size_t)valid : 1;
        if (valid <= 0 || is_unsafe(character)) memset(at, '?', length);
        at += length;
    }
}
