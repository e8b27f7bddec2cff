#include "psilab.h"

#include <stdarg.h>

void psi_describe(psi_error *err, psi_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    err->status = status;

    for (unsigned char *c = (unsigned char *)err->message; *c; c++) {
        const bool c1_control = c[0] == 0xc2 && c[1] >= 0x80 && c[1] < 0xa0;
        if (c1_control) c[1] = '?';
        if (c1_control || *c < 0x20 || *c == 0x7f) *c = '?';
    }
}
