#include "base/random.h"

#include <errno.h>
#include <string.h>
#include <sys/random.h>

static psi_status fill_from_os(void *context, void *out, size_t size, psi_error *err) {
    (void)context;
    for (size_t done = 0; done < size;) {
        const ssize_t got = getrandom((char *)out + done, size - done, 0);
        if (got < 0 && errno != EINTR)
            return psi_fail(err, PSI_ERR_CRYPTO, "the operating system gave no randomness: %s",
                            strerror(errno));
        if (got > 0) done += (size_t)got;
    }
    return PSI_OK;
}

const psi_rng psi_os_random = {.fill = fill_from_os};
