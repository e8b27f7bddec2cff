#include "session/hello.h"

#include <string.h>

const char *psi_hello_next(const psi_hello *hello, const char *entry) {
    entry = entry ? entry + strlen(entry) + 1 : hello->list;
    return *entry ? entry : NULL;
}

static size_t bytes_used(const psi_hello *hello) {
    size_t used = 0;
    for (const char *e = NULL; (e = psi_hello_next(hello, e));) used += strlen(e) + 1;
    return used;
}

static const char *find(const psi_hello *hello, const char *name, size_t length) {
    for (const char *e = NULL; (e = psi_hello_next(hello, e));)
        if (strncmp(e, name, length) == 0 && e[length] == '=') return e;
    return NULL;
}

const char *psi_hello_get(const psi_hello *hello, const char *name) {
    const char *entry = find(hello, name, strlen(name));
    return entry ? entry + strlen(name) + 1 : "";
}

psi_status psi_hello_put(psi_hello *hello, const char *name, const char *value, psi_error *err) {
    const size_t used = bytes_used(hello);
    if (used + strlen(name) + strlen(value) + 3 > sizeof hello->list)
        return psi_fail(err, PSI_ERR_USAGE, "the hello holds %zu bytes, and has no space for %s",
                        sizeof hello->list, name);
    (void)snprintf(hello->list + used, sizeof hello->list - used, "%s=%s", name, value);
    return PSI_OK;
}

bool psi_hello_is_sound(const psi_hello *hello) {
    const char *end = hello->list + sizeof hello->list;
    if (end[-1] || end[-2]) return false;
    for (const char *e = NULL; (e = psi_hello_next(hello, e));) {
        const size_t length = strcspn(e, "=");
        if (length == 0 || !e[length] || !e[length + 1] || find(hello, e, length) != e)
            return false;
        for (const char *c = e; *c; c++)
            if (*c < '!' || *c > '~') return false;
    }
    for (const char *c = hello->list + bytes_used(hello); c < end; c++)
        if (*c) return false;
    return true;
}
